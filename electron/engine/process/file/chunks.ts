/** The container: a file header, then checksummed chunks. See docs/capture-format.md. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { crc32 as checksum } from '../../bytes/crc32.ts';
import { CAPTURE_MAGIC } from '../../bytes/file-kind.ts';

export const NEWEST_FORMAT = 5;
export const FILE_HEADER_BYTES = 12;
export const CHUNK_HEADER_BYTES = 28;
export const IMAGE_BLOCK_BYTES = 256 << 10;
const LARGEST_CHUNK = 16 << 20;

export const ChunkKind = { events: 1, samples: 2, image: 3 } as const;

const BULK_BYTES = 512 << 10;
const KEY_FLAG = 1;
const DICTIONARY_BYTES = 32 << 10;

export interface ChunkLabel {
  kind: number;
  /** Samples: it depends on no chunk before it. */
  isKey: boolean;
  /** Samples: how many. Image: the image's id. */
  subject: number;
  /** Image: the number of this block. */
  block: number;
}

export interface Chunk extends ChunkLabel {
  /** Of its header in the file. */
  offset: number;
  storedBytes: number;
  rawBytes: number;
  checksum: number;
}

export interface SampleChunk extends Chunk {
  firstSample: number;
  /** The raw bytes of those before it. */
  rawBefore: number;
}

export function fileHeader(format: number): Buffer {
  const header = Buffer.alloc(FILE_HEADER_BYTES);
  header.write(CAPTURE_MAGIC, 'latin1');
  header.writeUInt32LE(format, CAPTURE_MAGIC.length);
  return header;
}

/** What the next chunk of samples is compressed against. */
export function dictionaryFrom(raw: Uint8Array): Uint8Array {
  return new Uint8Array(raw.subarray(-DICTIONARY_BYTES));
}

export function encodeChunk(label: ChunkLabel, raw: Uint8Array, dictionary?: Uint8Array): Buffer {
  // Only a binary or a long script makes such a chunk, and the samples must not wait for it.
  const isBulk =
    label.kind === ChunkKind.image || (label.kind === ChunkKind.events && raw.length > BULK_BYTES);
  const stored = deflateRawSync(raw, { level: isBulk ? 1 : 4, dictionary });
  const header = Buffer.alloc(CHUNK_HEADER_BYTES);
  header.writeUInt16LE(label.kind, 0);
  header.writeUInt16LE(label.isKey ? KEY_FLAG : 0, 2);
  [stored.length, raw.length, label.subject, label.block, checksum(stored)].forEach((word, index) =>
    header.writeUInt32LE(word, 4 + 4 * index),
  );
  header.writeUInt32LE(checksum(header.subarray(0, 24)), 24);
  return Buffer.concat([header, stored]);
}

/** Undefined if the header is damaged. */
export function decodeChunkHeader(bytes: Uint8Array, offset: number): Chunk | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, CHUNK_HEADER_BYTES);
  const word = (index: number): number => view.getUint32(4 * index, true);
  if (word(6) !== checksum(bytes.subarray(0, 24))) return undefined;
  if (word(1) > 2 * LARGEST_CHUNK || word(2) > LARGEST_CHUNK) return undefined;
  return {
    offset,
    kind: view.getUint16(0, true),
    isKey: (view.getUint16(2, true) & KEY_FLAG) !== 0,
    storedBytes: word(1),
    rawBytes: word(2),
    subject: word(3),
    block: word(4),
    checksum: word(5),
  };
}

/** A small chunk's content lies in Node's pool, which can be neither given away nor freed. */
export function hasOwnMemory(content: Uint8Array): boolean {
  return content.length >= Buffer.poolSize;
}

/** Undefined if the bytes do not decompress to what the header promised. */
export function inflateChunk(
  chunk: Chunk,
  stored: Uint8Array,
  dictionary?: Uint8Array,
): Uint8Array | undefined {
  try {
    const size = Math.max(64, chunk.rawBytes + 1);
    const raw = inflateRawSync(stored, { dictionary, maxOutputLength: size, chunkSize: size });
    // Not a Buffer: code that has met only one kind of array is faster.
    return raw.length === chunk.rawBytes
      ? new Uint8Array(raw.buffer, raw.byteOffset, raw.length)
      : undefined;
  } catch {
    return undefined;
  }
}
