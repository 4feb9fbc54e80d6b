/** Whatever a JVM's memory holds, its frames end in a named gap and never in a crash. */
import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ElfFile } from '../../electron/engine/elf/elf-file.ts';
import { readMappings } from '../../electron/engine/linux/proc.ts';
import { Capture } from '../../electron/engine/process/capture.ts';
import { orFault } from '../../electron/engine/process/runtime/faults.ts';
import { Layout } from '../../electron/engine/process/runtime/layout.ts';
import { KeptObject } from '../../electron/engine/process/runtime/target-memory.ts';
import { Structures } from '../../electron/engine/process/runtime/structures.ts';
import { LiveMemory } from '../../electron/engine/record/sampling/live-memory.ts';
import { ObjectKeeper } from '../../electron/engine/record/runtimes/object-keeper.ts';
import { explainSample } from '../../electron/engine/replay/explain.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { findLayout } from '../../electron/engine/runtimes/find-layout.ts';
import { java } from '../../electron/engine/runtimes/hotspot/hotspot.ts';
import { SCALE, SEED } from '../support/fuzzing.ts';
import { X86 } from '../support/invented-thread.ts';
import { recordBusy, startJava } from '../support/java.ts';
import { assemble } from '../support/subjects.ts';

/** One byte in so many has another value, and always the same one. */
const damages = fc.record({
  rarity: fc.constantFrom(7, 61, 509, 4099),
  salt: fc.nat(1 << 20),
  value: fc.oneof(fc.constantFrom(0, 0xff, 0x80), fc.nat(255)),
});

function damaged(view, address, { rarity, salt, value }) {
  const bytes = view && new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
  const first = (rarity - ((address + salt) % rarity)) % rarity;
  for (let at = first; at < bytes?.length; at += rarity) bytes[at] = value;
  return bytes && new DataView(bytes.buffer);
}

function jvmOf(pid) {
  const { path, start } = readMappings(pid).find((each) => each.path.endsWith('/libjvm.so'));
  const [elf, live] = [ElfFile.open(path), new LiveMemory(pid)];
  onTestFinished(() => [live, elf.source].forEach((each) => each.close()));
  const seenAs = (change = (view) => view) => ({
    ...{ elf, arch: X86, origin: Number(start) },
    memory: { when: 'core', read: (at, length) => change(live.read(at, length), at) },
  });
  return seenAs;
}

test.for(['system', 'current'])(
  'damage to the %s JVM costs only its frames',
  async (release, context) => {
    await using subject = await startJava(context, release, 'Strain');
    const capture = new Capture(await recordBusy(subject.pid, 200, ['-F', 300]));
    onTestFinished(() => capture.close());
    const options = { numRuns: 60 * SCALE, seed: SEED };

    // As the recorder meets it.
    const seenAs = jvmOf(subject.pid);
    const layout = new Layout(findLayout(java, seenAs()).layout);
    const recording = fc.property(damages, (damage) => {
      const binary = seenAs((view, at) => damaged(view, at, damage));
      const found = findLayout(java, binary);
      const nothing = () => undefined;
      const host = { generated: nothing, claim: nothing, needsCopy: nothing };
      const structures = new Structures(
        found?.layout ? new Layout(found.layout) : layout,
        binary.memory,
      );
      const keeper = new ObjectKeeper({}, X86, structures, { addEvent: nothing }, () => 0, host);
      keeper.beginBatch();
      orFault(() => {
        const collector = java.createCollector(keeper);
        for (let index = 0; index < 10; index++) collector.examine(capture.sampleAt(index));
      });
    });
    await fc.assert(recording, { ...options, numRuns: 15 * SCALE });

    // As a capture holds it.
    const { read } = KeptObject.prototype;
    const space = capture.processes.spaceAt(subject.pid, Infinity);
    const [kept] = space.runtimes;
    const explain = (index) => {
      space.runtimes = [Object.assign(Object.create(Object.getPrototypeOf(kept)), kept)];
      return explainSample(new Replay(capture), capture.samples().at(index), 'auto');
    };
    const innerNative = ({ frames }) =>
      frames
        .slice(
          0,
          frames.findIndex(({ runtime }) => runtime),
        )
        .map(({ name }) => name);
    const gaps = new Set();
    const replaying = fc.property(fc.nat(capture.sampleCount - 1), damages, (index, damage) => {
      const inner = innerNative(explain(index));
      using spy = vi.spyOn(KeptObject.prototype, 'read');
      spy.mockImplementation(function (address, length) {
        return damaged(read.call(this, address, length), address, damage);
      });
      const { frames, gap } = explain(index);
      expect(frames.slice(0, inner.length).map(({ name }) => name)).toEqual(inner);
      gaps.add(gap?.code);
    });
    await fc.assert(replaying, options);
    expect(gaps.size).toBeGreaterThan(1);
  },
);

test('a JVM that lacks a field, or is too old, is refused by name', async (context) => {
  await using subject = await startJava(context, 'current', 'Waits');
  const seenAs = jvmOf(subject.pid);
  const { layout } = findLayout(java, seenAs());
  const { elf, origin } = seenAs();
  const name = origin + readFileSync(elf.name).indexOf('_orig_pc_offset\0');
  const renamed = seenAs((view, at) =>
    at === name ? damaged(view, 0, { rarity: 4099, salt: 0, value: 0x58 }) : view,
  );
  expect(findLayout(java, renamed).problem).toContain('does not describe nmethod._orig_pc_offset');
  const isRelease = (view) =>
    view?.byteLength === 4 && view.getUint32(0, true) === layout.values.release;
  const older = seenAs((view) =>
    isRelease(view) ? new DataView(Uint32Array.of(11).buffer) : view,
  );
  expect(findLayout(java, older).problem).toContain('from release 17 on');
});

test("another JVM's libjvm.so is refused at once", () => {
  const elf = ElfFile.open(assemble('nop'));
  onTestFinished(() => elf.source.close());
  const memory = { when: 'later', read: () => undefined };
  const { problem } = findLayout(java, { elf, arch: X86, origin: 0, memory });
  expect(problem).toContain("as HotSpot's does");
});
