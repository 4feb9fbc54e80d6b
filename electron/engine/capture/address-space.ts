import type { Placed } from '../symbols/placement.ts';
import type { Module } from './module.ts';

/** Executable memory. User addresses are below 2^53, so plain numbers hold them exactly. */
export interface Mapping {
  time: number;
  start: number;
  end: number;
  /** The runtime address of module offset 0. */
  origin: number;
  module: Module;
  /** As it was first mapped, before any other took a part of it. */
  placed: Placed;
}

/** The code mappings of one process, from its fork or exec until its next exec. */
export class AddressSpace {
  readonly since: number;
  readonly startedByExec: boolean;
  private readonly history: Mapping[];
  private applied = 0;
  /** In address order, as of the last `moveTo`. */
  private current: Mapping[] = [];

  constructor(since: number, startedByExec: boolean, inherited: readonly Mapping[] = []) {
    this.since = since;
    this.startedByExec = startedByExec;
    this.history = inherited.map((mapping) => ({ ...mapping, time: 0 }));
  }

  add(mapping: Mapping): void {
    this.history.push({ ...mapping, time: Math.max(mapping.time, this.history.at(-1)?.time ?? 0) });
  }

  /** Makes `find` and `mappings` answer for this moment. Going forward is the cheap way. */
  moveTo(time: number): this {
    if (this.applied > 0 && this.history[this.applied - 1].time > time) {
      this.applied = 0;
      this.current = [];
    }
    while (this.applied < this.history.length && this.history[this.applied].time <= time) {
      this.overlay(this.history[this.applied++]);
    }
    return this;
  }

  get mappings(): readonly Mapping[] {
    return this.current;
  }

  find(address: number): Mapping | undefined {
    const index = this.firstEndingAfter(address);
    const mapping = index < this.current.length ? this.current[index] : undefined;
    return mapping && mapping.start <= address ? mapping : undefined;
  }

  private firstEndingAfter(address: number): number {
    let low = 0;
    for (let high = this.current.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.current[middle].end <= address) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The kernel reports no unmapping: a mapping lasts until another takes its place. */
  private overlay(mapping: Mapping): void {
    const first = this.firstEndingAfter(mapping.start);
    let last = first;
    while (last < this.current.length && this.current[last].start < mapping.end) last++;
    const pieces = [mapping];
    if (last > first) {
      const [below, above] = [this.current[first], this.current[last - 1]];
      if (below.start < mapping.start) pieces.unshift({ ...below, end: mapping.start });
      if (above.end > mapping.end) pieces.push({ ...above, start: mapping.end });
    }
    this.current.splice(first, last - first, ...pieces);
  }
}
