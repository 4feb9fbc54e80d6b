/**
 * When each thread left a CPU and when it came back.
 *
 * Follows `PERF_RECORD_SWITCH` in perf_event_open(2), and the kernel's `sched_switch` tracepoint.
 */
import type { Cursor } from '../../bytes/cursor.ts';
import { Column, sortedOrder } from '../../support/columns.ts';
import { isPreemption, isSwitchOut } from '../perf-events/records.ts';

const Moment = { sample: 0, blocks: 1, isPreempted: 2, resumes: 3, isBorn: 4, exits: 5 } as const;
const Tracepoint = { previousAt: 24, stateAt: 32, nextAt: 56, bytes: 64 };
export const NO_SAMPLE = -1;

export interface Wait {
  pid: number;
  tid: number;
  /** The stored sample that was taken as it began. */
  sample: number;
  isPreempted: boolean;
  from: number;
}

/** Each CPU's records come in turn, so they are gathered first and paired afterwards. */
class Moments {
  readonly kinds = new Column(Uint8Array);
  readonly times = new Column(Float64Array);
  readonly pids = new Column(Int32Array);
  readonly tids = new Column(Int32Array);
  readonly samples = new Column(Int32Array);

  add(kind: number, time: number, pid: number, tid: number, sample = NO_SAMPLE): void {
    // Every CPU's idle thread has the id 0, and a thread that has been reaped has -1.
    if ((tid | 0) <= 0) return;
    this.kinds.push(kind);
    this.times.push(time);
    this.pids.push(pid);
    this.tids.push(tid);
    this.samples.push(sample);
  }
}

export class SwitchLog {
  /** It was recorded with --switch-events. */
  hasRecords = false;
  /** Only a recording of whole CPUs has samples of their idle threads. */
  hasIdleThread = false;
  private readonly moments = new Moments();

  addRecord(misc: number, time: number, pid: number, tid: number): void {
    this.hasRecords = true;
    const leaving = isPreemption({ misc }) ? Moment.isPreempted : Moment.blocks;
    this.moments.add(isSwitchOut({ misc }) ? leaving : Moment.resumes, time, pid, tid);
  }

  addTask(isBorn: boolean, time: number, { pid, tid }: { pid: number; tid: number }): void {
    this.moments.add(isBorn ? Moment.isBorn : Moment.exits, time, pid, tid);
  }

  addSample(sample: number, time: number, pid: number, tid: number): void {
    this.moments.add(Moment.sample, time, pid, tid, sample);
  }

  /** What the tracepoint says of both threads. These are marked by `sample`, which records lack. */
  addTracepoint(sample: number, time: number, pid: number, tid: number, raw: Cursor): void {
    if (raw.remaining < Tracepoint.bytes) return;
    const start = raw.position;
    const fieldAt = (offset: number): number => ((raw.position = start + offset), raw.u32());
    // Otherwise it is laid out in another way, or its ids are those of another namespace.
    if (fieldAt(Tracepoint.previousAt) !== tid) return;
    if (tid === 0) this.hasIdleThread = true;
    const leaving = fieldAt(Tracepoint.stateAt) & 0xff ? Moment.blocks : Moment.isPreempted;
    this.moments.add(leaving, time, pid, tid, sample);
    this.moments.add(Moment.resumes, time, 0, fieldAt(Tracepoint.nextAt), sample);
  }

  /**
   * Visits each wait with its end. One that was under way at `start` or `end` is cut off there.
   * Returns how many had their end recorded, and how many are left out as they had not.
   */
  pair(
    start: number,
    end: number,
    visit: (wait: Wait, to: number) => void,
  ): { ended: number; endless: number } {
    const { kinds, times, pids, tids, samples } = this.moments;
    const threads = new Map<number, { sample: number; wait?: Wait; hasExited?: boolean }>();
    const counts = { ended: 0, endless: 0 };
    for (const at of sortedOrder(times.view())) {
      const [kind, time, sample] = [kinds.values[at], times.values[at], samples.values[at]];
      if (this.hasRecords && kind !== Moment.sample && sample !== NO_SAMPLE) continue;
      const [pid, tid] = [pids.values[at], tids.values[at]];
      const thread = threads.get(tid);
      if (kind === Moment.resumes && thread?.wait) {
        visit(thread.wait, time);
        counts.ended++;
      } else if (kind === Moment.resumes && thread === undefined && this.hasRecords) {
        visit({ pid, tid, sample: NO_SAMPLE, isPreempted: false, from: start }, time);
      } else if (thread?.wait && kind !== Moment.isBorn) counts.endless++;

      const isLeaving = kind === Moment.blocks || kind === Moment.isPreempted;
      const hasExited = kind === Moment.exits || (kind !== Moment.isBorn && thread?.hasExited);
      const isPreempted = kind === Moment.isPreempted;
      const wait =
        isLeaving && !hasExited
          ? { pid, tid, sample: thread?.sample ?? NO_SAMPLE, isPreempted, from: time }
          : undefined;
      threads.set(tid, { sample: kind === Moment.sample ? sample : NO_SAMPLE, wait, hasExited });
    }
    for (const { wait } of threads.values()) if (wait) visit(wait, end);
    return counts;
  }
}
