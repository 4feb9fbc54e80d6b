import { readFileRange } from '../../bytes/byte-source.ts';
import { crc32 } from '../../bytes/crc32.ts';
import { CHUNK_HEADER_BYTES, inflateChunk, type Chunk } from './chunks.ts';

/** Reads chunks through one buffer, as fresh memory would cost more than the read. */
export class StoredChunks {
  private readonly fd: number;
  private buffer = new Uint8Array(0);

  constructor(fd: number) {
    this.fd = fd;
  }

  /** Undefined if they fail their checksum. Valid until the next call. */
  bytesOf({ offset, storedBytes, checksum }: Chunk): Uint8Array | undefined {
    if (storedBytes > this.buffer.length) this.buffer = new Uint8Array(2 * storedBytes);
    const room = this.buffer.subarray(0, storedBytes);
    const bytes = readFileRange(this.fd, offset + CHUNK_HEADER_BYTES, storedBytes, room);
    return crc32(bytes) === checksum ? bytes : undefined;
  }

  /** Undefined if it is damaged. */
  inflate(chunk: Chunk, dictionary?: Uint8Array): Uint8Array | undefined {
    const stored = this.bytesOf(chunk);
    return stored && inflateChunk(chunk, stored, dictionary);
  }
}
