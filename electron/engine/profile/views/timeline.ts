/** When each thread was sampled, and when its stacks were broken. */
import type { ThreadState } from '../../process/samples/events.ts';
import { Column } from '../../support/columns.ts';
import { finish } from '../../support/work.ts';
import { isComplete, STOP_CODES } from '../../unwind/stop-reasons.ts';
import type { Profile } from '../model/profile.ts';
import type { CallTree } from './call-tree.ts';
import type { TimeRange } from './sample-filter.ts';
import { weighBins } from './wall-bins.ts';

export interface Track {
  /** Null for the first track, which is of all threads together. */
  tid: number | null;
  thread: string;
  samples: number;
  /** Samples in each bin: all, those that the view and the node choose, and those with no root. */
  all: number[];
  chosen: number[];
  broken: number[];
  /** In a wall-clock profile, `all` and `chosen` are in nanoseconds, and these split `chosen`. */
  states?: Record<ThreadState, number[]>;
}

export interface TimelinePage {
  total: number;
  rows: Track[];
  /** What the bins cover. */
  span: TimeRange;
  /** How many threads were blocked throughout. */
  idleThreads: number;
}

export interface TimelineQuery {
  hidesIdle?: boolean;
  node: number | null;
  bins: number;
  /** The whole recording if undefined. */
  span?: TimeRange;
  offset: number;
  limit: number;
}

interface Thread {
  id: number;
  tid: number;
  samples: number;
  /** Those in which it was on a CPU. */
  running: number;
  lastTime: number;
}

const IS_BROKEN = Uint8Array.from(STOP_CODES, (code) => (isComplete(code) ? 0 : 1));

/** It extends itself as the profile grows. */
export class Timeline {
  private readonly profile: Profile;
  private readonly threads = new Map<number, Thread>();
  /** By sample. */
  private readonly threadId = new Column(Int32Array);
  private first = Infinity;
  private last = -Infinity;

  constructor(profile: Profile) {
    this.profile = profile;
  }

  private catchUp(): void {
    const { profile, threads, threadId } = this;
    threadId.reserve(profile.sampleCount - threadId.length);
    for (let sample = threadId.length; sample < profile.sampleCount; sample++) {
      const tid = profile.tid.values[sample];
      const time = profile.time.values[sample];
      let thread = threads.get(tid);
      if (!thread)
        threads.set(tid, (thread = { id: threads.size, tid, samples: 0, running: 0, lastTime: 0 }));
      thread.samples++;
      const { state } = profile.capture.sampled[profile.event.values[sample]];
      if (state === 'running') thread.running++;
      thread.lastTime = Math.max(thread.lastTime, time);
      threadId.push(thread.id);
      const interval = state && profile.intervalOf(sample);
      this.first = Math.min(this.first, interval ? Math.max(0, interval[0]) : time);
      this.last = Math.max(this.last, interval ? interval[1] : time);
    }
  }

  /** Whole milliseconds around the samples. */
  private get span(): TimeRange {
    if (this.threads.size === 0) return [0, 1];
    return [Math.floor(this.first / 1e6) / 1e3, (Math.floor(this.last / 1e6) + 1) / 1e3];
  }

  /** The busiest threads come first. `tree` is of this profile. */
  page(tree: CallTree, query: TimelineQuery): TimelinePage {
    finish(tree.catchUp());
    this.catchUp();
    const { profile, threads } = this;
    const { node, bins, span = this.span, offset, limit } = query;
    const { idleThreads, sampled } = profile.capture;
    // Samples of an event such as cycles stand for no time, so states would hide them.
    const isWall = profile.sampleTypes[tree.view.type].name === 'wall';
    const hasStates = profile.capture.hasStates && (isWall || sampled.every(({ state }) => state));
    const ranked = [...threads.values()]
      .filter(({ tid }) => !(query.hidesIdle && idleThreads?.has(tid)))
      .sort((a, b) => b.running - a.running || b.samples - a.samples || a.tid - b.tid);
    const listed = threads.size > 1 ? [null, ...ranked] : ranked;
    const shown = listed.slice(offset, offset + limit);
    // Every thread is counted somewhere, so that the rows add up to that of all threads.
    const rowOf = new Int32Array(threads.size).fill(shown.length);
    shown.forEach((thread, row) => thread && (rowOf[thread.id] = row));
    const [ids, rowCount] = [this.threadId.values, shown.length + 1];
    const isChosen = tree.samplesThrough(node, 0, profile.sampleCount);
    const rowOfSample = (sample: number): number =>
      query.hidesIdle && idleThreads?.has(profile.tid.values[sample]) ? -1 : rowOf[ids[sample]];
    const counts = hasStates
      ? weighBins(profile, isChosen, rowOfSample, rowCount, bins, span)
      : this.count(isChosen, rowOf, rowCount, bins, span);
    const binsOf = (values: Int32Array | Float64Array, row: number): number[] => {
      if (shown[row]) return Array.from(values.subarray(row * bins, (row + 1) * bins));
      const sums = new Array<number>(bins).fill(0);
      values.forEach((count, at) => (sums[at % bins] += count));
      return sums;
    };
    const rows = shown.map((thread, row): Track => {
      const [all, chosen, broken, running, runnable, blocked] = counts.map((values) =>
        binsOf(values, row),
      );
      const states = hasStates ? { running, runnable, blocked } : undefined;
      const name = thread && profile.capture.processes.threadName(thread.tid, thread.lastTime);
      const samples = thread?.samples ?? profile.sampleCount;
      return { tid: thread?.tid ?? null, thread: name ?? '', samples, all, chosen, broken, states };
    });
    return { total: listed.length, rows, span, idleThreads: idleThreads?.size ?? 0 };
  }

  private count(
    isChosen: Uint8Array,
    rowOf: Int32Array,
    rows: number,
    bins: number,
    [from, to]: TimeRange,
  ): Int32Array[] {
    const { time, stop, capture } = this.profile;
    const sampleCount = Math.min(this.profile.sampleCount, capture.takenCount);
    const [times, stops, ids] = [time.values, stop.values, this.threadId.values];
    const all = new Int32Array(rows * bins);
    const [chosen, broken] = [all.slice(), all.slice()];
    const start = from * 1e9;
    const binsPerNanosecond = bins / ((to - from) * 1e9);
    for (let sample = 0; sample < sampleCount; sample++) {
      const bin = (times[sample] - start) * binsPerNanosecond;
      if (!(bin >= 0 && bin < bins)) continue;
      const at = rowOf[ids[sample]] * bins + (bin | 0);
      all[at]++;
      chosen[at] += isChosen[sample];
      broken[at] += IS_BROKEN[stops[sample]];
    }
    return [all, chosen, broken];
  }
}
