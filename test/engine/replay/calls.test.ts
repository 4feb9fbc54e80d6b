import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Calls, NO_CALL } from '../../../electron/engine/replay/calls.ts';

const sites = Array.from({ length: 8 }, (_, id) => ({ id, module: { id: 0 }, entryStart: id }));
const stacks = fc.array(fc.array(fc.constantFrom(...sites), { minLength: 2, maxLength: 5 }));

test('a stack is the same call whenever it is met, and each call gives back what it was made of', async () => {
  const property = fc.property(stacks, (all) => {
    const calls = new Calls();
    const add = (frames) => {
      const depth = frames.length;
      const slots = frames.map((_, frame) => 16 * (frame + 1 - depth));
      return calls.add({ frames, slots, depth }, 0)[depth - 2];
    };
    const first = all.map(add);
    expect(all.map(add)).toEqual(first);
    all.forEach((frames, at) => {
      const found = [];
      for (let call = first[at]; call !== NO_CALL; call = calls.parentOf(call))
        found.push([calls.examples[calls.calleeOf(call)].id, calls.siteOf(call)]);
      expect(found).toEqual(frames.slice(1).map(({ id }, callee) => [frames[callee].id, id]));
    });
  });
  await fc.assert(property, { seed: 1 });
});
