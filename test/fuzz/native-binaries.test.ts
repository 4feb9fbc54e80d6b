/** The addon's passes over a binary's bytes, on random ones, against the plainest reading of them. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { architectureOf } from '../../electron/engine/arch/architectures.ts';
import { findBranches, selectBranches } from '../../electron/engine/arch/branches.ts';
import { MemorySource } from '../../electron/engine/bytes/byte-source.ts';
import { integerOrder, sortedOrder, SortedRanges } from '../../electron/engine/support/columns.ts';
import { bulk } from '../../electron/engine/support/native.ts';
import { symbolRanges } from '../../electron/engine/symbols/symbol-ranges.ts';
import { SCALE, SEED } from '../support/fuzzing.ts';

const holds = (...property) =>
  fc.assert(fc.property(...property), { numRuns: 200 * SCALE, seed: SEED });

/** Mostly of the given values, in a buffer of just their size, so that a sanitizer sees an overrun. */
const bytesOf = (...usual) =>
  fc
    .array(fc.oneof({ arbitrary: fc.constantFrom(...usual), weight: 6 }, fc.nat(255)), {
      maxLength: 600,
      size: 'max',
    })
    .map((values) => Uint8Array.from(values));

function plainBranches(name, code) {
  const view = new DataView(code.buffer);
  const found = [];
  for (let at = 0; name === 'arm64' && at + 4 <= code.length; at += 4) {
    const word = view.getUint32(at, true);
    if (((word >>> 26) & 0x1f) === 5)
      found.push([2 * at + (word >>> 31), at + 4 * ((word << 6) >> 6)]);
  }
  for (let at = 0; name === 'x86-64' && at < code.length; at++) {
    const isConditional = code[at] === 0x0f && code[at + 1] >> 4 === 8;
    const end = at + (isConditional ? 6 : 5);
    if (end > code.length || !(isConditional || code[at] === 0xe8 || code[at] === 0xe9)) continue;
    const distance = view.getInt32(end - 4, true);
    if (distance !== 0) found.push([2 * at + Number(code[at] === 0xe8), end + distance]);
  }
  return found;
}

test.for(['x86-64', 'arm64'])('the branches of %s', async (name) => {
  const code = bytesOf(0xe8, 0xe9, 0x0f, 0x84, 0, 0xff, 0x14, 0x97);
  const offset = fc.oneof(fc.integer(), fc.integer({ min: -70_000, max: 70_000 }));
  await holds(code, offset, offset.map(Math.abs), (bytes, from, width) => {
    const within = (low, high) =>
      plainBranches(name, bytes)
        .filter(([, target]) => target >= low && target < Math.min(high, 2 ** 31 - 1))
        .flat();
    const all = findBranches(architectureOf(name), bytes).slice();
    expect([...all]).toEqual(within(-(2 ** 31), Infinity));
    expect([...findBranches(architectureOf(name), bytes, from, from + width)]).toEqual(
      within(from, from + width),
    );
    expect([...selectBranches(all, from, from + width)]).toEqual(within(from, from + width));
  });
});

test('sorting is stable, whatever the keys', async () => {
  const kinds = [fc.nat(9), fc.nat(2 ** 32 - 1), fc.maxSafeInteger()];
  await holds(
    fc.oneof(...kinds.map((key) => fc.array(key, { maxLength: 700, size: 'max' }))),
    (keys) => {
      const order = sortedOrder(keys);
      expect(integerOrder(Float64Array.from(keys))).toEqual(order);
      const ranges = new SortedRanges(
        Float64Array.from(keys.flatMap((key, index) => [key, key, index])),
      );
      expect(order.map((_, position) => ranges.valueAt(position))).toEqual(order);
    },
  );
  await holds(fc.float64Array({ maxLength: 300, size: 'max' }), (keys) => {
    expect(new Set(integerOrder(keys)).size).toBe(keys.length);
  });
});

test('symbols', async () => {
  const codeEnds = Float64Array.of(NaN, 2 ** 60, NaN);
  const names = new MemorySource('names', Buffer.from('\0$x'));
  await holds(bytesOf(0, 0, 0, 1, 2, 10), fc.boolean(), (bytes, takesSizeless) => {
    const view = new DataView(bytes.buffer);
    const expected = [];
    for (let at = 0; at + 24 <= bytes.length; at += 24) {
      const [name, type, section] = [
        view.getUint32(at, true),
        bytes[at + 4] & 15,
        view.getUint16(at + 6, true),
      ];
      const [start, size] = [8, 16].map((field) => Number(view.getBigInt64(at + field, true)));
      const isCode = type === 2 || type === 10 || (type === 0 && section === 1 && name !== 1);
      const hasExtent = size > 0 || (size === 0 && takesSizeless && start < codeEnds[section]);
      if (name !== 0 && section !== 0 && isCode && hasExtent) expected.push([start, at / 24]);
    }
    const source = { symbols: new MemorySource('symbols', bytes), names };
    const ranges = symbolRanges({ base: 0n }, source, codeEnds, takesSizeless);
    const found = Array.from({ length: ranges.count }, (_, at) => [
      ranges.startAt(at),
      ranges.valueAt(at),
    ]);
    expect(found).toEqual(expected.sort(([a], [b]) => a - b));
  });
});

test('a run of FDEs ends at the first that is damaged, and within its bytes', async () => {
  const [count, length] = [12, 24];
  const sound = new Int32Array((count * length) / 4);
  for (let index = 0; index < count; index++) {
    sound.set([length - 4, 100 + index * length + 4, index, 1], (index * length) / 4);
  }
  const place = fc.nat(sound.byteLength - 1);
  await holds(place, fc.nat(255), place, fc.nat(count), (at, value, cut, room) => {
    const bytes = new Uint8Array(sound.buffer).with(at, value).slice(0, cut);
    const [starts, ends, offsets] = [0, 0, 0].map(() => new Float64Array(room));
    const found = bulk().listUsualFdes(bytes, 100, 0, Float64Array.of(0), starts, ends, offsets);
    const untouched = Math.min(room, Math.floor(Math.min(at, cut) / length));
    expect(found).toBeGreaterThanOrEqual(untouched);
    for (let index = 0; index < found; index++) {
      expect(offsets[index] - 100 + 17).toBeLessThanOrEqual(cut);
      expect(ends[index]).toBeGreaterThan(starts[index]);
      if (index < untouched) expect(starts[index]).toBe(100 + index * length + 8 + index);
    }
  });
});
