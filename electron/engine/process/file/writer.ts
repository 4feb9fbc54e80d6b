import { architectureOf } from '../../arch/architectures.ts';
import type { ByteSink } from '../../support/output-file.ts';
import type { CaptureEvent, EventOf } from '../samples/events.ts';
import type { Sample } from '../samples/sample.ts';
import { ChunkKind, dictionaryFrom, encodeChunk, fileHeader } from './chunks.ts';
import { SampleEncoder } from './sample-encoder.ts';
import { formatFor, MOST_GROWN_WORDS } from './sample-layout.ts';

/** Stacks hold secrets. */
export const CAPTURE_MODE = 0o600;

/** Reading one sample replays those since the last key chunk; these limits keep that quick. */
const SAMPLES_PER_KEY = 4096;
const BYTES_PER_KEY = 16 << 20;
/** Until the next key, we and every reader hold a ring for each thread, though it has ended. */
const ENDED_THREADS_PER_KEY = 64;
const SAMPLE_BYTES_PER_CHUNK = 1 << 20;
/** A reader parses a chunk at once. The events of a larger one would outlive two collections, and pile up. */
const EVENT_CHARACTERS_PER_CHUNK = 48 << 10;

/** Appends to a capture. Nothing that it has written is ever written again. */
export class CaptureWriter {
  sampleCount = 0;
  private readonly file: ByteSink;
  private readonly encoder: SampleEncoder;
  /** As JSON. */
  private events: string[] = [];
  private eventCharacters = 0;
  private dictionary: Uint8Array | undefined;
  private sinceKey = { samples: 0, bytes: 0, ended: 0 };

  constructor(file: ByteSink, start: EventOf<'start'>) {
    this.file = file;
    const arch = architectureOf(start.arch);
    this.encoder = new SampleEncoder(arch, start, SAMPLE_BYTES_PER_CHUNK);
    file.write(fileHeader(formatFor(start)));
    this.addEvent(start);
    this.flush();
  }

  addEvent(event: CaptureEvent): void {
    const json = JSON.stringify(event);
    this.events.push(json);
    if ((this.eventCharacters += json.length) >= EVENT_CHARACTERS_PER_CHUNK) this.flushEvents();
  }

  addSample(sample: Sample): void {
    this.encoder.add(sample);
    this.sampleCount++;
    this.sinceKey.samples++;
    if (this.isKeyDue || this.encoder.length >= SAMPLE_BYTES_PER_CHUNK) this.flush();
  }

  noteExit(tid: number): void {
    if (this.encoder.knows(tid)) this.sinceKey.ended++;
  }

  private get isKeyDue(): boolean {
    const { samples, bytes, ended } = this.sinceKey;
    const isLarge = bytes >= BYTES_PER_KEY || this.encoder.grownWords >= MOST_GROWN_WORDS / 2;
    return samples >= SAMPLES_PER_KEY || ended >= ENDED_THREADS_PER_KEY || isLarge;
  }

  addImageBlock(image: number, block: number, bytes: Uint8Array): void {
    this.flushEvents();
    const label = { kind: ChunkKind.image, isKey: false, subject: image, block };
    this.file.write(encodeChunk(label, bytes));
  }

  /** Events go first, so that any prefix of the file explains all the samples in it. */
  flush(): void {
    this.flushEvents();
    if (this.encoder.count === 0) return;
    const isKey = this.dictionary === undefined;
    const label = { kind: ChunkKind.samples, isKey, subject: this.encoder.count, block: 0 };
    const raw = this.encoder.take();
    this.file.write(encodeChunk(label, raw, this.dictionary));
    this.dictionary = dictionaryFrom(raw);
    this.sinceKey.bytes += raw.length;
    if (this.isKeyDue) {
      this.encoder.reset();
      this.dictionary = undefined;
      this.sinceKey = { samples: 0, bytes: 0, ended: 0 };
    }
  }

  /** The end record is the last thing in the file, so a file that has one is whole. */
  finish(time: number, reason: string): void {
    this.flush();
    this.addEvent({ type: 'end', time, reason });
    this.flush();
  }

  private flushEvents(): void {
    if (this.events.length === 0) return;
    const label = { kind: ChunkKind.events, isKey: false, subject: 0, block: 0 };
    const raw = Buffer.from(`[${this.events.join(',')}]`);
    this.events = [];
    this.eventCharacters = 0;
    this.file.write(encodeChunk(label, raw));
  }
}
