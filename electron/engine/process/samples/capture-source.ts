import type { Architecture } from '../../arch/rules/architecture.ts';
import { readFileRange, type ByteSource } from '../../bytes/byte-source.ts';
import type { CaptureEvent, EventOf } from './events.ts';
import type { SampleStream } from './sample.ts';

const PIECE_BYTES = 256 << 10;
const EVENTS_PER_BATCH = 1024;

/** A file of samples and mappings, read in place: a capture, a perf.data or a core. */
export interface CaptureSource {
  /** What messages call it. */
  readonly path: string;
  readonly sampleCount: number;
  /** Why a part of it is left out. */
  readonly damage: string[];
  /** The share of the file that `readNew` has been through, where that takes long. */
  readonly progress?: number;
  /** The next events, a short step's worth, or undefined if it has no more for now. The very first is `start`. */
  readNew(): CaptureEvent[] | undefined;
  samples(arch: Architecture, start: EventOf<'start'>): SampleStream;
  /** The bytes that an event refers to, if the file holds them all. */
  image(id: number, size: number, name: string): ByteSource | undefined;
  /** The file as it is, damage included, even if its path has gone. Undefined for a folder. */
  everyByte(): Generator<Uint8Array> | undefined;
  close(): void;
}

/** A `readNew` for events that are at hand. */
export function inBatches(...parts: Iterable<CaptureEvent>[]): CaptureSource['readNew'] {
  function* batches(): Generator<CaptureEvent[], undefined> {
    let batch: CaptureEvent[] = [];
    for (const part of parts.splice(0)) {
      for (const event of part) {
        if (batch.push(event) < EVENTS_PER_BATCH) continue;
        yield batch;
        batch = [];
      }
    }
    yield batch;
  }
  const source = batches();
  return () => source.next().value;
}

export function* everyByteOf(fd: number): Generator<Uint8Array> {
  for (let position = 0; ; position += PIECE_BYTES) {
    const piece = readFileRange(fd, position, PIECE_BYTES);
    if (piece.length === 0) return;
    yield piece;
  }
}
