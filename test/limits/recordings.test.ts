/** A capture, a perf.data or a core that is past a limit is refused, within the caps. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { crc32 } from '../../electron/engine/bytes/crc32.ts';
import { ChunkKind, encodeChunk } from '../../electron/engine/process/file/chunks.ts';
import {
  compressedPerfRecords,
  packed,
  perfDataOf,
  perfRecordOf,
  PerfType,
  repeated,
} from '../support/containers.ts';
import { ROOT } from '../support/machine.ts';
import { fileOf } from '../support/profiles.ts';
import { expectRefusal, MIB, onlyInLongRun, runCapped, SLOW, sparseFile } from './refusal.ts';

const CAPTURE = readFileSync(join(ROOT, 'test/fixtures/format-1.unspool'));

const capture = (...chunks) => fileOf(Buffer.concat([CAPTURE, ...chunks]));
const chunk = (kind, raw, subject = 0) =>
  encodeChunk({ kind, isKey: true, subject, block: 0 }, Buffer.from(raw));
const events = (list) => chunk(ChunkKind.events, JSON.stringify(list));

function understated(bytes) {
  bytes.writeUInt32LE(100, 8);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, 24)), 24);
  return bytes;
}

const perfData = (...records) => fileOf(perfDataOf(...records));

/** Frames of about 16 MiB each, which are all the one record over and over. */
function perfBomb(record, frames) {
  const frame = zstdCompressSync(repeated(record, Math.floor((16 * MIB) / record.length)));
  return perfData(compressedPerfRecords(repeated(frame, frames)));
}

function core(segments, count, rest = Buffer.alloc(0)) {
  const header = packed(
    [4, 0x464c457f],
    [4, 0x010102],
    [8, 0],
    [2, 4],
    [2, 62],
    [4, 1],
    [8, 0],
    [8, 128],
    [8, 64],
    [8, 0],
    [2, 0xffff],
    [6, 0],
  );
  const section = Buffer.concat([Buffer.alloc(44), packed([4, count]), Buffer.alloc(16)]);
  return Buffer.concat([header, section, segments, rest]);
}

function sharedNotes(count) {
  const note = packed(
    [4, 4],
    [4, 0],
    [8, 128 + 56 * count],
    [8, 0],
    [8, 0],
    [8, 120_000],
    [8, 0],
    [8, 0],
  );
  return fileOf(core(repeated(note, count), count, Buffer.alloc(120_000)));
}

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const hex = (value) => `0x${value.toString(16)}`;

/** Children share their parent's mappings, so it makes another before each fork. */
function forksOfManyMappings() {
  const mapping = (page) => ({
    ...{ type: 'mapping', time: 1, pid: 1, path: '' },
    ...{ start: hex(8192 * page), end: hex(8192 * page + 1), offset: '0x0' },
  });
  const fork = (at) => ({ type: 'fork', time: 1, pid: at + 2, tid: 2, parentPid: 1, parentTid: 1 });
  return capture(
    events(many(20_000, mapping)),
    events(many(10_000, (at) => [mapping(20_000 + at), fork(at)]).flat()),
  );
}

test.for([
  [
    'a bomb of events',
    () => capture(repeated(events([{ type: 'note', text: 'x'.repeat(500_000) }]), 240)),
    'bytes of mappings, names and other events',
  ],
  [
    'a chunk that inflates to more than it says',
    () => capture(understated(chunk(ChunkKind.events, Buffer.alloc(32 * MIB)))),
    'is damaged at byte',
  ],
  [
    'deep events',
    () => capture(chunk(ChunkKind.events, repeated('[', 4 * MIB))),
    '64 levels of JSON',
  ],
  [
    'a bomb of samples',
    () => capture(repeated(chunk(ChunkKind.samples, Buffer.alloc(MIB), 170_000), 999)),
    'samples, given its',
  ],
  [
    'a recording in two layers of gzip',
    () =>
      fileOf(
        gzipSync(Buffer.concat([gzipSync(CAPTURE), repeated(gzipSync(Buffer.alloc(MIB)), 4000)])),
      ),
    'bytes once unpacked, given its',
  ],
  [
    'a perf.data bomb of names',
    () => perfBomb(perfRecordOf(PerfType.comm, Buffer.alloc(4096)), 8),
    'bytes of mappings, names and other events',
  ],
  [
    'a perf.data bomb of samples',
    () => perfBomb(perfRecordOf(PerfType.sample, Buffer.alloc(0)), 8),
    'samples, given its',
    SLOW,
  ],
  [
    'a perf.data bomb of bytes',
    () => perfBomb(perfRecordOf(PerfType.sample, Buffer.alloc(65_000)), 32),
    'bytes once decompressed, given its',
    SLOW,
  ],
  [
    'too many events',
    () => perfData(repeated(perfRecordOf(PerfType.attributes, Buffer.alloc(64)), 20_000)),
    '16,384 sampled events',
  ],
  [
    'too many ids of events',
    () => perfData(repeated(perfRecordOf(PerfType.attributes, Buffer.alloc(65_000)), 1000)),
    '8,000,000 ids of events',
    SLOW,
  ],
  [
    'a core of too many segments',
    () => sparseFile(core(Buffer.alloc(0), 2 ** 32 - 1), 2 ** 40),
    '2,097,152 segments',
  ],
  ['a core whose notes overlap', () => sharedNotes(10_000), 'as its records overlap', SLOW],
])('%s', ([, make, message, pace], context) => {
  if (pace === SLOW) onlyInLongRun(context);
  expectRefusal(['report', make()], message);
});

test('a recording that gzip shrinks a thousandfold is still read', () => {
  const path = fileOf(
    Buffer.concat([gzipSync(CAPTURE), repeated(gzipSync(Buffer.alloc(MIB)), 64)]),
  );
  const expected = readFileSync(join(ROOT, 'test/fixtures/format-1.folded'), 'utf8');
  expect(runCapped('report', path, '--format=folded').stdout).toBe(expected);
});

test('generated code of any size takes little memory', () => {
  const source = { type: 'jit-source', id: 9, time: 0, pid: 1, format: 'perf-map', path: 'map' };
  const code = (at) => ({
    type: 'jit-code',
    source: 9,
    start: hex(at * MIB),
    size: MIB,
    name: 'f',
  });
  expect(runCapped('report', capture(events([source, ...many(20_000, code)]))).status).toBe(0);
});

test('forks share their mappings, and so take little memory', () => {
  expect(runCapped('report', forksOfManyMappings()).status).toBe(0);
});
