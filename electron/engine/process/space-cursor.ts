import { lastAtOrBefore } from '../support/columns.ts';
import type { Range, RangeMap } from '../support/range-map.ts';
import type { AddressSpace } from './address-space.ts';
import type { Mapping, Placement } from './mapping.ts';

/** No move through time that has been passed before applies more mappings than this. */
const MILESTONE_STEP = 512;

let versions = 0;

/** An address space as it was at one moment. Each reader has its own. */
export class SpaceCursor {
  readonly space: AddressSpace;
  /** Changes whenever `mappings` does. No two cursors share one. */
  version = ++versions;
  time = 0;
  private applied = 0;
  private current: RangeMap<Mapping>;
  /** Others hold `current` too, so it is copied before it changes. */
  private isShared = true;

  constructor(space: AddressSpace) {
    this.space = space;
    this.current = space.inherited;
  }

  /** Makes `find` and `mappings` answer for this moment. */
  moveTo(time: number): this {
    const { history } = this.space;
    const { applied } = this;
    this.time = time;
    const isEarly = applied < history.length && history[applied].time <= time;
    if (isEarly || (applied > 0 && history[applied - 1].time > time)) this.seek(time);
    return this;
  }

  private seek(time: number): void {
    const { history, milestones } = this.space;
    const wanted = lastAtOrBefore(history.length, (index) => history[index].time, time) + 1;
    const milestone = Math.min(Math.floor(wanted / MILESTONE_STEP), milestones.length - 1);
    if (wanted < this.applied || milestone * MILESTONE_STEP > this.applied) {
      this.applied = milestone * MILESTONE_STEP;
      [this.current, this.isShared] = [milestones[milestone], true];
    }
    while (this.applied < wanted) {
      if (this.isShared) [this.current, this.isShared] = [this.current.copy(), false];
      // The kernel reports no unmapping: a mapping lasts until another takes its place.
      this.current.set(history[this.applied++].mapping);
      if (this.applied === milestones.length * MILESTONE_STEP) milestones.push(this.share());
    }
    this.version = ++versions;
  }

  /** In address order. */
  get mappings(): Mapping[] {
    return this.current.values();
  }

  /** The same, as they will stay. */
  share(): RangeMap<Mapping> {
    this.isShared = true;
    return this.current;
  }

  /** Whether one mapping of no file holds all of a range. */
  isGenerated(start: number, end: number): boolean {
    const mapping = this.current.at(start);
    return mapping?.module.kind === 'anonymous' && end <= mapping.end;
  }

  /** A mapping of a binary, in all of which `find` gives the same. */
  binaryAt(address: number): (Range & Omit<Placement, 'placed'>) | undefined {
    const mapping = this.current.at(address);
    if (mapping === undefined || mapping.whole.mayBeStub) return undefined;
    const { origin, module } = mapping.whole.placement;
    const isExact = module.kind === 'file' && Math.abs(origin) < 2 ** 52;
    return isExact ? { start: mapping.start, end: mapping.end, origin, module } : undefined;
  }

  /** Within generated code that has a name, it is a mapping of just that function. */
  find(address: number): (Omit<Placement, 'placed'> & Partial<Placement>) | undefined {
    const mapping = this.current.at(address)?.whole;
    if (mapping === undefined) return undefined;
    const { placement } = mapping;
    if (placement.module.kind !== 'anonymous' && !mapping.mayBeStub) return placement;
    for (const jit of this.space.jits) {
      const code = jit.codeAt(address, this.time);
      if (code) return code;
    }
    return placement;
  }
}
