/** npm run test:arm64 [-- FILTER…]. docs/arm64.md says what it checks. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findTool, scratchFolder } from '../support/machine.ts';
import setUpScratch from '../support/scratch-setup.ts';
import { ARM64_GCC } from '../support/toolchains.ts';
import { SUBJECTS } from './cases.ts';
import { check, checkComparison, checkStacks, tally } from './checks.ts';
import { buildNative } from './cross-build.ts';
import { GUEST_UNSPOOL, install, layOutGuest, runInGuest } from './guest.ts';

const HOST_TOOLS = ['apt-get', 'dpkg-deb', 'npm', 'make', 'clang++', 'ld.lld', ARM64_GCC];

const BACKENDS = {
  perf: {
    flags: '--backend perf',
    async judge(input, subject) {
      await checkStacks(input, subject);
      await checkComparison(input, subject);
    },
  },
};

function chooseRecordings(filters) {
  const all = Object.keys(BACKENDS).flatMap((backend) =>
    Object.keys(SUBJECTS).map((subject) => ({ name: `${backend}-${subject}`, backend, subject })),
  );
  if (filters.length === 0) return all;
  const chosen = all.filter(({ name }) => filters.some((filter) => name.includes(filter)));
  if (chosen.length > 0) return chosen;
  throw new Error(`Nothing matches. Choose from: ${all.map(({ name }) => name).join(', ')}`);
}

/** Starting Node is most of a recording's cost. The subject gets about half of the one CPU. */
function guestCommand({ name, backend, subject }) {
  const flags = `${BACKENDS[backend].flags} -F 499 -d 1.5 --terminate -o ${name}.unspool`;
  return `echo ${name}; ${GUEST_UNSPOOL} record ${flags} -- /opt/subjects/${subject} >/dev/null`;
}

async function run(filters, folder) {
  const recordings = chooseRecordings(filters);
  const missing = HOST_TOOLS.filter((name) => !findTool(name));
  if (missing.length > 0) throw new Error(`This needs ${missing.join(', ')}.`);

  const [root, results] = [join(folder, 'root'), join(folder, 'results')];
  layOutGuest(root, buildNative());
  for (const subject of new Set(recordings.map((each) => each.subject)))
    install(root, SUBJECTS[subject].build(), `opt/subjects/${subject}`);
  const script = ['uname -srm', ...recordings.map(guestCommand)];
  await runInGuest(root, script.join('\n'), results);

  for (const { name, backend, subject } of recordings) {
    console.log(name);
    const capture = join(results, `${name}.unspool`);
    if (!existsSync(capture)) check('recorded', 'no; see above', false);
    else await BACKENDS[backend].judge([capture, '--sysroot', root], SUBJECTS[subject]);
  }
}

const cleanUp = setUpScratch();
const folder = scratchFolder();
try {
  await run(process.argv.slice(2), folder);
  console.log(`${tally.passed} passed, ${tally.failed} failed`);
  if (tally.failed > 0) process.exitCode = 1;
} catch (error) {
  console.error(`The arm64 checks could not run: ${error.message}`);
  process.exitCode = 2;
}
if (tally.failed > 0) console.log(`The captures and their --sysroot are kept in ${folder}`);
else cleanUp();
