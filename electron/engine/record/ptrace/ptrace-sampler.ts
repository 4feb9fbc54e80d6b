import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { RecordType, type PerfRecord } from '../../formats/perf-events/records.ts';
import { encodeProgram, type ReadProgram } from '../../process/runtime/read-program.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { UserError } from '../../support/errors.ts';
import { rebuildRemedy } from '../../support/installation.ts';
import { hostArchitecture } from '../perf/access.ts';
import { sentObjects } from '../sampling/program-output.ts';
import { Sampler } from '../sampling/sampler.ts';
import { filterRefusal, lackOfTotals, readRefusal, tracerRefusal } from './access.ts';
import { programOutputOf, readLook, readLookStack, type Look } from './look.ts';
import { WatcherLink } from './protocol.ts';

export interface WatchOptions {
  frequency: number;
  /** Without it, whole stacks are copied. */
  stackBytes?: number;
  /** `cpu` gives samples, and the rest give looks. With `waits`, another sampler has the running threads. */
  task: 'cpu' | 'wall' | 'waits' | 'snapshot';
  /** To a watcher that is already running. */
  socket?: Socket;
  epoch?: bigint;
  note: (text: string) => void;
}

const MOST_NOTES = 5;
const { EACCES, EPERM } = constants.errno;

/** Samples through native/watcher. */
export class PtraceSampler extends Sampler {
  override readonly missesBriefTasks = true;
  protected readonly arch = hostArchitecture();
  protected readonly link: WatcherLink;
  private readonly options: WatchOptions;
  private readonly checked = new Set<number>();
  private readonly refused = new Set<number>();

  constructor(options: WatchOptions) {
    super(options.epoch);
    const { frequency, stackBytes = 0, task, socket } = (this.options = options);
    const obstacle = lackOfTotals() ?? (this.mustPause ? filterRefusal() : undefined);
    if (obstacle) throw obstacle;
    this.link = new WatcherLink(this.epoch, socket);
    // A new mapping may be a runtime's.
    this.link.onMapping = () => this.endPause?.();
    const flags = [task !== 'waits', task !== 'cpu', this.mustPause, task === 'snapshot'];
    this.link.send('configure', Math.round(1e9 / frequency), stackBytes, flags);
  }

  private get mustPause(): boolean {
    return this.options.task === 'cpu' || this.options.task === 'wall';
  }

  /** No record from before this time is still to come. */
  get horizon(): number {
    return this.link.horizon;
  }

  protected mayWake?(tid: number): boolean;

  protected attachThread(pid: number, tid: number, atExec: boolean): boolean {
    if (!this.checked.has(pid) && this.options.task !== 'waits') {
      const refusal = readRefusal(pid) ?? (this.mustPause ? tracerRefusal(pid) : undefined);
      if (refusal) throw refusal;
      this.checked.add(pid);
    }
    this.link.send('attach', pid, tid, [atExec, this.mayWake?.(tid) ?? false]);
    return true;
  }

  override async attachAtExec(pid: number): Promise<void> {
    await super.attachAtExec(pid);
    await this.begin();
  }

  override async attachTree(root: number, onRefusal: (message: string) => void): Promise<number[]> {
    const pids = await super.attachTree(root, onRefusal);
    await this.begin();
    return pids;
  }

  /** Waits for its first look, so that it knows a process as that was before anything changes. */
  protected async begin(): Promise<void> {
    this.link.send('start');
    await Promise.race([this.link.answered, this.link.ended]);
    this.requireLink();
  }

  private requireLink(): void {
    if (this.link.state !== 'broken') return;
    throw new UserError(
      'The process that watches the threads, unspool-watcher, has ended.',
      `If nobody killed it, it is damaged. ${rebuildRemedy()}`,
    );
  }

  protected collect(into: PerfRecord[]): number {
    this.requireLink();
    this.lostSamples = this.link.lost;
    for (const record of this.link.take()) {
      if (record.type === RecordType.look)
        for (const each of sentObjects(programOutputOf(record, this.arch)))
          this.onObject?.(each, record.pid);
      const kept =
        record.type === RecordType.look ? this.interpret(record, this.lookOf(record)) : record;
      if (kept) into.push(kept);
    }
    return this.link.horizon;
  }

  override setReadProgram(pid: number, program: ReadProgram): void {
    if (this.link.state !== 'open') return;
    const bytes = encodeProgram(program);
    for (let at = 0; at < bytes.length; at += 8)
      this.link.send('instruction', 0, bytes.readBigInt64LE(at));
    this.link.send('program', pid);
  }

  lookOf(record: PerfRecord): Look {
    return readLook(record, this.epoch);
  }

  protected interpret(record: PerfRecord, look: Look): PerfRecord | undefined {
    if (look.error === EACCES || look.error === EPERM) this.noteRefusal(record);
    if (this.options.task !== 'cpu') return record;
    return look.hasStack ? { ...record, type: RecordType.sample } : undefined;
  }

  private noteRefusal({ pid, tid }: PerfRecord): void {
    if (this.refused.has(pid) || this.refused.size >= MOST_NOTES) return;
    // A thread that is exiting refuses too, and then there is nothing to say.
    const refusal = readRefusal(pid) ?? tracerRefusal(tid) ?? filterRefusal();
    if (refusal === undefined) return;
    this.refused.add(pid);
    this.options.note(`Some stacks of process ${pid} are missing. ${refusal.message}`);
  }

  readSample(record: PerfRecord, sample: Sample): void {
    readLookStack(record, this.arch, sample);
  }

  override cpuTimes(): number[] {
    return [this.link.cpuTime];
  }

  async disable(): Promise<number> {
    if (this.link.state === 'open') this.link.send('stop');
    await this.link.ended;
    return this.link.lost;
  }

  close(): void {
    this.link.close();
  }
}
