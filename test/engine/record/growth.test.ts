import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { openCapture } from '../../../electron/engine/formats/open-capture.ts';
import { Pacer } from '../../../electron/engine/record/pacer.ts';
import { FileSearch } from '../../../electron/engine/symbols/search/file-search.ts';
import { recordCommand, recordPid } from '../../support/cli.ts';
import { CROSSED, growthSubject, RIGHT } from '../../support/growth.ts';
import { open, perfRecord } from '../../support/imports.ts';
import { isRoot } from '../../support/machine.ts';
import { folded } from '../../support/stacks.ts';
import { start } from '../../support/subjects.ts';

const subject = growthSubject(100_000, 20);
/** Each child's timer starts afresh, so a call that is briefer than a period may never be sampled. */
const slowSubject = growthSubject(2_000_000);
const IN_LIBRARY = 'first;|second;|alpha|beta';

function flagsFor(context, backend) {
  if (backend === 'ebpf' && !isRoot) context.skip('needs root');
  return ['--backend', backend, '--no-kernel', '-F', 4999];
}

const recorders = {
  perf: (context, command) => recordCommand(command, flagsFor(context, 'perf')),
  ebpf: (context, command) => recordCommand(command, flagsFor(context, 'ebpf')),
  'perf.data': (context, command) =>
    perfRecord(context, '-F 4999 --call-graph dwarf,2048', command),
};

describe.for(Object.keys(recorders))('with %s', (name) => {
  test.for([
    ['swap', 2000, subject],
    ['fork-map', 100, slowSubject],
  ])(
    'two libraries that take turns at one address are never confused (%s)',
    async ([mode, count, commandOf], context) => {
      const stacks = await folded(await recorders[name](context, commandOf(mode, count)));
      expect(stacks.count(CROSSED)).toBe(0);
      expect(stacks.share(RIGHT, IN_LIBRARY)).toBeGreaterThan(0.98);
      expect(stacks.share('beta$', RIGHT)).toBeGreaterThan(0.25);
      expect(stacks.share('alpha$', RIGHT)).toBeGreaterThan(0.25);
    },
  );
});

test.for(['perf', 'ebpf'])(
  '%s writes each mapping of a process that it attaches to once',
  async (backend, context) => {
    const flags = flagsFor(context, backend);
    const [program, ...args] = subject('hold', 2000);
    await using running = await start(program, args);
    const path = await recordPid(running.pid, [...flags, '-d', 0.2]);
    using capture = open(path);
    const starts = [...capture.history].flatMap((event) =>
      event.type === 'mapping' ? event.start : [],
    );
    expect(starts.length).toBeGreaterThan(2000);
    expect(new Set(starts).size).toBe(starts.length);
    expect((await folded(path)).share(RIGHT)).toBeGreaterThan(0.98);
  },
);

test('a file with a long history is opened in many steps', async (context) => {
  const command = growthSubject(1)('swap', 20_000);
  for (const name of ['perf', 'perf.data']) {
    const opening = openCapture(await recorders[name](context, command), new FileSearch());
    let [steps, step] = [0, opening.next()];
    for (; !step.done; step = opening.next()) steps++;
    step.value.close();
    expect(steps).toBeGreaterThan(step.value.history.length / 2500);
  }
});

test('work with no end is given up after a stop, and short work is still finished', async () => {
  function* counting(count) {
    for (let done = 0; done < count; done++) yield 0;
  }
  const stop = new AbortController();
  const pacer = new Pacer(stop.signal);
  void sleep(1).then(() => stop.abort());
  expect(await pacer.run(counting(Infinity))).toBe(false);
  expect(await new Pacer(stop.signal).run(counting(1000))).toBe(true);
});
