import { expect, test } from 'vitest';
import { Replay } from '../../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../../electron/engine/replay/sample-walk.ts';
import { readStackMemory } from '../../../electron/engine/replay/stack-memory.ts';
import { UNWINDERS } from '../../../electron/engine/unwind/unwinders.ts';
import { open } from '../../support/imports.ts';
import { inventedCapture } from '../../support/invented-capture.ts';
import { returnTo, startOf } from '../../support/invented-program.ts';
import { STACK } from '../../support/invented-thread.ts';

const pc = startOf('plain');

test('memory says where each word came from, and one walk reads from both places', () => {
  const readings = [[STACK + 8, returnTo('outermost')]];
  const sample = { event: { stack: 'readings' }, pc, words: [returnTo('plain')], readings };
  using capture = open(inventedCapture(sample));
  const replay = new Replay(capture);
  expect(readStackMemory(replay, capture.sampleAt(0)).origins).toEqual(['stack-copy', 'ebpf-read']);
  const walk = new SampleWalk(replay, 'auto');
  walk.runOn(capture.sampleAt(0));
  expect([walk.stop, walk.depth]).toEqual(['root', 3]);
});

/** Modules are left out, as they open their files when first asked. */
function stateOf({ processes, history, modules }) {
  const simplify = (key, value) => {
    if (modules.all.includes(value)) return value.id;
    if (value instanceof Map) return [...value];
    if (['milestones', 'owner', 'whole'].includes(key)) return undefined;
    return typeof value === 'bigint' || typeof value === 'function' ? String(value) : value;
  };
  return JSON.stringify([processes, [...history]], simplify);
}

test.for([
  ['a known process', 1, 'root'],
  ['one that the capture never mentions', 2, 'unmapped-code'],
])('walking %s changes nothing in the capture', ([, pid, stop]) => {
  using capture = open(inventedCapture({ pid, pc, words: [returnTo('outermost')] }));
  const before = stateOf(capture);
  const replay = new Replay(capture);
  const walks = UNWINDERS.map((unwinder) => new SampleWalk(replay, unwinder));
  for (const walk of walks) walk.runOn(capture.sampleAt(0));
  expect(walks[0].stop).toBe(stop);
  expect(stateOf(capture)).toBe(before);
});
