/** npm run test:arm64 [-- FILTER…]. docs/arm64.md says what it checks. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { findTool, scratchFolder } from '../support/machine.ts';
import setUpScratch from '../support/scratch-setup.ts';
import { ARM64_GCC } from '../support/toolchains.ts';
import { check, tally } from './checks.ts';
import { buildNative } from './cross-build.ts';
import { install, layOutGuest, runInGuest } from './guest.ts';
import { JOBS } from './jobs.ts';
import { SUBJECTS } from './subjects.ts';

const HOST_TOOLS = ['apt-get', 'dpkg-deb', 'npm', 'make', 'clang++', 'ld.lld', ARM64_GCC];

function chooseJobs(filters) {
  if (filters.length === 0) return JOBS;
  const chosen = JOBS.filter(({ name }) => filters.some((filter) => name.includes(filter)));
  if (chosen.length > 0) return chosen;
  throw new Error(`Nothing matches. Choose from: ${JOBS.map(({ name }) => name).join(', ')}`);
}

async function run(filters, folder) {
  const jobs = chooseJobs(filters);
  const missing = HOST_TOOLS.filter((name) => !findTool(name));
  if (missing.length > 0) throw new Error(`This needs ${missing.join(', ')}.`);

  const [root, results] = [join(folder, 'root'), join(folder, 'results')];
  layOutGuest(root, buildNative());
  for (const subject of new Set(jobs.map((each) => each.subject)))
    install(root, SUBJECTS[subject].build(root), `opt/subjects/${subject}`);
  const script = ['uname -srm', ...jobs.map((each) => each.script)];
  await runInGuest(root, script.join('\n'), results);

  for (const { name, subject, checks } of jobs) {
    console.log(name);
    const output = join(results, name);
    if (!statSync(output, { throwIfNoEntry: false })?.size)
      check('its output', 'none; see above', false);
    else for (const each of checks) await each([output, '--sysroot', root], SUBJECTS[subject]);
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
