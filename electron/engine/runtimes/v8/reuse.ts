/**
 * An address is read some time from its sample, and may have held another function then. That is ruled out only if
 * the same one is seen before and after. Otherwise, it is judged by how fast the process is seen to reuse addresses.
 */
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptObjects } from '../../process/runtime/kept-runtime.ts';
import type { KeptObject } from '../../process/runtime/target-memory.ts';
import { lastAtOrBefore } from '../../support/columns.ts';
import { readOwnedBytecode } from './heap/bytecode.ts';
import { findCode } from './heap/code.ts';
import type { Heap } from './heap/heap.ts';
import { Key, parseKey } from './heap/keys.ts';

/** A handover is quick if it took less than so many times the distance between a sample and its look. */
const QUICK = 4;
/** It counts if it was within so many such distances of the sample. */
const REACH = 3;
/** Any program reuses some addresses after a collection. One that churns does so for this share of what is new. */
const CHURNING_SHARE = 0.1;
/** So many handovers of one address, within so many distances, show that it may have had more that no look saw. */
const REPEATED = 2;
const REPEATED_REACH = 20;
const MOST_DEPARTED = 32;

interface Occupant {
  start: number;
  end: number;
  identity: string;
}

/** One function was last seen at an address at `since`, and another was there at `time`. */
interface Handover {
  since: number;
  time: number;
}

export class Reuse {
  private readonly objects: KeptObjects;
  private readonly heapOf: (object: KeptObject) => Heap;
  /** All three are in order of time. */
  private readonly handovers: Handover[] = [];
  private readonly byKey = new Map<string, Handover[]>();
  /** When anything new was found at an address. */
  private readonly sightings: number[] = [];
  private readonly departed = new Map<string, (Occupant & { since: number })[]>();
  private judged = 0;

  constructor(objects: KeptObjects, heapOf: (object: KeptObject) => Heap) {
    [this.objects, this.heapOf] = [objects, heapOf];
  }

  /** Whether an address may have changed hands within the `distance` about a sample that no look covers. */
  isInDoubt(key: string, sampledAt: number, distance: number): boolean {
    this.catchUp();
    const { handovers, sightings } = this;
    const [from, to] = [sampledAt - REACH * distance, sampledAt + REACH * distance];
    const ownWithin = (reach: number): Handover[] =>
      (this.byKey.get(key) ?? []).filter(
        ({ since, time }) =>
          time >= sampledAt - reach * distance && since <= sampledAt + reach * distance,
      );
    const isQuick = ({ since, time }: Handover): boolean => time - since <= QUICK * distance;
    if (ownWithin(REPEATED_REACH).length >= REPEATED || ownWithin(REACH).some(isQuick)) return true;
    const countBy = (length: number, timeAt: (at: number) => number): [number, number] => [
      1 + lastAtOrBefore(length, timeAt, from),
      1 + lastAtOrBefore(length, timeAt, to + QUICK * distance),
    ];
    const quick = handovers
      .slice(...countBy(handovers.length, (at) => handovers[at].time))
      .filter(isQuick);
    const [first, last] = countBy(sightings.length, (at) => sightings[at]);
    return quick.length > CHURNING_SHARE * (last - first);
  }

  private catchUp(): void {
    const { changes } = this.objects;
    for (; this.judged < changes.length; this.judged++) {
      const { key, before, after } = changes[this.judged];
      if (!/^(block|bytecode) /.test(key)) continue;
      if (!after.isEmpty) this.sightings.push(after.time);
      if (before === undefined) continue;
      const [former, present] = [before, after].map((each) => this.occupantsOf(key, each));
      // An address may stand empty for some looks.
      const known = [
        ...(this.departed.get(key) ?? []),
        ...former.map((each) => ({ ...each, since: after.since })),
      ];
      const overlapping = (old: Occupant): Occupant | undefined =>
        present.find(({ start, end }) => start < old.end && old.start < end);
      const replaced = known.filter((old) => (overlapping(old) ?? old).identity !== old.identity);
      const since = Math.max(...replaced.map((old) => old.since));
      if (replaced.length > 0) this.add(key, { since, time: after.time });
      // What has just been freed is about to be reused. A process that has ended leaves an empty version.
      else if (!after.isEmpty && !former.every(overlapping))
        this.handovers.push({ since: after.since, time: after.time });
      this.departed.set(key, known.filter((old) => !overlapping(old)).slice(-MOST_DEPARTED));
    }
  }

  private add(key: string, handover: Handover): void {
    this.handovers.push(handover);
    if (!this.byKey.get(key)?.push(handover)) this.byKey.set(key, [handover]);
  }

  private occupantsOf(key: string, object: KeptObject): Occupant[] {
    const { kind, address } = parseKey(key);
    const { root } = object;
    const heap = this.heapOf(object);
    if (kind === 'block')
      return (findCode(heap, address) ?? []).map((code) => ({ ...code, identity: Key.code(code) }));
    const found = root && orFault(() => readOwnedBytecode(heap, address, root));
    if (!found || found instanceof RuntimeFault) return [];
    return [{ start: address, end: address + 1, identity: Key.function(found.owner) }];
  }
}
