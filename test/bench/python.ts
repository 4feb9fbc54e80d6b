/** CPython's frames: how often they are right, whether py-spy agrees, and what reading them costs. */
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { Capture } from '../../electron/engine/process/capture.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../electron/engine/replay/sample-walk.ts';
import { json, recordCommand, recordPid } from '../support/cli.ts';
import { cpython, scratchPath } from '../support/machine.ts';
import { judgeSwapping, PYTHONS, SWAPPING } from '../support/python-chains.ts';
import { obstacleTo } from '../support/recording.ts';
import { start, subjectPath } from '../support/subjects.ts';
import { findPython } from '../support/toolchains.ts';
import { installed } from './installed.ts';
import { target } from './measure.ts';

const PERCENT = { unit: '%' };
/** Parts of CPython's own test suite that do a fixed amount of work, in one thread. */
const SUITE = [
  cpython(),
  '-m',
  'test',
  'test_argparse',
  'test_fractions',
  'test_difflib',
  'test_statistics',
  'test_pprint',
  'test_configparser',
];

async function samplers() {
  const obstacle = await obstacleTo('ebpf');
  if (obstacle) console.log(`  eBPF is skipped: ${obstacle}`);
  return obstacle ? ['ptrace'] : ['ptrace', 'ebpf'];
}

async function chains() {
  for (const release of PYTHONS.filter(findPython)) {
    await using subject = await start(findPython(release), [SWAPPING, 100, 1]);
    for (const backend of await samplers()) {
      const capture = await recordPid(subject.pid, ['--backend', backend, '-F', 2999, '-d', 3]);
      const { samples, right, wrong } = judgeSwapping(capture);
      const name = `${release}, ${backend}, of ${samples}`;
      target(`${name}, true`, (100 * right) / samples, { atLeast: 99, ...PERCENT });
      target(`${name}, never ran`, (100 * wrong.length) / samples, { atMost: 0.1, ...PERCENT });
    }
  }
}

/** As percentages. py-spy has no qualified names, so a function is its last name and its file's. */
function sharesOf(leaves) {
  const shares = new Map();
  for (const [name, file] of leaves) {
    const key = `${name.split('.').at(-1)} (${basename(file)})`;
    shares.set(key, (shares.get(key) ?? 0) + 100 / leaves.length);
  }
  return shares;
}

function ourShares(path) {
  const replay = new Replay(new Capture(path));
  const [walk, stream, leaves] = [new SampleWalk(replay, 'auto'), replay.capture.samples(), []];
  for (let index = 0; index < replay.sampleCount; index++) {
    walk.runOn(stream.at(index));
    const site = walk.woven.frames.find(({ runtime }) => runtime)?.site;
    if (site) leaves.push([site.symbol.name, site.module.path]);
  }
  replay.close();
  return sharesOf(leaves);
}

/** Two runs differ by several points, so both profilers watch the same one. */
async function besideSpy(spy, backend, command = SUITE) {
  const output = scratchPath('spy.folded');
  const flags = ['record', '-r', '250', '-f', 'raw', '--nolineno', '-o', output];
  const capture = await recordCommand([spy, ...flags, '--', ...command], ['--backend', backend]);
  return [ourShares(capture), spysShares(output)];
}

function spysShares(output) {
  const lines = readFileSync(output, 'utf8').matchAll(/([^;\s]+) \(([^;\n]*)\) (\d+)$/gm);
  return sharesOf(
    [...lines].flatMap(([, name, file, count]) => Array(Number(count)).fill([name, file])),
  );
}

async function suite() {
  const spy = installed('py-spy', 'py-spy');
  for (const backend of await samplers()) {
    const capture = await recordCommand(SUITE, ['--backend', backend]);
    const { samples, complete, languages } = await json('health', capture);
    const lacking = languages[0].gaps.reduce((sum, gap) => sum + gap.samples, 0);
    target(
      `test suite, ${backend}, of ${samples}, complete with every Python frame`,
      (100 * (complete - lacking)) / samples,
      { atLeast: 99, ...PERCENT },
    );
    if (!spy) continue;
    const [ours, theirs] = await besideSpy(spy, backend);
    const hottest = [ours, theirs].flatMap((shares) =>
      [...shares].sort((a, b) => b[1] - a[1]).slice(0, 10),
    );
    const apart = hottest.map(([key]) => Math.abs((ours.get(key) ?? 0) - (theirs.get(key) ?? 0)));
    const worst = Math.max(...apart);
    target(
      `    furthest from py-spy of either's ten hottest, ${hottest[apart.indexOf(worst)][0]}`,
      worst,
      { atMost: 3, unit: ' points' },
    );
  }
}

/** Where the two differ, a program that times itself says which is right. */
async function calls() {
  const spy = installed('py-spy', 'py-spy');
  for (const backend of spy ? await samplers() : []) {
    const output = scratchPath('share');
    const command = [cpython(), subjectPath('python-cases.py'), 'brief_calls', output];
    const shares = await besideSpy(spy, backend, command);
    const [ours, theirs] = shares.map((each) => each.get('ask (python-cases.py)').toFixed(1));
    const truth = Number(readFileSync(output, 'utf8')).toFixed(1);
    console.log(
      `  brief system calls take ${truth}%; ${backend} gives them ${ours}%, and py-spy ${theirs}%`,
    );
  }
}

async function cost() {
  if (!(await samplers()).includes('ebpf')) return;
  const { ebpf } = await json(
    'health',
    await recordCommand(SUITE, ['--backend', 'ebpf', '-F', 99]),
  );
  const each = ebpf.totals.nanoseconds / ebpf.totals.samples;
  target(
    `eBPF at 99 Hz takes ${(each / 1000).toFixed(1)} µs a sample of the test suite; its share`,
    (100 * 99 * each) / 1e9,
    { atMost: 1, ...PERCENT },
  );
}

const PARTS = { chains, suite, calls, cost };

export default async function python(parts) {
  for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) await PARTS[part]();
}
