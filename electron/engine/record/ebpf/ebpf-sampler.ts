import { setImmediate } from 'node:timers/promises';
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { biasOf, placeMapping } from '../../elf/placement.ts';
import {
  fields,
  readName,
  readTask,
  RecordType,
  splitRecords,
  type PerfRecord,
} from '../../formats/perf-events/records.ts';
import { VDSO, withoutDeletedMark, type ReportedMapping } from '../../linux/mapped-paths.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import { encodeProgram, type ReadProgram } from '../../process/runtime/read-program.ts';
import { copyEndOf, ebpfStopOf } from '../../process/samples/ebpf-stops.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { sentObjects } from '../sampling/program-output.ts';
import type { Elevated } from '../sampling/elevation.ts';
import { Sampler } from '../sampling/sampler.ts';
import { StackToucher } from '../sampling/stack-toucher.ts';
import type { Target } from '../sampling/target.ts';
import { LONGEST_PREPARATION_MS, type Foresight } from './foresight.ts';
import { KernelProcesses } from './kernel-processes.ts';
import { KernelTables } from './kernel-tables.ts';
import { Loader, type EbpfOptions } from './loader.ts';
import { Answer, Request, u64s } from './protocol.ts';
import { asRecord, programOutputOf, SampleReader, wantedBy } from './sample-reader.ts';
import { StackPages } from './stack-pages.ts';

const TABLES_MS = 15;
const AWAITED_TABLES_MS = 60;
const CATCHING_UP_MS = 40;
const MOST_ARRIVED = 1 << 16;
/** The loader says how far it has got every 40 ms. */
const USUAL_LAG_NS = 50e6;

/** Samples with our BPF program, and keeps it supplied with tables and mappings. */
export class EbpfSampler extends Sampler {
  private readonly options: EbpfOptions;
  private readonly writer: CaptureWriter;
  private readonly loader: Loader;
  private readonly processes: KernelProcesses;
  private readonly tables: KernelTables;
  private readonly foresight: Foresight | undefined;
  private readonly reader: SampleReader;
  private readonly toucher: StackToucher;
  private readonly pages = new StackPages();
  private arrived: PerfRecord[] = [];
  private caughtUpTo = 0;
  private hasUrgentRecords = false;

  constructor(
    options: EbpfOptions,
    arch: Architecture,
    writer: CaptureWriter,
    foresight?: Foresight,
    granted?: Elevated,
  ) {
    super();
    this.loader = new Loader((kind, body) => this.receive(kind, body), granted);
    this.processes = new KernelProcesses(this.loader);
    this.options = options;
    this.writer = writer;
    this.tables = new KernelTables(this.loader, writer, options.budgetBytes, foresight);
    this.foresight = foresight;
    this.toucher = new StackToucher(arch, options.stackBytes);
    this.reader = new SampleReader(arch, options, writer);
  }

  private receive(kind: number, body: Buffer): void {
    if (kind === Answer.stackPage) this.pages.add(body);
    if (kind === Answer.sample) {
      const record = asRecord(body, this.kernelEpoch, this.pages);
      this.arrived.push(record);
      for (const each of sentObjects(programOutputOf(record))) this.onObject?.(each, record.pid);
      this.tables.want(...wantedBy(record));
    }
    if (kind === Answer.perfRecords) {
      splitRecords(new Uint8Array(body).buffer, this.kernelEpoch, this.arrived);
      this.hasUrgentRecords = true;
    }
    if (this.arrived.length > MOST_ARRIVED) this.loader.listen(false);
    if (kind !== Answer.caughtUp) return;
    this.caughtUpTo = Number(body.readBigUInt64LE() - this.epoch);
    this.lostSamples = Number(body.readBigUInt64LE(8));
    if (this.hasUrgentRecords) this.endPause?.();
  }

  override open(): Promise<void> {
    return this.loader.start(this.options);
  }

