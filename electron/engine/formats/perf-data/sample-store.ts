/** Where each sample of a perf.data lies, so that it can be read when it is wanted. native/bulk/perf_index.h holds that. */
import { closeSync } from 'node:fs';
import type { FileSource } from '../../bytes/byte-source.ts';
import { Sample, type SampleStream } from '../../process/samples/sample.ts';
import { unboxed } from '../../support/columns.ts';
import { UserError } from '../../support/errors.ts';
import { bulk, type Handle } from '../../support/native.ts';
import { UNDATED, type Clock } from './clock.ts';
import { DeferredChains } from './deferred-chains.ts';
import { LARGEST_RECORD, PerfDataRecord } from './record.ts';
import type { SampleParser } from './sample-parser.ts';
import { Spill } from './spill.ts';

/** Of the usual samples since the last other record. */
export type RunVisitor = (count: number, earliest: number, latest: number) => void;
/** The record has been copied. Returns how far off the next one is, or 0 if this one is cut short. */
type OtherVisitor = (position: number, length: number) => number;

interface Native {
  newPerfIndex(): Handle;
  enterPerfFile(index: Handle, fd: number, end: number): void;
  learnPerfEvent(index: Handle, idAt: number, id: number, baseHigh: number, layout: object): void;
  forgetPerfEvents(index: Handle): void;
  scanPerfRecords(
    index: Handle,
    position: number,
    limit: number,
    into: Uint8Array,
    visit: OtherVisitor,
    visitRun: RunVisitor,
  ): number;
  addPerfSample(index: Handle, ...fields: number[]): void;
  finishPerfIndex(index: Handle): BigUint64Array;
  describePerfSample(index: Handle, sample: number, fields: Float64Array): void;
  newPerfStream(index: Handle, eventNumbers: Int32Array, earliest: number): Handle;
  copyPerfSample(stream: Handle, sample: number, into: Uint8Array): boolean;
}

const Stored = { time: 0, offset: 1, number: 2, event: 3, length: 4, misc: 5 };

export class SampleStore {
  count = 0;
  private readonly native = bulk<Native>();
  private readonly name: string;
  private readonly index = this.native.newPerfIndex();
  readonly deferred = new DeferredChains(this.index);
  private readonly fields = new Float64Array(Object.keys(Stored).length);
  private spill: Spill | undefined;
  private fd = -1;

  constructor(name: string) {
    this.name = name;
  }

  /** What follows is of this file, whose records stop at `end`. It must stay open. */
  enter(file: FileSource, end: number): void {
    this.fd = file.fd;
    this.native.enterPerfFile(this.index, file.fd, Math.min(end, file.size));
  }

  /** From now on, `scan` itself keeps the samples that have this id at `idAt`; or all, if that is negative. */
  learn(idAt: number, id: number, baseHigh: number, layout: object): void {
    this.native.learnPerfEvent(this.index, idAt, id, baseHigh, layout);
  }

  forget(): void {
    this.native.forgetPerfEvents(this.index);
  }

  /** Returns where it stopped, which is before `limit` only at a record that is cut short. */
  scan(
    position: number,
    limit: number,
    into: Uint8Array,
    visit: OtherVisitor,
    visitRun: RunVisitor,
  ): number {
    return this.native.scanPerfRecords(
      this.index,
      position,
      limit,
      into,
      visit,
      (count, from, to) => {
        this.count += count;
        visitRun(count, from, to);
      },
    );
  }

  /** Keeps the first `length` bytes of a body: most of the room for a stack is never filled. */
  add(record: PerfDataRecord, length: number, event: number, time: number): void {
    const { bytes, start } = record;
    const spill = record.wasCompressed ? (this.spill ??= new Spill()) : undefined;
    const place = spill?.add(bytes.subarray(start, start + length)) ?? record.origin + start;
    const fd = spill?.fd ?? this.fd;
    this.native.addPerfSample(this.index, fd, place, length, record.misc, event, time);
    this.count++;
  }

  /**
   * perf writes each CPU's records in turn, so they are now put in order of time. Returns the
   * kernel's addresses in the samples that `scan` kept.
   */
  finish(): BigUint64Array {
    this.spill?.flush();
    this.deferred.finish();
    return this.native.finishPerfIndex(this.index);
  }

  private describe(index: number): Float64Array {
    this.native.describePerfSample(this.index, index, this.fields);
    return this.fields;
  }

  /** How many samples had been added before the one with this number. */
  storedAt(index: number): number {
    return this.describe(index)[Stored.number];
  }

  isUndated(index: number): boolean {
    return this.describe(index)[Stored.time] === UNDATED;
  }

  /** `parsers` and `eventNumbers` go by the index of the event in the file. */
  stream(parsers: SampleParser[], eventNumbers: number[], clock: Clock): SampleStream {
    const { native, name } = this;
    const source = native.newPerfStream(this.index, Int32Array.from(eventNumbers), clock.earliest);
    const record = new PerfDataRecord(new Uint8Array(LARGEST_RECORD), name);
    const sample = new Sample();
    sample.stack = record.view;
    return {
      at: (index) => {
        if (!native.copyPerfSample(source, index, record.bytes))
          throw new UserError(`${name} shrank while it was open.`, 'Open it again.');
        const fields = this.describe(index);
        const event = fields[Stored.event] | 0;
        record.misc = fields[Stored.misc] | 0;
        record.end = fields[Stored.length] | 0;
        record.origin = unboxed(fields[Stored.offset]);
        sample.stackOffset = parsers[event].read(record, sample);
        sample.stackLength = record.end - sample.stackOffset;
        sample.index = index;
        sample.event = eventNumbers[event];
        sample.time = clock.sinceStart(fields[Stored.time]);
        return sample;
      },
      lend: (_, action) => action(source, undefined, this.count),
    };
  }

  close(): void {
    if (this.spill) closeSync(this.spill.fd);
  }
}
