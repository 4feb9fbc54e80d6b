import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { Capture } from '../../../electron/engine/process/capture.ts';
import { ReadAhead } from '../../../electron/engine/process/file/read-ahead.ts';
import { UserError } from '../../../electron/engine/support/errors.ts';
import { makeSample, writeCapture } from '../../support/captures.ts';
import { succeed, unspool } from '../../support/cli.ts';
import { open } from '../../support/imports.ts';
import { ROOT, scratchPath } from '../../support/machine.ts';

function contentOf(sample) {
  const { time, pid, tid, cpu, inKernel, kernelDepth, userDepth, stack, stackOffset, stackLength } =
    sample;
  return JSON.stringify([
    [time, pid, tid, cpu, inKernel, kernelDepth, userDepth],
    [...sample.registers],
    [...sample.chain.subarray(0, 2 * (kernelDepth + userDepth))],
    Buffer.from(stack.buffer, stack.byteOffset + stackOffset, stackLength).toString('hex'),
  ]);
}

function readAll(path) {
  const capture = new Capture(path);
  try {
    const samples = Array.from({ length: capture.sampleCount }, (_, index) =>
      contentOf(capture.sampleAt(index)),
    );
    return { samples, warnings: capture.warnings() };
  } finally {
    capture.close();
  }
}

const word = fc.oneof(fc.bigInt(0n, 3n), fc.bigInt(0n, 2n ** 64n - 1n));
const anySample = fc
  .record({
    time: fc.integer({ min: 0, max: 2 ** 48 }),
    pid: fc.integer({ min: 1, max: 2 }),
    tid: fc.integer({ min: 1, max: 3 }),
    cpu: fc.nat(300),
    inKernel: fc.boolean(),
    registers: fc.array(word, { minLength: 17, maxLength: 17 }),
    kernelChain: fc.array(word),
    userChain: fc.array(word),
    stack: fc
      .array(word, { maxLength: 12, size: 'max' })
      .map((words) => Buffer.from(BigUint64Array.from(words).buffer)),
  })
  .map(makeSample);

test('every bit of every sample comes back, wherever the chunks end', async () => {
  const samplesAndFlushes = fc.array(fc.tuple(anySample, fc.boolean()), {
    maxLength: 30,
    size: 'max',
  });
  await fc.assert(
    fc.property(samplesAndFlushes, (entries) => {
      const path = writeCapture({ stackBytes: 96 }, (writer) => {
        for (const [sample, flush] of entries) {
          writer.addSample(sample);
          if (flush) writer.flush();
        }
      });
      expect(readAll(path)).toEqual({
        samples: entries.map(([sample]) => contentOf(sample)),
        warnings: [],
      });
    }),
    { seed: 1, numRuns: 150 },
  );
});

describe('a capture of several key chunks', () => {
  const numbered = (index) =>
    makeSample({ pid: 1, time: index, registers: [index], stack: Buffer.alloc(8, index) });
  const write = (count, perChunk) =>
    writeCapture({}, (writer) => {
      for (let index = 0; index < count; index++) {
        writer.addSample(numbered(index));
        if (index % perChunk === 0) writer.flush();
      }
    });

  test('is read in any order', () => {
    const capture = new Capture(write(10_000, 97));
    for (const index of [9999, 0, 4096, 4095, 4095, 8500, 8501, 17]) {
      expect(contentOf(capture.sampleAt(index))).toBe(contentOf(numbered(index)));
    }
    capture.close();
  });

  test('loses to one damaged chunk only the samples up to the next key', () => {
    const path = write(6000, 1000);
    const bytes = readFileSync(path);
    bytes[Math.floor(bytes.length / 4)] ^= 1;
    writeFileSync(path, bytes);
    const { samples, warnings } = readAll(path);
    expect(samples.length).toBe(1001 + (6000 - 4096));
    expect(samples.at(-1)).toBe(contentOf(numbered(5999)));
    expect(warnings).toEqual([expect.stringContaining('3,095 samples left out')]);
  });

  test('cut at any byte, or with any byte changed, gives true samples and says so', () => {
    const path = write(8, 2);
    const [bytes, { samples }] = [readFileSync(path), readAll(path)];
    const damaged = scratchPath('damaged');
    for (let at = 0; at < bytes.length; at++) {
      for (const variant of [bytes.subarray(0, at), bytes.with(at, bytes[at] ^ 0x10)]) {
        writeFileSync(damaged, variant);
        let result;
        try {
          result = readAll(damaged);
        } catch (error) {
          expect(error).toBeInstanceOf(UserError);
          continue;
        }
        expect(result.samples).toEqual(samples.slice(0, result.samples.length));
        expect(result.warnings).not.toEqual([]);
      }
    }
  });
});

