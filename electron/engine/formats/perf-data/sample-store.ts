/** Where each sample of a perf.data lies, so that it can be read when it is wanted. */
import { closeSync, readSync } from 'node:fs';
import type { FileSource } from '../../bytes/byte-source.ts';
import { Sample, type SampleStream } from '../../process/samples/sample.ts';
import { Column, sortedOrder, unboxed } from '../../support/columns.ts';
import { UserError } from '../../support/errors.ts';
import { UNDATED, type Clock } from './clock.ts';
import { PerfDataRecord } from './record.ts';
import type { SampleParser } from './sample-parser.ts';
import { Spill } from './spill.ts';

/** Samples are read ahead in batches that fit a processor's cache. */
const BATCH_BYTES = 256 << 10;
const BATCH_SAMPLES = 1024;
/** To copy this much that is not wanted costs about as much as another read. */
const LARGEST_GAP = 16 << 10;

function offsetIn(place: number): number {
  return place < 0 ? -1 - place : place;
}

export class SampleStore {
  private readonly file: FileSource;
  /** Those in the spill are negative, and count from -1. */
  private readonly offsets = new Column(Float64Array);
  /** In the low half, the length; in the high half, the record's `misc`. */
  private readonly miscAndLengths = new Column(Int32Array);
  private readonly events = new Column(Int32Array);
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
  add(record: PerfDataRecord, length: number, event: number, time: number): void {
    const { bytes, start } = record;
    const spill = record.wasCompressed ? (this.spill ??= new Spill()) : undefined;
    this.offsets.push(
      spill ? -1 - spill.add(bytes.subarray(start, start + length)) : record.origin + start,
    );
    this.miscAndLengths.push((record.misc << 16) | length);
    this.events.push(event);
    this.times.push(time);
  }

  /** perf writes each CPU's records in turn, so the file is not in order of time. */
  finish(): void {
    this.spill?.flush();
    this.order = sortedOrder(this.times.view());
  }

  /** How many samples had been added before the one with this number. */
  storedAt(index: number): number {
    return this.order[index];
  }

  isUndated(index: number): boolean {
    return this.times.values[this.order[index]] === UNDATED;
  }

  /** `parsers` and `eventNumbers` go by the index of the event in the file. */
  stream(parsers: SampleParser[], eventNumbers: number[], clock: Clock): SampleStream {
    const record = new PerfDataRecord(new Uint8Array(BATCH_BYTES), this.file.name);
    const starts = new Int32Array(BATCH_SAMPLES);
    const sample = new Sample();
    sample.stack = record.view;
    let first = 0;
    let count = 0;
    return {
      at: (index) => {
        if (index < first || index >= first + count) {
          count = 0;
          count = this.readBatch((first = index), record.bytes, starts);
        }
        const stored = this.order[index];
        const miscAndLength = this.miscAndLengths.values[stored];
        const event = this.events.values[stored];
        record.misc = miscAndLength >>> 16;
        record.start = starts[index - first];
        record.end = record.start + (miscAndLength & 0xffff);
        record.origin = unboxed(offsetIn(this.offsets.values[stored]) - record.start);
        sample.stackOffset = parsers[event].read(record, sample);
        sample.stackLength = record.end - sample.stackOffset;
        sample.index = index;
        sample.event = eventNumbers[event];
        sample.time = clock.sinceStart(this.times.values[stored]);
        return sample;
      },
    };
  }

  /** Reads samples from `first` on, with one call for each run of neighbours. Returns how many. */
  private readBatch(first: number, into: Uint8Array, starts: Int32Array): number {
    const { order } = this;
    const places = this.offsets.values;
    const miscAndLengths = this.miscAndLengths.values;
    const most = Math.min(starts.length, this.count - first);
    let run = places[order[first]];
    let runStart = 0;
    let used = 0;
    let count = 0;
    for (; count < most; count++) {
      const stored = order[first + count];
      const place = places[stored];
      const gap = offsetIn(place) - offsetIn(run) - (used - runStart);
      const isNear = place < 0 === run < 0 && gap >= 0 && gap <= LARGEST_GAP;
      const start = isNear ? used + gap : used;
      const end = start + (miscAndLengths[stored] & 0xffff);
      if (end > into.length) break;
      if (!isNear) {
        this.read(run, into, runStart, used);
        run = place;
        runStart = used;
      }
      starts[count] = start;
      used = end;
    }
    this.read(run, into, runStart, used);
    return count;
  }

  private read(place: number, into: Uint8Array, start: number, end: number): void {
    const { fd } = (place < 0 && this.spill) || this.file;
    if (readSync(fd, into, start, end - start, offsetIn(place)) < end - start) {
      throw new UserError(`${this.file.name} shrank while it was open.`, 'Open it again.');
    }
  }

  close(): void {
    if (this.spill) closeSync(this.spill.fd);
  }
}
