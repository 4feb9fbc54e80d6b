/** Takes the files that we read apart, and puts them together again with sound checksums. */
import { deflateSync, inflateSync, zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { MemorySource } from '../../electron/engine/bytes/byte-source.ts';
import { ElfFile } from '../../electron/engine/elf/elf-file.ts';
import { SHF } from '../../electron/engine/elf/elf-headers.ts';
import {
  CHUNK_HEADER_BYTES,
  ChunkKind,
  decodeChunkHeader,
  dictionaryFrom,
  encodeChunk,
  FILE_HEADER_BYTES,
  inflateChunk,
} from '../../electron/engine/process/file/chunks.ts';

/** Little-endian fields, from pairs of a width in bytes and a value. */
export function packed(...fields) {
  return Buffer.concat(
    fields.map(([width, value]) =>
      Buffer.from(BigUint64Array.of(BigInt(value)).buffer).subarray(0, width),
    ),
  );
}

export function repeated(bytes, count) {
  const unit = Buffer.from(bytes);
  return Buffer.alloc(unit.length * count, unit);
}

export function elfOf(bytes) {
  return new ElfFile(new MemorySource('binary', bytes));
}

/** Gives a section other contents, at the end of the file. `elf` says where its header is. */
export function withSection(bytes, name, content, { flags = 0, elf = elfOf(bytes) } = {}) {
  const section = elf.section(name);
  const header = elf.header.sectionsAt + 64 * section.index;
  const whole = Buffer.concat([bytes, content]);
  packed([8, section.flags | flags]).copy(whole, header + 8);
  packed([8, bytes.length], [8, content.length]).copy(whole, header + 24);
  return whole;
}

export const Compression = { zlib: 1, zstd: 2 };

function compressedSection(method, content, size = content.length) {
  const stored = method === Compression.zlib ? deflateSync(content) : zstdCompressSync(content);
  return Buffer.concat([packed([8, method], [8, size], [8, 1]), stored]);
}

/** A section's contents, and a function that stores others in the same way. */
export function unwrapSection(bytes, { offset, size, flags }) {
  const stored = bytes.subarray(offset, offset + size);
  if (!(flags & SHF.COMPRESSED)) return [stored, (content) => content];
  const method = stored[0];
  const inflate = method === Compression.zlib ? inflateSync : zstdDecompressSync;
  return [inflate(stored.subarray(24)), (content) => compressedSection(method, content)];
}

export function splitCapture(bytes) {
  const chunks = [];
  for (let at = FILE_HEADER_BYTES, dictionary; at < bytes.length;) {
    const chunk = decodeChunkHeader(bytes.subarray(at), at);
    const stored = bytes.subarray(
      at + CHUNK_HEADER_BYTES,
      (at += CHUNK_HEADER_BYTES + chunk.storedBytes),
    );
    const isSamples = chunk.kind === ChunkKind.samples;
    const raw = inflateChunk(chunk, stored, isSamples && !chunk.isKey ? dictionary : undefined);
    if (isSamples) dictionary = dictionaryFrom(raw);
    chunks.push({ ...chunk, raw: Buffer.from(raw) });
  }
  return { header: bytes.subarray(0, FILE_HEADER_BYTES), chunks };
}

export function joinCapture({ header, chunks }) {
  let dictionary;
  const encoded = chunks.map((chunk) => {
    const isSamples = chunk.kind === ChunkKind.samples;
    const bytes = encodeChunk(chunk, chunk.raw, isSamples && !chunk.isKey ? dictionary : undefined);
    if (isSamples) dictionary = dictionaryFrom(chunk.raw);
    return bytes;
  });
  return Buffer.concat([header, ...encoded]);
}

export const PerfType = {
  mmap: 1,
  comm: 3,
  sample: 9,
  attributes: 64,
  auxTrace: 71,
  eventUpdate: 78,
  feature: 80,
  compressed: 81,
};
const IN_USER_MODE = 2;

export function perfRecordOf(type, body) {
  return Buffer.concat([packed([4, type], [2, IN_USER_MODE], [2, 8 + body.length]), body]);
}

/** As from a pipe, of x86-64, with one event whose samples have no fields. */
export function perfDataOf(...records) {
  return perfDataWith(Buffer.alloc(64), ...records);
}

export function perfDataWith(attributes, ...records) {
  const arch = Buffer.concat([packed([8, 6], [4, 8]), Buffer.from('x86_64\0\0')]);
  const start = [
    Buffer.from('PERFILE2'),
    packed([8, 16]),
    perfRecordOf(PerfType.attributes, attributes),
    perfRecordOf(PerfType.feature, arch),
  ];
  return Buffer.concat([...start, ...records]);
}

export function perfRecords(bytes) {
  const isPipe = bytes[8] === 16;
  const start = isPipe ? 16 : bytes.readUInt32LE(40);
  const end = isPipe ? bytes.length : start + bytes.readUInt32LE(48);
  const records = [];
  for (let offset = start; offset < end; offset += records.at(-1).size) {
    records.push({
      type: bytes.readUInt32LE(offset),
      offset,
      size: bytes.readUInt16LE(offset + 6),
    });
  }
  return records;
}

/** A zstd stream as the records that `perf record -z` would make of it. */
export function compressedPerfRecords(stream) {
  const records = [];
  for (let at = 0; at < stream.length; at += 60_000) {
    records.push(perfRecordOf(PerfType.compressed, stream.subarray(at, at + 60_000)));
  }
  return Buffer.concat(records);
}
