import type { Capture } from '../process/capture.ts';
import { SeenEdges } from './call-edges.ts';
import { NO_CALL } from './calls.ts';
import { CopySurveyor } from './copy-surveyor.ts';
import { BLOCK, type Joins } from './joins.ts';
import {
  FARTHEST_NEIGHBOUR,
  missingCall,
  Neighbourhood,
  NOT_READ,
  sharedCallAt,
  type Join,
} from './neighbourhood.ts';
import { Shape, type Outlines } from './outlines.ts';
import type { Replay } from './replay.ts';
import type { KnownFrame, Seen } from './sightings.ts';

const NONE = -1;

/** It has no later reads and no chains, and does not grow. */
export function hasOnlyCopies({ start, sampled }: Capture): boolean {
  return start.backend === 'perf.data' && !sampled.some(({ hasChain }) => hasChain);
}

/**
 * Gives the answers of `SurveyedJoins` for a capture that `hasOnlyCopies`. There a stack can be joined only
 * between two whole ones, so it asks the cheapest questions first, and seldom needs to walk the rest.
 */
export class NeighbourJoins implements Joins {
  readonly judgedEarlyAt = Infinity;
  readonly outlines: Outlines;
  private readonly copies: CopySurveyor;
  private readonly decided = new Map<number, Join>();
  private readonly wholes = new Map<number, Seen | undefined>();
  /** The whole stacks of each. */
  private readonly blocks = new Map<number, Seen[]>();
  private last: { block: number; neighbourhood: Neighbourhood } | undefined;

  constructor(replay: Replay) {
    this.copies = new CopySurveyor(replay);
    this.outlines = this.copies.outlines;
  }

  private nearestWhole(index: number, step: 1 | -1): number {
    const { shapes, threads } = this.outlines;
    const first = index - (index % BLOCK) - BLOCK;
    const end = Math.min(shapes.length, first + 3 * BLOCK);
    let left = FARTHEST_NEIGHBOUR;
    for (let at = index + step; left > 0 && at >= 0 && at >= first && at < end; at += step) {
      if (shapes[at] === Shape.unknown) this.copies.findThread(at);
      if (threads[at] !== threads[index]) continue;
      if (shapes[at] === Shape.unwalked) this.wholeAt(at);
      if (shapes[at] === Shape.whole) return at;
      left--;
    }
    return NONE;
  }

  private wholeAt(index: number): Seen | undefined {
    const { wholes } = this;
    if (wholes.size > BLOCK) wholes.clear();
    if (!wholes.has(index)) wholes.set(index, this.copies.wholeAmong(index, index + 1).at(0));
    return wholes.get(index);
  }

  private wholeIn(block: number): Seen[] {
    const end = Math.min(this.outlines.shapes.length, (block + 1) * BLOCK);
    const all = this.blocks.get(block) ?? this.copies.wholeAmong(Math.max(0, block * BLOCK), end);
    this.blocks.set(block, all);
    return all;
  }

  private around(block: number): Neighbourhood {
    if (this.last?.block === block) return this.last.neighbourhood;
    for (const kept of this.blocks.keys()) if (Math.abs(kept - block) > 1) this.blocks.delete(kept);
    const { calls } = this.copies.surveyor;
    const sightings = [-1, 0, 1].flatMap((step) => this.wholeIn(block + step));
    const neighbourhood = new Neighbourhood(calls, [{ sightings, edges: new SeenEdges(calls) }], 0);
    return (this.last = { block, neighbourhood }).neighbourhood;
  }

  private judge(index: number, from: number, to: number): Join {
    const { threads, edges } = this.outlines;
    const { calls } = this.copies.surveyor;
    const [before, after] = [this.wholeAt(from), this.wholeAt(to)];
    if (!before || !after || sharedCallAt(calls, before, after, edges[index]) === NO_CALL)
      return NOT_READ;
    const cut = this.copies.cutAt(index);
    const call = cut ? missingCall(calls, cut, before, after) : NO_CALL;
    if (!cut || call === NO_CALL) return NOT_READ;
    const gap = threads.subarray(from, to).filter((tid) => tid === threads[index]).length;
    return this.around(Math.floor(index / BLOCK)).judgeBetween(cut, call, [before, after], gap);
  }

  /** The sample must have its outline. */
  of(index: number): Join {
    const { edges } = this.outlines;
    const from = this.nearestWhole(index, -1);
    // A stack has no return address below its stack pointer.
    if (from === NONE || edges[from] > edges[index]) return NOT_READ;
    const to = this.nearestWhole(index, 1);
    if (to === NONE || edges[to] > edges[index]) return NOT_READ;
    const join = this.decided.get(index) ?? this.judge(index, from, to);
    this.decided.set(index, join);
    return join;
  }

  /** Only a chain leaves a stack short of them. */
  startUpOf(): KnownFrame[] {
    return [];
  }
}
