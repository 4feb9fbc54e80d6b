/** V8's readers, on a real process's heap of which words are damaged as they are read. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Layout } from '../../electron/engine/process/runtime/layout.ts';
import { orFault } from '../../electron/engine/process/runtime/faults.ts';
import { KeptObjects, KeptRuntime } from '../../electron/engine/process/runtime/kept-runtime.ts';
import { Structures } from '../../electron/engine/process/runtime/structures.ts';
import { LiveMemory } from '../../electron/engine/record/sampling/live-memory.ts';
import { ObjectKeeper } from '../../electron/engine/record/runtimes/object-keeper.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../electron/engine/replay/sample-walk.ts';
import { v8 } from '../../electron/engine/runtimes/v8/v8.ts';
import { Regions } from '../../electron/engine/support/regions.ts';
import { succeed } from '../support/cli.ts';
import { SCALE, SEED } from '../support/fuzzing.ts';
import { open } from '../support/imports.ts';
import { scratchPath } from '../support/machine.ts';
import { start, subjectPath } from '../support/subjects.ts';
import { changes, damageWithin, pick } from './damage.ts';

const FLAGS = ['--allow-natives-syntax', '--sparkplug', '--maglev', '--no-maglev-inlining'];
/** Undamaged, a sample takes a few thousand. */
const MOST_READS = 2e6;

/** Memory in which some words are replaced, and which lists and counts what is read. */
function overlay(memory, words) {
  const touched = new Set();
  let reads = 0;
  const read = (address, length) => {
    if (++reads > MOST_READS) throw new Error('A reader is not bounded.');
    const view = memory.read(address, length);
    if (!view) return view;
    for (let at = 0; length < 512 && at < length; at += 8)
      touched.add(address + at - (address % 8));
    const hits = [...words].filter(([at]) => at + 8 > address && at < address + length);
    if (hits.length === 0) return view;
    const bytes = new Uint8Array(view.buffer, view.byteOffset, length).slice();
    for (const [at, word] of hits)
      word.forEach((byte, index) => (bytes[at - address + index] = byte));
    return new DataView(bytes.buffer);
  };
  return { when: 'later', read, touched };
}

test('damage to a heap costs names, and never more', async () => {
  await using subject = await start(process.execPath, [...FLAGS, subjectPath('pinned.js')]);
  const path = scratchPath('snapshot.unspool');
  await succeed(['stacks', '--pid', subject.pid, '-o', path]);
  using capture = open(path);
  const replay = new Replay(capture);
  const walk = new SampleWalk(replay, 'auto');
  const sample = capture.sampleAt(0);
  walk.runOn(sample);
  const { found } = replay.code.runtimeOf(v8.language);
  const layout = new Layout(found.layout);
  const generated = new Regions();
  for (const { module, start, end } of replay.code.cursor.mappings)
    if (module.kind === 'anonymous') generated.add(start, end);
  const live = new LiveMemory(subject.pid);

  /** As the recorder and replay would, or as if the memory were a core's. */
  function namesFrom(memory, isCore) {
    const kept = new KeptRuntime(found, undefined, new KeptObjects(), isCore ? memory : undefined);
    if (!isCore) {
      const writer = { addEvent: (event) => kept.later.add(event) };
      const host = { generated: () => generated, claim() {} };
      const structures = new Structures(layout, memory);
      const keeper = new ObjectKeeper({}, capture.arch, structures, writer, () => 1, host);
      orFault(() => v8.language.createCollector(keeper).examine(sample));
    }
    const names = [];
    const add = (_, place, reason) => {
      names.push(place.frames.at(-1).function);
      expect(reason([])).toMatch(/\.$/);
      expect(place.frames.filter(({ line }) => line !== null && !(line > 0))).toEqual([]);
      if (place.script === 'made-up.js') place.text();
    };
    const loom = { time: 0, addInside: add, addInstead: add, noteGap() {} };
    orFault(() => v8.language.createWeaver(kept, layout).weave(walk, loom));
    return names;
  }

  const whole = overlay(live, new Map());
  const truth = namesFrom(whole, true);
  expect(truth).toContain('sparkplug');
  expect(namesFrom(overlay(live, new Map()), false)).toEqual(truth);
  const places = [...whole.touched];
  const wordAt = (address) => new Structures(layout, live).bytes(address, 8, 'A word');
  let harmed = 0;
  const property = fc.property(changes, fc.boolean(), (some, isCore) => {
    const words = new Map(
      some.map((change) => {
        const address = pick(places, change.part);
        // Another word of the heap makes circles, and objects of the wrong type.
        if (change.kind % 3 === 0) return [address, wordAt(pick(places, change.value))];
        return [address, damageWithin(wordAt(address), { offset: 0, size: 8 }, change)];
      }),
    );
    if (String(namesFrom(overlay(live, words), isCore)) !== String(truth)) harmed++;
  });
  await fc.assert(property, { numRuns: 120 * SCALE, seed: SEED });
  live.close();
  expect(harmed).toBeGreaterThan(10);
});
