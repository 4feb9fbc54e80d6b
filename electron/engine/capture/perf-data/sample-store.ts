/** Where each sample of a perf.data lies, so that it can be read when it is wanted. */
import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { FileSource } from '../../binary/byte-source.ts';
import { Cursor } from '../../binary/cursor.ts';
import { Column, sortedOrder } from '../../support/columns.ts';
import { errorText, UserError } from '../../support/errors.ts';
import type { SampleStream } from '../file/sample-stream.ts';
import { Sample } from '../sample.ts';
import type { SampleParser } from './sample-parser.ts';

const LARGEST_RECORD = 64 << 10;
const SPILL_BUFFER_BYTES = 1 << 20;

/** A zstd stream can be read only from its start, so its samples wait in a file without a name. */
class Spill {
  readonly fd: number;
  private size = 0;
  private readonly buffer = new Uint8Array(SPILL_BUFFER_BYTES);
  private buffered = 0;

  constructor() {
    this.fd = this.reporting(() => {
      const folder = mkdtempSync(join(tmpdir(), 'unspool-'));
      try {
        return openSync(join(folder, 'samples'), 'wx+', 0o600);
      } finally {
        rmSync(folder, { recursive: true });
      }
    });
  }

  private reporting<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw new UserError(
        `Cannot decompress the samples into ${tmpdir()}: ${errorText(error)}.`,
        'Set TMPDIR to a folder with room.',
      );
    }
  }

  /** Returns their offset. */
  add(bytes: Uint8Array): number {
    if (this.buffered + bytes.length > SPILL_BUFFER_BYTES) this.flush();
    this.buffer.set(bytes, this.buffered);
    this.buffered += bytes.length;
    return (this.size += bytes.length) - bytes.length;
  }

  flush(): void {
    this.reporting(() => writeFileSync(this.fd, this.buffer.subarray(0, this.buffered)));
    this.buffered = 0;
  }
}

export class SampleStore {
  private readonly file: FileSource;
  /** Those in the spill are negative, and count from -1. */
  private readonly offsets = new Column(Float64Array);
  /** In the low half, the length; in the high half, the record's `misc`. */
  private readonly shapes = new Column(Uint32Array);
  private readonly events = new Column(Uint32Array);
  private readonly times = new Column(Float64Array);
  private order: Uint32Array = new Uint32Array(0);
  private spill: Spill | undefined;

  constructor(file: FileSource) {
    this.file = file;
  }

  get count(): number {
    return this.times.length;
  }

  /** Keeps the first `length` bytes of a body: most of the room for a stack is never filled. */
  add(
    body: Cursor,
    length: number,
    wasCompressed: boolean,
    { misc, event, time }: { misc: number; event: number; time: number },
  ): void {
    body.position = 0;
    const spill = wasCompressed ? (this.spill ??= new Spill()) : undefined;
    this.offsets.push(spill ? -1 - spill.add(body.take(length)) : body.offset);
    this.shapes.push(misc * 0x10000 + length);
    this.events.push(event);
    this.times.push(time);
  }

  /** perf writes each CPU's records in turn, so the file is not in order of time. */
  finish(sinceStart: (time: number) => number): void {
    this.spill?.flush();
    const times = this.times.view();
    this.order = sortedOrder(times);
    for (let index = 0; index < times.length; index++) times[index] = sinceStart(times[index]);
  }

  /** `parsers` and `eventNumbers` go by the index of the event in the file. */
  stream(parsers: SampleParser[], eventNumbers: number[]): SampleStream {
    const bytes = new Uint8Array(LARGEST_RECORD);
    const sample = new Sample();
    sample.stack = new DataView(bytes.buffer);
    return {
      at: (index) => {
        const stored = this.order[index];
        const [shape, event] = [this.shapes.values[stored], this.events.values[stored]];
        const body = this.read(this.offsets.values[stored], shape & 0xffff, bytes);
        parsers[event].read(body, shape >>> 16, sample);
        sample.index = index;
        sample.event = eventNumbers[event];
        sample.time = this.times.values[stored];
        sample.stackOffset = body.position;
        sample.stackLength = body.remaining;
        return sample;
      },
    };
  }

  private read(place: number, length: number, into: Uint8Array): Cursor {
    const { fd } = (place < 0 && this.spill) || this.file;
    const offset = place < 0 ? -1 - place : place;
    if (readSync(fd, into, 0, length, offset) < length) {
      throw new UserError(`${this.file.name} shrank while it was open.`, 'Open it again.');
    }
    return new Cursor(into, this.file.name, offset, 0, length);
  }

  close(): void {
    if (this.spill) closeSync(this.spill.fd);
  }
}
