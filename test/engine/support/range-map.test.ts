import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RangeMap } from '../../../electron/engine/support/range-map.ts';
import { Regions } from '../../../electron/engine/support/regions.ts';

/** Enough for a tree of three levels. */
const SIZE = 4000;
const step = fc.record({
  kind: fc.constantFrom('set', 'set', 'comb', 'clear', 'copy'),
  which: fc.nat(2),
  start: fc.noBias(fc.nat(SIZE - 1)),
  length: fc.oneof(fc.integer({ min: 1, max: 5 }), fc.noBias(fc.integer({ min: 1, max: SIZE }))),
});
const addresses = Array.from({ length: SIZE + 1 }, (_, address) => address);

test('a map, a set and their copies each hold what plain arrays would', async () =>
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
      const all = [0, 1, 2].map(() => ({ map: new RangeMap(), set: new Regions(), truth: [] }));
      let values = 0;
      for (const { kind, which, start, length } of steps) {
        const { map, set, truth } = all[which];
        const end = Math.min(SIZE, start + length);
        const put = (from, to, value = ++values) => {
          map.set({ start: from, end: to, value });
          set.add(from, to);
          for (let at = from; at < to; at++) truth[at] = value;
        };
        if (kind === 'set') put(start, end);
        if (kind === 'comb') for (let at = start; at < end; at += 2) put(at, at + 1);
        if (kind === 'copy')
          all[(which + 1) % 3] = { map: map.copy(), set: set.copy(), truth: truth.slice() };
        if (kind !== 'clear') continue;
        map.clear(start, end);
        set.remove(start, end);
        truth.fill(undefined, start, end);
      }
      for (const { map, set, truth } of all) {
        const listed = map.values();
        let [passed, run] = [0, undefined];
        const wrong = addresses.filter((at) => {
          if (listed[passed]?.end <= at) passed++;
          run = truth[at] && (run ?? at);
          return (
            map.at(at)?.value !== truth[at] ||
            map.from(at) !== listed[passed] ||
            map.before(at) !== listed[passed - 1] ||
            set.startOf(at) !== run
          );
        });
        expect(wrong).toEqual([]);
      }
    }),
  ));
