/**
 * Reads a capture file.
 *
 * Follows docs/capture-format.md, "Container".
 */
import { closeSync, fstatSync } from 'node:fs';
import type { Architecture } from '../../arch/rules/architecture.ts';
import {
  MemorySource,
  openRegularFile,
  PagedSource,
  readFileRange,
  type ByteSource,
} from '../../bytes/byte-source.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { CAPTURE_MAGIC, describeKind, hasMagic } from '../../bytes/file-kind.ts';
import { FormatError, UserError } from '../../support/errors.ts';
import { requireHeap } from '../../support/heap.ts';
import { requireModestJson } from '../../support/json.ts';
import { limitFor, RATIOS, requireWithin } from '../../support/limits.ts';
import { counted, grouped } from '../../support/text.ts';
import { everyByteOf, type CaptureSource } from '../samples/capture-source.ts';
import { parseEvents, type CaptureEvent, type EventOf } from '../samples/events.ts';
import type { SampleStream } from '../samples/sample.ts';
import { ChunkStream } from './chunk-stream.ts';
import {
  CHUNK_HEADER_BYTES,
  ChunkKind,
  decodeChunkHeader,
  FILE_HEADER_BYTES,
  IMAGE_BLOCK_BYTES,
  NEWEST_FORMAT,
  type Chunk,
  type SampleChunk,
} from './chunks.ts';
import { ReadAhead } from './read-ahead.ts';
import { StoredChunks } from './stored-chunks.ts';

const STEP = { events: 128, bytes: 1 << 20 };

/** Indexes a capture's chunks. It can follow a file that is still being written. */
export class CaptureReader implements CaptureSource {
  readonly path: string;
  readonly sampleChunks: SampleChunk[] = [];
  sampleCount = 0;
  /** How far the file has been read. */
  position = FILE_HEADER_BYTES;
  progress = 0;
  private readonly fd: number;
  private readonly stored: StoredChunks;
  private readonly aheads: ReadAhead[] = [];
  private readonly imageBlocks = new Map<number, Map<number, Chunk>>();
  private unreadableFrom: number | undefined;
  private damagedSamples = 0;
  private awaitingKey = true;
  private eventBytes = 0;
  private sampleBytes = 0;

