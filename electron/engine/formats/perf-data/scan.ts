/** The one pass over a perf.data, which indexes its samples and gathers everything else. */
import { architectureOf } from '../../arch/architectures.ts';
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { Cursor } from '../../bytes/cursor.ts';
import { RegisterAbi, Sample } from '../../process/samples/sample.ts';
import { requireHeap } from '../../support/heap.ts';
import { Budget, limitFor, RATIOS } from '../../support/limits.ts';
import { isKernelMode, isUserMode, readTask, RecordType } from '../perf-events/records.ts';
import { Field, isSwitch, isSwitchTracepoint, readAttributes } from './attributes.ts';
import { BEFORE_START, Clock, UNDATED } from './clock.ts';
import type { PerfHeader } from './header.ts';
import { KernelNames } from './kernel-names.ts';
import { processorOf, unknownProcessor } from './processor.ts';
import type { PerfDataRecord } from './record.ts';
import { SampleParser } from './sample-parser.ts';
import { SampleStore } from './sample-store.ts';
import { SwitchLog } from './switch-log.ts';
import { Timeline } from './timeline.ts';

/** The records that perf adds to the kernel's. */
const PerfType = {
  attributes: 64,
  buildId: 67,
  endOfRound: 68,
  idIndex: 69,
  eventUpdate: 78,
  feature: 80,
};
const NAME_UPDATE = 2;
/** The high half of the time that perf gives its totals of --off-cpu, so that they are sorted last. No clock gets there. */
const TOTALS_TIME = 0xffffffff;

export class Scan {
  readonly header: PerfHeader;
  readonly store: SampleStore;
  readonly clock = new Clock();
  readonly timeline = new Timeline();
  readonly kernelNames = new KernelNames();
  /** By event; only those that have samples have one. */
  readonly parsers: SampleParser[] = [];
  readonly switches = new SwitchLog();
  /** Of the first event that samples every context switch. */
  switchParser: SampleParser | undefined;
  guestSamples = 0;
  /** How many buffers perf read the kernel's records from, or 0 if it does not say. */
  buffers = 0;
  readonly decompressed: Budget;
  /** perf closes each batch of records with a mark. */
  private isInBatch = true;
  private wasInjected = false;
  private readonly taught = new Set<number>();
  private readonly sample = new Sample();
  private readonly name: string;
  private readonly samples: Budget;
  private readonly history: Budget;
  private knownArch: Architecture | undefined;

  /** `size` is that of all the recording's files. */
  constructor(header: PerfHeader, name: string, size: number) {
    this.header = header;
    this.store = new SampleStore(name);
    this.name = name;
    this.samples = new Budget(limitFor(RATIOS.samples, size), name);
    this.history = new Budget(limitFor(RATIOS.history, size), name);
    this.decompressed = new Budget(limitFor(RATIOS.perfRecords, size), name);
  }

  /** Undefined if nothing so far tells. */
  get arch(): Architecture | undefined {
    return (this.knownArch ??= processorOf(this.header, this.timeline, this.name));
  }

  /** For a pipe, which states no length. `perf inject` drops the marks, and an old perf wrote few. */
  get mayBeCut(): boolean {
    return this.isInBatch && !this.wasInjected && this.header.machine !== undefined;
  }

  visit(record: PerfDataRecord): void {
    if (record.type === RecordType.sample) this.addSample(record);
    else if (record.type !== RecordType.deferredChain)
      this.addOther(record.type, record.misc, record.cursor());
    else {
      this.history.spend(record.end - record.start);
      this.store.deferred.add(record);
    }
  }

  /** For the samples that the store has taken by itself. */
  visitRun(count: number, earliest: number, latest: number): void {
    this.samples.spend(count);
    this.isInBatch = true;
    this.clock.cover(earliest, latest);
  }

  private addOther(type: number, misc: number, body: Cursor): void {
    const { header } = this;
    this.history.spend(8 + body.remaining);
    requireHeap(this.name, 1 + (body.remaining >> 6));
    if (type < PerfType.attributes) this.addOfKernel(type, misc, body);
    else if (type === PerfType.endOfRound) this.isInBatch = false;
    else if (type === PerfType.idIndex) this.countBuffers(body);
    else if (type === PerfType.attributes) {
      header.events.add(readAttributes(body), body);
      this.store.forget();
      this.taught.clear();
    } else if (type === PerfType.feature) header.addFeature(body.size64(), body);
    else if (type === PerfType.buildId) {
      header.addBuildId(misc, body);
      this.wasInjected = true;
    } else if (type === PerfType.eventUpdate && body.size64() === NAME_UPDATE) {
      header.events.rename(body.size64(), body.string());
    }
  }