test('a newer format is refused by its number, and unknown events are passed over', async () => {
  const path = writeCapture({}, (writer) => writer.addEvent({ type: 'from-the-future' }));
  expect(readAll(path).warnings).toEqual([]);
  writeFileSync(path, readFileSync(path).with(8, 99));
  expect((await unspool(['report', path])).stderr).toMatch(/capture format 99.*newer Unspool/);
});

test('a capture in format 1 opens, with no other file at hand', async () => {
  const fixture = join(ROOT, 'test/fixtures/format-1');
  const { stdout, stderr } = await succeed(['report', `${fixture}.unspool`, '--format', 'folded']);
  expect([stdout, stderr]).toEqual([readFileSync(`${fixture}.folded`, 'utf8'), '']);
  expect(stdout).toMatch(/^_start;main;level1;level2;level3;leaf \d+$/m);
});

test('so does every later read, and a copy that is larger than the first size', async () => {
  const bytesOf = (words) => Buffer.from(BigUint64Array.from(words).buffer);
  const later = fc.option(
    fc.record({
      delay: fc.nat(),
      bytes: fc.array(word, { maxLength: 70, size: 'max' }).map(bytesOf),
    }),
  );
  const readOf = ({ laterRead }) =>
    laterRead && [laterRead.delay, Buffer.from(laterRead.bytes).toString('hex')];
  await fc.assert(
    fc.property(fc.array(fc.tuple(anySample, later), { maxLength: 30, size: 'max' }), (entries) => {
      const samples = entries.map(([sample, laterRead]) => Object.assign(sample, { laterRead }));
      const capture = new Capture(
        writeCapture({ stackBytes: 16, wholeStacks: true }, (writer) =>
          samples.forEach((each) => writer.addSample(each)),
        ),
      );
      const stream = capture.samples();
      const partsOf = (sample) => [contentOf(sample), readOf(sample)];
      expect(samples.map((_, index) => partsOf(stream.at(index)))).toEqual(samples.map(partsOf));
      capture.close();
    }),
  );
});

test('a capture that is large enough to be inflated ahead gives every sample as it was', () => {
  const [count, words] = [24_000, 512];
  const stackOf = (index) => new Float64Array(words).fill(index + 0.5);
  const path = writeCapture({ stackBytes: 8 * words }, (writer) => {
    const sample = makeSample({ pid: 1 });
    for (let index = 0; index < count; index++) {
      const stack = new DataView(stackOf(index).buffer);
      writer.addSample(Object.assign(sample, { time: index, stack, stackLength: 8 * words }));
    }
  });
  using capture = open(path);
  const taken = vi.spyOn(ReadAhead.prototype, 'take');
  const samples = capture.samples();
  samples.lend(0, () => undefined);
  // The reader never waits for the thread, so it is given time to start.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
  for (let index = 0; index < count; index++) {
    const { stack, time } = samples.at(index);
    if (time !== index || stack.getFloat64(8 * (index % words), true) !== index + 0.5)
      throw new Error(`Sample ${index} is not as it was written.`);
  }
  expect(taken.mock.results.some(({ value }) => value !== undefined)).toBe(true);
  taken.mockRestore();
});
