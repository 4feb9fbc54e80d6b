import {
  fields,
  isPreemption,
  isSwitchOut,
  readMapping,
  readName,
  readTask,
  RecordType,
  type PerfRecord,
} from '../../formats/perf-events/records.ts';
import { namesFile } from '../../linux/mapped-paths.ts';
import type { ReadProgram } from '../../process/runtime/read-program.ts';
import type { Language } from '../../unwind/language.ts';
import type { PtraceSampler } from '../ptrace/ptrace-sampler.ts';
import { detached, madeSample } from '../sampling/made-sample.ts';
import type { Sampler } from '../sampling/sampler.ts';
import { KeptStack } from './kept-stack.ts';
import { NewCode } from './new-code.ts';
import type { SwitchSampler } from './switch-sampler.ts';
import { ThreadTime } from './thread-time.ts';
import { NO_STACK, wallEventOf } from './wall-events.ts';

/** Weaves samples of waiting into a sampler's records. */
export class WallClock {
  private readonly sampler: Sampler;
  private readonly watcher: PtraceSampler;
  private readonly switches: SwitchSampler | undefined;
  private readonly period: number;
  private readonly threads = new Map<number, ThreadTime>();
  /** By thread: the stacks that were taken since it last ran. */
  private readonly standing = new Map<number, KeptStack[]>();
  private readonly processes = new Map<number, { threads: number; code: NewCode }>();
  private output: PerfRecord[] = [];
  private time = 0;

  /** The ptrace sampler is its own `watcher`. */
  constructor(
    sampler: Sampler,
    watcher: PtraceSampler,
    switches: SwitchSampler | undefined,
    frequency: number,
  ) {
    [this.sampler, this.watcher, this.switches] = [sampler, watcher, switches];
    this.period = Math.round(1e9 / frequency);
  }

  private get companions(): Sampler[] {
    return [this.switches ?? [], this.watcher === this.sampler ? [] : this.watcher].flat();
  }

  async attachAtExec(pid: number): Promise<void> {
    for (const each of [this.sampler, ...this.companions]) await each.attachAtExec(pid);
  }

  /** The sampler alone speaks of the processes that refuse. */
  async attachTree(root: number, onRefusal: (message: string) => void): Promise<number[]> {
    const pids = await this.sampler.attachTree(root, onRefusal);
    for (const each of this.companions) await each.attachTree(root, () => undefined);
    return pids;
  }

  /** Returns the sampler's count of lost samples. */
  async disable(): Promise<number> {
    const all = [this.sampler, ...this.companions];
    const [lost] = await Promise.all(all.map(async (each) => each.disable()));
    return lost;
  }

  set onObject(listener: Sampler['onObject']) {
    this.sampler.onObject = this.watcher.onObject = listener;
  }

  setReadProgram(pid: number, program: ReadProgram, language?: Language): void {
    for (const each of new Set([this.sampler, this.watcher])) each.setReadProgram?.(pid, program);
    if (language?.needsInstant && this.switches?.isOn)
      this.switches.giveUp(`those would lack ${language.title}'s frames`);
  }

  get idleThreads(): number[] {
    return [...this.threads].flatMap(([tid, { isIdle }]) => (isIdle ? [tid] : []));
  }

  private threadOf({ pid, tid }: PerfRecord): ThreadTime {
    let thread = this.threads.get(tid);
    if (thread !== undefined) return thread;
    const process = this.processes.get(pid) ?? { threads: 0, code: new NewCode() };
    this.processes.set(pid, process);
    process.threads++;
    thread = new ThreadTime(
      pid,
      this.period,
      this.switches?.isOn === true,
      (state, given, period) => {
        const stack =
          given instanceof KeptStack && given.isOutdatedBy(process.code) ? NO_STACK : given;
        const isCpuTime = state === 'running' && stack.read !== null;
        const content = {
          event: wallEventOf(state, stack),
          period,
          isCpuTime,
          readStack: stack.read,
        };
        this.output.push(madeSample({ time: this.time, pid, tid }, content));
      },
    );
    this.threads.set(tid, thread);
    return thread;
  }

