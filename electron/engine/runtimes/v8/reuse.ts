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

/** A look is doubted if an address changed hands in less than so many times its distance from the sample. */
const MARGIN = 4;
/** It may have changed hands many times between two looks, so the sample's own address gets a wider one. */
const OWN_MARGIN = 40;
/** And if that was within so many such distances of the sample. */
const REACH = 3;
const MOST_DEPARTED = 32;

interface Occupant {
  start: number;
  end: number;
  identity: string;
}

export class Reuse {
  private readonly objects: KeptObjects;
  private readonly heapOf: (object: KeptObject) => Heap;
  /** One function was last seen at an address at `since`, and another was there at `time`. In order of `time`. */
  private readonly handovers: { key: string; since: number; time: number }[] = [];
  private readonly departed = new Map<string, (Occupant & { since: number })[]>();
  private judged = 0;

  constructor(objects: KeptObjects, heapOf: (object: KeptObject) => Heap) {
    [this.objects, this.heapOf] = [objects, heapOf];
  }

  /** Whether what was seen at one time may differ from what a sample at another ran. */
  isInDoubt(key: string, seenAt: number, sampledAt: number): boolean {
    this.catchUp();
    const { handovers } = this;
    const distance = Math.abs(seenAt - sampledAt);
    const [from, to] = [sampledAt - REACH * distance, sampledAt + REACH * distance];
    const first = 1 + lastAtOrBefore(handovers.length, (at) => handovers[at].time, from);
    for (let at = first; at < handovers.length; at++) {
      const { since, time } = handovers[at];
      if (time > to + OWN_MARGIN * distance) break;
      const margin = handovers[at].key === key ? OWN_MARGIN : MARGIN;
      if (since <= to && time - since <= margin * distance) return true;
    }
    return false;
  }

  private catchUp(): void {
    const { changes } = this.objects;
    for (; this.judged < changes.length; this.judged++) {
      const { key, before, after } = changes[this.judged];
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
      if (replaced.length > 0) this.handovers.push({ key, since, time: after.time });
      this.departed.set(key, known.filter((old) => !overlapping(old)).slice(-MOST_DEPARTED));
    }
  }

  private occupantsOf(key: string, object: KeptObject): Occupant[] {
    const { kind, address } = parseKey(key);
    const { root } = object;
    const heap = this.heapOf(object);
    if (kind === 'block')
      return (findCode(heap, address) ?? []).map((code) => ({ ...code, identity: Key.code(code) }));
    const found =
      kind === 'bytecode' && root && orFault(() => readOwnedBytecode(heap, address, root));
    if (!found || found instanceof RuntimeFault) return [];
    return [{ start: address, end: address + 1, identity: Key.function(found.owner) }];
  }
}
