import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { KernelProcesses } from '../../../../electron/engine/record/ebpf/kernel-processes.ts';

const PAGES = 24;
const step = fc.record({
  pid: fc.integer({ min: 1, max: 3 }),
  start: fc.nat(PAGES - 1),
  length: fc.integer({ min: 1, max: 8 }),
  binary: fc.nat(2),
  parent: fc.option(fc.integer({ min: 1, max: 3 }), { freq: 2 }),
});

test('the kernel is told, for each page, of the last mapping that its process made or inherited', async () =>
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      const [told, truth] = [new Map(), new Map()];
      const processes = new KernelProcesses({
        send(_, pid, ...rest) {
          const words = [...new BigUint64Array(new Uint8Array(rest.at(-1) ?? []).buffer)].map(
            Number,
          );
          const pages = [];
          for (let at = 0; at < words.length; at += 5) {
            expect(words[at]).toBeGreaterThanOrEqual(pages.length);
            for (let page = words[at]; page < words[at + 1]; page++) pages[page] = words[at + 4];
          }
          told.set(Number(pid.readBigUInt64LE()), pages);
        },
      });
      for (const { pid, start, length, binary, parent } of steps) {
        const pages = (truth.get(parent ?? pid) ?? []).slice();
        if (parent !== null) processes.fork(pid, parent);
        for (let page = start; page < start + length; page++) pages[page] = binary;
        truth.set(pid, pages);
        const range = { start, end: start + length };
        processes.map(pid, { ...range, bias: 0n, origin: 0n, binary }, undefined);
      }
      processes.flush();
      expect(told).toEqual(truth);
    }),
  ));
