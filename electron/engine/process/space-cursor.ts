import type { Placed } from '../elf/placement.ts';
import type { AddressSpace, Mapping } from './address-space.ts';

let versions = 0;

/** An address space as it was at one moment. Each reader has its own. */
export class SpaceCursor {
  readonly space: AddressSpace;
  /** Changes whenever `mappings` does. No two cursors share one. */
  version = ++versions;
  time = 0;
  private applied = 0;
  /** In address order. */
  private current: Mapping[];
  /** Others hold `current` too, so it is copied before it changes. */
  private isShared = true;

  constructor(space: AddressSpace) {
    this.space = space;
    this.current = space.inherited as Mapping[];
  }

  /** Makes `find` and `mappings` answer for this moment. Going forward is the cheap way. */
  moveTo(time: number): this {
    const { history } = this.space;
    this.time = time;
    if (this.applied > 0 && history[this.applied - 1].time > time) {
      this.applied = 0;
      [this.current, this.isShared] = [this.space.inherited as Mapping[], true];
      this.version = ++versions;
    }
    while (this.applied < history.length && history[this.applied].time <= time) {
      this.overlay(history[this.applied++]);
    }
    return this;
  }

  get mappings(): readonly Mapping[] {
    return this.current;
  }

  /** The same, as a list that will stay as it is. */
  share(): readonly Mapping[] {
    this.isShared = true;
    return this.current;
  }

  /** Whether one mapping of no file holds all of a range. */
  isGenerated(start: number, end: number): boolean {
    const mapping = this.current.at(this.firstEndingAfter(start));
    return mapping?.module.kind === 'anonymous' && mapping.start <= start && end <= mapping.end;
  }

  /** Within generated code that has a name, it is a mapping of just that function. */
  find(address: number): (Pick<Mapping, 'module' | 'origin'> & { placed?: Placed }) | undefined {
    const index = this.firstEndingAfter(address);
    let mapping = index < this.current.length ? this.current[index] : undefined;
    if (mapping === undefined || mapping.start > address) return undefined;
    if (mapping.place) {
      mapping = this.current[index] = { ...mapping, ...mapping.place(), place: undefined };
    }
    if (mapping.module.kind !== 'anonymous' && !mapping.mayBeStub) return mapping;
    for (const jit of this.space.jits) {
      const code = jit.codeAt(address, this.time);
      if (code) return code;
    }
    return mapping;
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
    if (this.isShared) [this.current, this.isShared] = [[...this.current], false];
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
    this.version = ++versions;
  }
}