  take(isLast: boolean): PerfRecord[] {
    const { sampler, switches } = this;
    const own = sampler.take(isLast, this.watcher.horizon);
    const sources = [sampler, ...this.companions].flatMap((source) =>
      (source === sampler ? own : source.take(isLast, sampler.takenUntil)).map((record) => ({
        source,
        record,
      })),
    );
    for (const { source, record } of sources.sort((a, b) => a.record.time - b.record.time)) {
      if (source === switches) this.addSwitch(record, switches);
      else this.add(record, source);
    }
    for (const thread of this.threads.values()) {
      if (switches?.isOn === false) thread.switches = undefined;
      if (isLast) thread.settle();
      const { onCpu } = thread;
      if (onCpu instanceof KeptStack && onCpu.record.start > 0)
        onCpu.record = detached(onCpu.record);
    }
    return this.output.splice(0);
  }

  private add(record: PerfRecord, source: Sampler): void {
    const { type } = record;
    if (type === RecordType.comm && readName(fields(record), record.misc).exec) {
      // Their stacks are of the old program, so these samples must come before the exec.
      for (const thread of this.threads.values()) if (thread.pid === record.pid) thread.settle();
    }
    this.time = record.time;
    if (type === RecordType.look) return this.addLook(record);
    if (type === RecordType.mmap2 && source === this.sampler) this.noteMapping(record);
    if (type === RecordType.exit) this.end(readTask(fields(record)).tid, source);
    if (type === RecordType.sample || type === RecordType.ebpfSample)
      this.threadOf(record).addCpuSample(new KeptStack('sampler', record, source));
    if (source === this.sampler) this.output.push(record);
  }

  private noteMapping(record: PerfRecord): void {
    const mapping = readMapping(fields(record), record.misc, record.type);
    if (namesFile(mapping.path)) this.processes.get(mapping.pid)?.code.add(mapping, record.time);
  }

  /** A thread has not run until then, so the code of its frames has stayed. */
  private confirmStacks(tid: number, time: number): void {
    for (const stack of this.standing.get(tid) ?? []) stack.heldAt = Math.max(stack.heldAt, time);
  }

  private addLook(record: PerfRecord): void {
    const look = this.watcher.lookOf(record);
    const isPaused = look.kind !== 'blocked';
    const stack = look.hasStack
      ? Object.assign(
          new KeptStack(isPaused ? 'sampler' : 'sleeping', detached(record), this.watcher),
          { isPaused },
        )
      : NO_STACK;
    const [thread, { tid }] = [this.threadOf(record), record];
    if (look.kind === 'blocked') {
      const switched =
        thread.switches && this.standing.get(tid)?.find(({ source }) => source === 'switch');
      this.standing.set(
        tid,
        [switched, stack].filter((each) => each instanceof KeptStack),
      );
    }
    if (look.kind === 'blocked' || look.kind === 'still') this.confirmStacks(tid, look.until);
    thread.addLook(look, stack);
  }

  private addSwitch(record: PerfRecord, switches: SwitchSampler): void {
    if (record.type !== RecordType.sample && record.type !== RecordType.switch) return;
    const thread = this.threadOf(record);
    this.time = record.time;
    if (record.type === RecordType.sample) {
      const stack = new KeptStack('switch', detached(record), switches);
      this.standing.set(record.tid, [stack]);
      thread.switches?.addStack(Object.assign(stack, { isCut: switches.isCut(record) }));
    } else if (isSwitchOut(record)) thread.switches?.switchOut(record.time, isPreemption(record));
    else if (thread.switches) {
      this.confirmStacks(record.tid, record.time);
      this.standing.delete(record.tid);
      thread.switches.switchIn(record.time, thread.queued);
    }
  }

  /** The watcher learns of an end after the sampler, and never of a thread that was very brief. */
  private end(tid: number, source: Sampler): void {
    const thread = this.threads.get(tid);
    if (thread?.isWatched && source !== this.watcher) return;
    thread?.settle();
    this.threads.delete(tid);
    this.standing.delete(tid);
    const process = thread && this.processes.get(thread.pid);
    if (process && --process.threads === 0) this.processes.delete(thread.pid);
  }
}
