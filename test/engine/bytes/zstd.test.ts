import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, zstdCompressSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { inflateZstd, ZstdStream } from '../../../electron/engine/bytes/zstd.ts';
import { unspool } from '../../support/cli.ts';
import { compressedPerfRecords } from '../../support/containers.ts';
import { SCALE, SEED } from '../../support/fuzzing.ts';
import { ROOT, scratchFolder, systemLibrary } from '../../support/machine.ts';
import { fileOf } from '../../support/profiles.ts';

const { ZSTD_c_checksumFlag, ZSTD_c_compressionLevel, ZSTD_c_contentSizeFlag, ZSTD_c_windowLog } =
  constants;
const CODE = readFileSync(systemLibrary('libc.so.6'));

function decompress(bytes, step = bytes.length) {
  const pieces = [];
  const stream = new ZstdStream('it', (piece) => pieces.push(Buffer.from(piece)));
  for (let at = 0; at < bytes.length; at += step) stream.push(bytes.subarray(at, at + step));
  return Buffer.concat(pieces);
}

/** Code, noise, few symbols and repeats, which between them call for every kind of block and table. */
const content = fc
  .array(
    fc.oneof(
      fc
        .tuple(fc.nat(CODE.length), fc.nat(40_000))
        .map(([at, size]) => CODE.subarray(at, at + size)),
      fc.uint8Array({ maxLength: 300 }),
      fc.uint8Array({ max: 5, maxLength: 3000, size: 'max' }),
      fc
        .tuple(fc.uint8Array({ minLength: 1 }), fc.nat(300_000))
        .map(([unit, size]) => Buffer.alloc(size, unit)),
    ),
    { maxLength: 5 },
  )
  .map((parts) => Buffer.concat(parts));
const params = fc.record({
  [ZSTD_c_compressionLevel]: fc.constantFrom(-3, 1, 3, 7, 17),
  [ZSTD_c_windowLog]: fc.integer({ min: 10, max: 20 }),
  [ZSTD_c_checksumFlag]: fc.nat(1),
  [ZSTD_c_contentSizeFlag]: fc.nat(1),
});

test("it gives back what zstd compressed, however the frames' bytes arrive", async () => {
  const skippable = Buffer.from('5a2a4d1803000000010203', 'hex');
  const frames = fc.array(fc.tuple(content, params), { minLength: 1, maxLength: 2 });
  await fc.assert(
    fc.property(frames, fc.constantFrom(7, 1000, 1 << 30), (all, step) => {
      const stream = all.flatMap(([bytes, params]) => [
        zstdCompressSync(bytes, { params }),
        skippable,
      ]);
      return decompress(Buffer.concat(stream), step).equals(
        Buffer.concat(all.map(([bytes]) => bytes)),
      );
    }),
    { seed: SEED, numRuns: 60 * SCALE, endOnFailure: true },
  );
});

test('a match may lie further back than 2^25 bytes', () => {
  const bytes = Buffer.concat([
    CODE.subarray(0, 200_000),
    Buffer.alloc(34 << 20),
    CODE.subarray(0, 200_000),
  ]);
  const params = { [ZSTD_c_windowLog]: 26, [constants.ZSTD_c_enableLongDistanceMatching]: 1 };
  const stored = zstdCompressSync(bytes, { params });
  expect(stored.length).toBeLessThan(1.2 * zstdCompressSync(CODE.subarray(0, 200_000)).length);
  expect(decompress(stored).equals(bytes)).toBe(true);
});

test.for([1000, 128 << 10, 300_000])(
  'a frame that is never finished, as perf writes it, gives all of its %i bytes',
  (size) => {
    const bytes = CODE.subarray(0, size);
    const stored = zstdCompressSync(bytes, { finishFlush: constants.ZSTD_e_flush });
    expect(decompress(stored).equals(bytes)).toBe(true);
    expect(() => inflateZstd(stored, size, 'it')).toThrow('its last zstd frame is cut');
  },
);

test('a wrong checksum is refused, at its offset, and the next input is read afresh', () => {
  const bytes = CODE.subarray(0, 128 << 10);
  const sound = zstdCompressSync(bytes, { params: { [ZSTD_c_checksumFlag]: 1 } });
  const wrong = sound.with(-1, sound.at(-1) ^ 1);
  const refusal = new RegExp(`damaged at offset 0x${(sound.length - 4).toString(16)}: .*checksum`);
  expect(() => decompress(wrong)).toThrow(refusal);
  expect(() => inflateZstd(wrong, bytes.length, 'it')).toThrow(refusal);
  expect(() => inflateZstd(sound.subarray(0, -4), bytes.length, 'it')).toThrow('frame is cut');
  expect(bytes.equals(inflateZstd(sound, bytes.length, 'it'))).toBe(true);
});

test('a window may have 128 MiB, and no more', () => {
  const letterA = (window) => Buffer.from(`28b52ffd00${window}09000041`, 'hex');
  expect(String(decompress(letterA('88')))).toBe('A');
  for (const window of ['89', 'ff']) {
    expect(() => decompress(letterA(window))).toThrow(/134,217,728 bytes .* without --long/);
  }
});

test('a copy that lacks the library needs it only for zstd, and then gives the remedy', async () => {
  const copy = scratchFolder();
  for (const part of ['dist/node', 'dist/native/unspool.node', 'package.json']) {
    cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  }
  const report = (...parts) =>
    unspool(['report', fileOf(Buffer.concat(parts))], {
      script: join(copy, 'dist/node/unspool.cjs'),
      env: { ...process.env, NODE_PATH: '' },
    });
  const pipeHeader = Buffer.from('PERFILE2\x10\0\0\0\0\0\0\0', 'latin1');
  const compressed = await report(pipeHeader, compressedPerfRecords(zstdCompressSync('')));
  expect([compressed.status, compressed.stderr]).toEqual([
    1,
    expect.stringMatching(
      /^unspool: The zstd library does not load: .*zstd-napi package is missing.*\n$/,
    ),
  ]);
  expect((await report(pipeHeader)).stderr).toMatch(/^unspool: (?!.*zstd)/);
});