  constructor(path: string, name = path) {
    this.path = name;
    this.fd = openRegularFile(path);
    this.stored = new StoredChunks(this.fd);
    try {
      this.checkHeader();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private checkHeader(): void {
    const head = new MemorySource(this.path, readFileRange(this.fd, 0, 256));
    if (!hasMagic(head, CAPTURE_MAGIC)) {
      throw new UserError(
        `${this.path} is not an Unspool capture: it is ${describeKind(head)}.`,
        'Make one with `unspool record`.',
      );
    }
    const version = Cursor.upTo(head, CAPTURE_MAGIC.length, 4).u32();
    if (version < 1 || version > NEWEST_FORMAT) {
      throw new UserError(
        `${this.path} has capture format ${version}, and this Unspool reads formats up to ${NEWEST_FORMAT}.`,
        'Open it with a newer Unspool.',
      );
    }
  }

  close(): void {
    for (const each of this.aheads) each.close();
    closeSync(this.fd);
  }

  everyByte(): Generator<Uint8Array> {
    return everyByteOf(this.fd);
  }

  samples(arch: Architecture, start: EventOf<'start'>): SampleStream {
    return new ChunkStream(this, arch, start);
  }

  readAhead(): ReadAhead {
    const ahead = new ReadAhead(this.sampleChunks, this.fd);
    this.aheads.push(ahead);
    return ahead;
  }

  /** Reads on through whole chunks, and returns their events. */
  readNew(): CaptureEvent[] | undefined {
    const events: CaptureEvent[] = [];
    const [from, size] = [this.position, fstatSync(this.fd).size];
    while (this.unreadableFrom === undefined && this.position + CHUNK_HEADER_BYTES <= size) {
      if (events.length >= STEP.events || this.position - from >= STEP.bytes) break;
      const header = readFileRange(this.fd, this.position, CHUNK_HEADER_BYTES);
      if (header.length < CHUNK_HEADER_BYTES) break;
      const chunk = decodeChunkHeader(header, this.position);
      const end = this.position + CHUNK_HEADER_BYTES + (chunk?.storedBytes ?? 0);
      if (end > size) break;
      if (chunk) this.checkLimits(chunk, size);
      // Past lost events, samples would be unwound with the wrong mappings.
      if (chunk && this.index(chunk, events)) this.position = end;
      else this.unreadableFrom = this.position;
    }
    this.progress = this.position / size;
    return this.position > from ? events : undefined;
  }

  private checkLimits({ kind, rawBytes, subject }: Chunk, size: number): void {
    if (kind === ChunkKind.events) {
      requireWithin(limitFor(RATIOS.history, size), (this.eventBytes += rawBytes), this.path);
      requireHeap(this.path, rawBytes);
    } else if (kind === ChunkKind.samples && subject <= rawBytes) {
      requireWithin(limitFor(RATIOS.samples, size), this.sampleCount + subject, this.path);
    }
  }

  private index(chunk: Chunk, events: CaptureEvent[]): boolean {
    if (chunk.kind === ChunkKind.events) {
      const raw = this.stored.inflate(chunk);
      if (raw) requireModestJson(raw, this.path);
      const parsed = raw && parseEvents(new TextDecoder().decode(raw));
      for (const event of parsed ?? []) events.push(event);
      return parsed !== undefined;
    }
    if (chunk.kind === ChunkKind.samples) {
      const isSound = chunk.subject <= chunk.rawBytes && this.stored.bytesOf(chunk) !== undefined;
      this.awaitingKey = !isSound || (this.awaitingKey && !chunk.isKey);
      if (this.awaitingKey) this.damagedSamples += chunk.subject;
      else {
        this.sampleChunks.push({
          ...chunk,
          firstSample: this.sampleCount,
          rawBefore: this.sampleBytes,
        });
        this.sampleBytes += chunk.rawBytes;
        this.sampleCount += chunk.subject;
      }
    } else if (chunk.kind === ChunkKind.image) {
      const blocks = this.imageBlocks.get(chunk.subject) ?? new Map<number, Chunk>();
      this.imageBlocks.set(chunk.subject, blocks.set(chunk.block, chunk));
    }
    return true;
  }

  content(chunk: Chunk, dictionary?: Uint8Array): Uint8Array {
    const raw = this.stored.inflate(chunk, dictionary);
    if (raw) return raw;
    throw new FormatError(
      this.path,
      chunk.offset,
      'a chunk fails its checksum or does not inflate',
    );
  }

  /** An embedded binary, inflated block by block as it is read. */
  image(id: number, size: number, name: string): ByteSource | undefined {
    if (this.imageBlocks.get(id)?.size !== Math.ceil(size / IMAGE_BLOCK_BYTES)) return undefined;
    return new EmbeddedImage(name, size, (block, length) => {
      const chunk = this.imageBlocks.get(id)?.get(block);
      if (chunk?.rawBytes === length) return this.content(chunk);
      throw new FormatError(this.path, chunk?.offset ?? 0, `a block of ${name} is missing`);
    });
  }

  get damage(): string[] {
    const found: string[] = [];
    if (this.damagedSamples > 0) {
      const count = counted(this.damagedSamples, 'sample');
      found.push(`${this.path} is damaged: ${count} left out, as a chunk fails its checksum.`);
    }
    if (this.unreadableFrom !== undefined) {
      const at = grouped(this.unreadableFrom);
      found.push(`${this.path} is damaged at byte ${at}; only what comes before is shown.`);
    }
    return found;
  }
}

class EmbeddedImage extends PagedSource {
  private readonly block: (index: number, length: number) => Uint8Array;

  constructor(name: string, size: number, block: EmbeddedImage['block']) {
    super(name, size, IMAGE_BLOCK_BYTES);
    this.block = block;
  }

  protected loadPage(offset: number, length: number): Uint8Array {
    return this.block(offset / IMAGE_BLOCK_BYTES, length);
  }
}
