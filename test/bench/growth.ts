/** Ten times the mappings, remappings or forks must take at most eleven times as long. */
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openCapture } from '../../electron/engine/formats/open-capture.ts';
import { FileSearch } from '../../electron/engine/symbols/search/file-search.ts';
import { recordCommand, startUnspool } from '../support/cli.ts';
import { CROSSED, growthSubject, RIGHT } from '../support/growth.ts';
import { perfRecord } from '../support/imports.ts';
import { isRoot, scratchPath } from '../support/machine.ts';
import { folded } from '../support/stacks.ts';
import { start } from '../support/subjects.ts';
import { lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

const BACKENDS = ['perf', ...(isRoot ? ['ebpf'] : []), 'ptrace'];
const NO_SKIPPING = {
  skip(reason) {
    throw new Error(reason);
  },
};
const TITLES = {
  hold: 'mappings',
  libraries: 'libraries',
  scatter: 'new mappings',
  flip: "remappings of a JIT's pages",
  swap: 'remappings of a library',
  'fork-map': 'forks whose children map code',
  'fork-exec': 'forks whose children exec',
};

const recordArgs = (backend) => ['record', '-o', scratchPath('out.unspool'), '--backend', backend];
const started = ([program, ...args]) => start(program, args);
const titleOf = (mode, count) => `${count / 10} and ${count} ${TITLES[mode]}`;

function compare(label, commands, runs) {
  const [small, large] = measure(
    commands.map((args) => [...UNSPOOL_COMMAND, ...args]),
    { runs },
  );
  target(`${label}: ${small.text}; ${large.text}; ratio`, large.seconds / small.seconds, {
    atMost: 11,
  });
  return large;
}

async function attach(subject) {
  const inputs = [
    ['hold', 30_000, (count) => subject('hold', count, 0)],
    ['libraries', 3000, (count) => subject('hold', 1, count)],
  ];
  for (const [mode, count, command] of inputs) {
    console.log(` attaching to ${titleOf(mode, count)}`);
    await using few = await started(command(count / 10));
    await using many = await started(command(count));
    // A process that spins would take the processor from what is measured.
    for (const { child } of [few, many]) child.kill('SIGSTOP');
    for (const backend of BACKENDS) {
      const attaching = ({ pid }) => [...recordArgs(backend), '--pid', `${pid}`, '-d', '0.2'];
      compare(backend, [few, many].map(attaching), 1);
    }
  }
}

function record(subject) {
  const counts = { scatter: 30_000, flip: 100_000, swap: 100_000, 'fork-map': 2000 };
  for (const [mode, count] of Object.entries(counts)) {
    console.log(` recording ${titleOf(mode, count)}, with the program's own time`);
    for (const backend of BACKENDS) {
      const launching = (each) => [...recordArgs(backend), '--', ...subject(mode, each, 0)];
      compare(backend, [count / 10, count].map(launching), 1);
    }
  }
}

/** The workbench answers between two steps. */
function longestStepOfOpening(path) {
  let longest = 0;
  for (const opening = openCapture(path, new FileSearch()); ;) {
    const began = performance.now();
    const step = opening.next();
    longest = Math.max(longest, performance.now() - began);
    if (!step.done) continue;
    step.value.close();
    return longest / 1000;
  }
}

async function read(subject, mode, count, libraries, megabytes) {
  console.log(` reading ${titleOf(mode, count)}`);
  const recorders = {
    capture: (command) => recordCommand(command),
    'perf.data': (command) => perfRecord(NO_SKIPPING, '-F 999 -m 2048 --call-graph dwarf', command),
  };
  for (const [name, recorder] of Object.entries(recorders)) {
    if (name === 'perf.data' && lacking('perf')) continue;
    const paths = [];
    for (const each of [count / 10, count])
      paths.push(await recorder(subject(mode, each, libraries)));
    const large = compare(
      name,
      paths.map((path) => ['report', path, '--format', 'folded']),
      3,
    );
    target('  memory', large.megabytes, { atMost: megabytes, unit: ' MB' });
    const stacks = await folded(paths[1]);
    target(`  wrong stacks, beside ${stacks.count(RIGHT)} right ones`, stacks.count(CROSSED), {
      atLeast: 0,
      atMost: 0,
    });
    target('  longest step of opening', longestStepOfOpening(paths[1]), { atMost: 1, unit: ' s' });
    for (const path of paths) rmSync(path);
  }
}

/** The longest that a recorder takes to end, over several moments at which it is told to. */
async function stop(subject) {
  const inputs = { hold: [30_000, 1000], flip: [1e9, 0], swap: [1e9, 0] };
  for (const [mode, [count, libraries]] of Object.entries(inputs)) {
    console.log(` SIGTERM, among ${TITLES[mode]}`);
    await using running = await started(subject(mode, count, libraries));
    for (const backend of BACKENDS) {
      let longest = 0;
      for (const delay of [700, 4000]) {
        const { child, done } = startUnspool([...recordArgs(backend), '--pid', running.pid]);
        await sleep(delay);
        const began = performance.now();
        child.kill('SIGTERM');
        await done;
        longest = Math.max(longest, performance.now() - began);
      }
      target(backend, longest / 1000, { atMost: 1, unit: ' s' });
    }
  }
}

export default async function growth(parts) {
  const subject = growthSubject(1000, 3000);
  const all = {
    attach: () => attach(subject),
    record: () => record(subject),
    flip: () => read(subject, 'flip', 1_000_000, 0, 250),
    swap: () => read(subject, 'swap', 1_000_000, 0, 250),
    'fork-map': () => read(subject, 'fork-map', 10_000, 300, 150),
    'fork-exec': () => read(subject, 'fork-exec', 10_000, 300, 150),
    stop: () => stop(subject),
  };
  if (!isRoot) console.log(' with eBPF: skipped: needs root');
  for (const [name, part] of Object.entries(all))
    if (parts.length === 0 || parts.includes(name)) await part();
}
