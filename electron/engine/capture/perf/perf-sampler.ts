import { errorCode, UserError } from '../../support/errors.ts';
import { addon, type EventOptions, type NativeSampler } from '../../support/native.ts';
import { descendantsOf, onlineCpus, threadsOf } from '../record/proc.ts';
import { explainSamplerError } from './access.ts';
import { fields, readTask, RecordType, splitRecords, type PerfRecord } from './records.ts';

/** A process that never stops making threads must not keep us attaching for ever. */
const MOST_ATTACH_ROUNDS = 5;

/** Drives the native sampler, and yields its records once each and in order of time. */
export class PerfSampler {
  /** When the recording began, on CLOCK_MONOTONIC. */
  readonly epoch = process.hrtime.bigint();
  private readonly native: NativeSampler;
  private waiting: PerfRecord[] = [];
  /** For each thread, by CPU, the event whose records count. */
  private readonly chosenEvents = new Map<number, number[]>();

  constructor(options: EventOptions) {
    try {
      this.native = new (addon().Sampler)(options, onlineCpus());
    } catch (error) {
      throw explainSamplerError(error, process.pid);
    }
  }

  /** Nanoseconds since the recording began, on the clock of the records. */
  now(): number {
    return Number(process.hrtime.bigint() - this.epoch);
  }

  /** False if the thread has gone. */
  private attachThread(pid: number, tid: number, atExec: boolean): boolean {
    try {
      this.native.attach(tid, atExec);
      return true;
    } catch (error) {
      if (errorCode(error) === 'ESRCH') return false;
      throw explainSamplerError(error, pid);
    }
  }

  attachAtExec(pid: number): void {
    this.attachThread(pid, pid, true);
  }

  /** Attaches to a process and its descendants, and returns those that are now sampled. */
  attachTree(root: number, onRefusal: (message: string) => void): number[] {
    const sampled = new Set<number>();
    const refused = new Set<number>();
    const tried = new Set<number>();
    // A thread that we have not reached yet may make another, which then inherits nothing.
    for (let round = 0, before = -1; round < MOST_ATTACH_ROUNDS && before < tried.size; round++) {
      before = tried.size;
      for (const pid of [root, ...descendantsOf(root)].filter((id) => !refused.has(id))) {
        try {
          for (const tid of threadsOf(pid).filter((id) => !tried.has(id))) {
            tried.add(tid);
            if (this.attachThread(pid, tid, false)) sampled.add(pid);
          }
        } catch (error) {
          if (pid === root || !(error instanceof UserError)) throw error;
          refused.add(pid);
          onRefusal(`A child process is left out. ${error.message}`);
        }
      }
    }
    return [...sampled];
  }

  /** The records so far. Unless this is the last call, the newest wait for the other CPUs'. */
  take(isLast: boolean): PerfRecord[] {
    const horizon = isLast ? Infinity : this.now();
    const records = this.waiting;
    splitRecords(this.native.take(), this.epoch, records);
    records.sort((a, b) => a.time - b.time);
    this.waiting = records.filter((record) => record.time > horizon);
    return records.filter((record) => record.time <= horizon && this.isFirstCopy(record));
  }

  /** A thread born while we attach both inherits an event and gets its own, so reports twice. */
  private isFirstCopy(record: PerfRecord): boolean {
    const { type, tid, cpu, eventId } = record;
    if (type === RecordType.lost) return true;
    if (type === RecordType.exit || type === RecordType.fork) {
      this.chosenEvents.delete(readTask(fields(record)).tid);
      if (type === RecordType.exit) return true;
    }
    let chosen = this.chosenEvents.get(tid);
    if (chosen === undefined) this.chosenEvents.set(tid, (chosen = []));
    return (chosen[cpu] ??= eventId) === eventId;
  }

  /** Stops sampling, and returns the kernel's count of lost records. */
  disable(): number {
    return this.native.disable();
  }

  get ringBytes(): number {
    return this.native.ringBytes();
  }

  close(): void {
    this.native.close();
  }
}