  /** Loads the tables that the first samples will need. */
  override async prepare(target: Target, isHeld: boolean, stop: AbortSignal): Promise<void> {
    const plan = this.foresight?.plan;
    if (isHeld) this.processes.expect(target.pid, plan ? [{ plan, origin: 0n }] : []);
    const end = performance.now() + LONGEST_PREPARATION_MS;
    while (this.tables.work(AWAITED_TABLES_MS, isHeld ? 'ready' : 'small')) {
      await setImmediate();
      if (stop.aborted || performance.now() > end) break;
    }
    this.processes.flush();
  }

  protected attachThread(pid: number, tid: number, atExec: boolean): Promise<boolean> {
    return this.loader.attach(pid, tid, atExec);
  }

  override noteMapping(mapping: ReportedMapping, elf: ElfFile | undefined): void {
    const { pid, start, end, path } = mapping;
    const range = { start: Number(start), end: Number(end) };
    const placed =
      elf && placeMapping(elf, { start, end, offset: path === VDSO ? 0n : mapping.offset });
    if (elf === undefined || placed === undefined) {
      return this.processes.map(pid, { ...range, bias: 0n, origin: 0n, binary: 0 }, undefined);
    }
    const { id: binary, plan } = this.tables.know(elf, withoutDeletedMark(path));
    const bias = biasOf(placed);
    const origin = BigInt.asUintN(64, bias + elf.base);
    const hasLabels = plan.go !== undefined || plan.native !== undefined;
    this.processes.map(
      pid,
      { ...range, bias, origin, binary },
      hasLabels ? { plan, origin } : undefined,
    );
  }

  override noteRecord(record: PerfRecord): void {
    const { type } = record;
    if (type === RecordType.comm) {
      const { pid, exec } = readName(fields(record), record.misc);
      if (exec) this.processes.exec(pid);
    } else if (type === RecordType.fork || type === RecordType.exit) {
      const { pid, tid, parentPid } = readTask(fields(record));
      if (pid === tid && type === RecordType.fork) this.processes.fork(pid, parentPid);
      if (pid === tid && type === RecordType.exit) this.processes.loseLeader(pid);
    }
  }

  override setReadProgram(pid: number, program: ReadProgram): void {
    this.loader.send(Request.putReadProgram, u64s(pid), encodeProgram(program));
  }

  override applyNotes(): void {
    this.processes.flush();
  }

  readSample(record: PerfRecord, sample: Sample): void {
    // Every sample that is taken before the kernel hears of a mapping has to carry a copy.
    this.processes.flushChanges();
    this.reader.read(record, sample);
    const endsAtHoles = copyEndOf(sample.ebpfStop) === 'fixed-size';
    if (endsAtHoles && ebpfStopOf(sample.ebpfStop).code === 'no-rule') this.toucher.examine(sample);
  }

  protected collect(into: PerfRecord[]): number {
    // A thread born between the opening of an event and its getting the program has perf's samples.
    for (const record of this.arrived) if (record.type !== RecordType.sample) into.push(record);
    [this.arrived, this.hasUrgentRecords] = [[], false];
    this.loader.listen(true);
    return this.caughtUpTo;
  }

  /** Ends early for a new mapping, or with tables to make: the kernel is waiting for those. */
  override async pause(milliseconds: number): Promise<void> {
    const hasMore = this.tables.work(this.tables.isAwaited ? AWAITED_TABLES_MS : TABLES_MS);
    await super.pause(hasMore || this.hasUrgentRecords ? 1 : milliseconds);
    // The pipe holds only a few large copies, and news of a mapping may be queued behind many.
    const end = performance.now() + CATCHING_UP_MS;
    while (this.now() - this.caughtUpTo > USUAL_LAG_NS && performance.now() < end)
      await super.pause(1);
    if (this.loader.failure) throw this.loader.failure;
  }

  async disable(): Promise<number> {
    const { lost, ...totals } = await this.loader.stop();
    this.writer.addEvent({ type: 'ebpf-totals', budgetBytes: this.options.budgetBytes, ...totals });
    return lost;
  }

  close(): void {
    this.loader.close();
    this.tables.close();
  }
}