  /** Each entry is an event's id, its buffer, its CPU and its thread. */
  private countBuffers(body: Cursor): void {
    for (let left = body.size64(); left > 0; left--, body.skip(20))
      this.buffers = Math.max(this.buffers, (body.skip(8).u32() | 0) + 1);
  }

  private addOfKernel(type: number, misc: number, body: Cursor): void {
    const fromEnd = this.header.events.timeFromEnd(body);
    const time = this.timeOf(body, fromEnd);
    this.timeline.add(type, misc, body, time);
    if (fromEnd === undefined || time === BEFORE_START) return;
    body.position = 0;
    if (type === RecordType.fork || type === RecordType.exit) {
      this.switches.addTask(type === RecordType.fork, time, readTask(body));
    } else if (type === RecordType.switch || type === RecordType.switchOnCpu) {
      const threadAt = body.remaining - fromEnd - 8;
      if (threadAt >= 0) this.switches.addRecord(misc, time, body.skip(threadAt).u32(), body.u32());
    }
  }

  private timeOf(body: Cursor, fromEnd: number | undefined): number {
    if (fromEnd === undefined) return this.clock.next();
    const time = this.clock.note(body.skip(body.remaining - fromEnd).u32(), body.u32());
    body.position = 0;
    return time;
  }

  private addSample(record: PerfDataRecord): void {
    const { header, sample, isInBatch } = this;
    const { misc } = record;
    this.samples.spend(1);
    this.isInBatch = true;
    if (!isUserMode(misc) && !isKernelMode(misc)) {
      this.guestSamples++;
      return;
    }
    const event = header.events.ofSample(record);
    const parser = (this.parsers[event] ??= this.parserOf(event));
    const stackAt = parser.measure(record);
    const room = parser.hasStack ? record.sizeAt(stackAt - 8) : 0;
    const copied =
      room === 0 ? 0 : Math.min(room, parser.event.stackBytes, record.sizeAt(stackAt + room));
    const stackLength = parser.abi === RegisterAbi.none ? 0 : copied & ~7;
    const time = this.timeOfSample(record, parser);
    // The totals follow the last batch.
    if (time === UNDATED) this.isInBatch = isInBatch;
    if (parser === this.switchParser) this.addSwitch(record, parser, time);
    parser.readFrames(record, sample);
    if (sample.kernelDepth > 0) this.kernelNames.add(sample);
    this.store.add(record, stackAt + stackLength - record.start, event, time);
    if (parser !== this.switchParser) this.teach(record, parser, event);
  }

  /** Native code takes the later samples that have this one's id. */
  private teach(record: PerfDataRecord, parser: SampleParser, event: number): void {
    const [{ idAt }, { baseHigh }] = [this.header.events, this.clock];
    const id = idAt < 0 ? 0 : record.sizeAt(record.start + idAt);
    if (baseHigh === undefined || this.taught.has(id)) return;
    this.taught.add(id);
    const layout = parser.usualLayout(event);
    if (layout) this.store.learn(idAt, id, baseHigh, layout);
  }

  private parserOf(index: number): SampleParser {
    const event = this.header.events.all[index];
    const arch = event.registerBits.length > 0 ? this.arch : architectureOf('x86-64');
    if (arch === undefined) throw unknownProcessor(this.name);
    const parser = new SampleParser(event, arch, this.store.deferred);
    const takesEach = event.frequency === 0 && event.period === 1;
    if (isSwitch(event) && takesEach && event.fields & Field.time) this.switchParser ??= parser;
    return parser;
  }

  private timeOfSample({ view, start }: PerfDataRecord, parser: SampleParser): number {
    if (!(parser.event.fields & Field.time)) return this.clock.next();
    const at = start + parser.timeAt;
    const [low, high] = [view.getUint32(at, true), view.getUint32(at + 4, true)];
    return high === TOTALS_TIME ? UNDATED : this.clock.note(low, high);
  }

  private addSwitch(record: PerfDataRecord, parser: SampleParser, time: number): void {
    const { sample, switches, store } = this;
    parser.readThread(record, sample);
    switches.addSample(store.count, time, sample.pid, sample.tid);
    const raw = isSwitchTracepoint(parser.event) ? parser.raw(record) : undefined;
    if (raw) switches.addTracepoint(store.count, time, sample.pid, sample.tid, raw);
  }
}
