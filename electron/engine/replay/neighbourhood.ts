/**
 * Decides whether a cut stack may be continued with words from another instant. A wrong join is
 * worse than a cut stack, so each must be borne out by the thread's other samples.
 */
import type { Site } from '../unwind/sites.ts';
import { CallerHistory } from './caller-history.ts';
import { NO_CALL, type Calls } from './calls.ts';
import { Leftovers } from './leftovers.ts';
import { isSeen, type Cut, type Seen, type Sighting, type Survey } from './sightings.ts';

/** In samples of the one thread. */
export const FARTHEST_NEIGHBOUR = 32;

export type Join =
  | { kind: 'later-read'; unchanged: number; witness: number }
  | { kind: 'neighbour'; before: number; after: number; usesRead: boolean }
  | { kind: 'declined'; reason: 'not-read' | 'moved' | 'no-root' | 'unconfirmed' | 'unseen-code' }
  | { kind: 'declined'; reason: 'other-callers' | 'leftover'; callee: Site };

export const NOT_READ: Join = { kind: 'declined', reason: 'not-read' };

/** The call in a whole stack whose return address lies at `slot`. */
function callAt(calls: Calls, { stack }: Seen, slot: number): number {
  let call = stack.innermost;
  while (call !== NO_CALL && calls.distanceOf(call) !== stack.top - slot)
    call = calls.parentOf(call);
  return call;
}

/** The same, if two stacks have it with all the same callers. */
export function sharedCallAt(calls: Calls, before: Seen, after: Seen, slot: number): number {
  const call = before.stack.top === after.stack.top ? callAt(calls, before, slot) : NO_CALL;
  return call !== NO_CALL && call === callAt(calls, after, slot) ? call : NO_CALL;
}

/** The call that a cut stack lacks, if the whole stacks on each side of it agree on one. */
export function missingCall(calls: Calls, cut: Cut, before: Seen, after: Seen): number {
  const { missing, overlap } = cut;
  const call = sharedCallAt(calls, before, after, missing.slot);
  if (call === NO_CALL || calls.calleeOf(call) !== missing.callee) return NO_CALL;
  if (overlap === undefined) return call;
  // Otherwise this may be the work of a caller whose stacks are never whole.
  const overlaps = (other: Seen): boolean => {
    const inner = callAt(calls, other, overlap.slot);
    const isCallee = inner !== NO_CALL && calls.calleeOf(inner) === overlap.callee;
    return isCallee && calls.siteOf(inner) === overlap.site;
  };
  return overlaps(before) || overlaps(after) ? call : NO_CALL;
}

/** The samples around some that are to be judged. */
export class Neighbourhood {
  private readonly calls: Calls;
  private readonly threads = new Map<number, Sighting[]>();
  private readonly turns = new Map<number, [thread: Sighting[], turn: number]>();
  /** Of the calls that lay beyond a copy, and of all. A call lasts longer when much lies under it. */
  private readonly deepCallers: CallerHistory;
  private readonly allCallers: CallerHistory;
  private readonly leftovers: Leftovers;
  /** By call, a sample that shows it and can be trusted without a witness. */
  private readonly witnesses = new Map<number, number>();
  /** The functions of those samples. */
  private readonly witnessed = new Set<number>();
  private readonly byRead = new Map<Sighting, Join>();

  constructor(calls: Calls, surveys: Survey[], period: number) {
    this.calls = calls;
    for (const { sightings } of surveys) {
      for (const sighting of sightings) {
        let thread = this.threads.get(sighting.tid);
        if (thread === undefined) this.threads.set(sighting.tid, (thread = []));
        const turn = thread.push(sighting) - 1;
        if (sighting.cut) this.turns.set(sighting.index, [thread, turn]);
      }
    }
    this.leftovers = new Leftovers(
      calls,
      surveys.map(({ edges }) => edges),
      this.threads.values(),
      period,
    );
    const seen = Array.from(this.threads.values(), (thread) => thread.filter(isSeen));
    const historyOf = (callOf: (sighting: Seen) => number | undefined): CallerHistory =>
      new CallerHistory(
        calls,
        seen.map((thread) => thread.flatMap((each) => callOf(each) ?? [])),
      );
    this.deepCallers = historyOf(({ stack }) => stack.read?.firstCall);
    this.allCallers = historyOf(({ stack }) => stack.innermost);
    const trusted = [...this.threads.values()].flatMap((thread) =>
      thread.filter(
        ({ stack }, turn) =>
          stack && (!stack.read || this.judgeRead(thread, turn).kind !== 'declined'),
      ),
    );
    for (const sighting of trusted.filter(isSeen)) this.addWitness(sighting);
  }

  private addWitness({ index, stack }: Seen): void {
    for (let call = stack.innermost; call !== NO_CALL; call = this.calls.parentOf(call)) {
      if (this.witnesses.has(call)) return;
      this.witnesses.set(call, index);
      this.witnessed.add(this.calls.calleeOf(call));
    }
  }

  private nearest(
    thread: Sighting[],
    turn: number,
    step: 1 | -1,
    suits: (other: Seen, turn: number) => boolean,
  ): [Seen, gap: number] | [] {
    for (let gap = 1; gap <= FARTHEST_NEIGHBOUR; gap++) {
      const other = thread[turn + step * gap] as Sighting | undefined;
      if (other === undefined) break;
      if (isSeen(other) && suits(other, turn + step * gap)) return [other, gap];
    }
    return [];
  }

  private doubt(call: number, reason: 'other-callers' | 'leftover' = 'other-callers'): Join {
    return {
      kind: 'declined',
      reason,
      callee: this.calls.examples[this.calls.calleeOf(call)],
    };
  }

  private judgeRead(thread: Sighting[], turn: number): Join {
    const { stack, time, readFault } = thread[turn];
    if (stack?.read === undefined) return { kind: 'declined', reason: readFault ?? 'not-read' };
    const { firstCall, unchanged } = stack.read;
    const sharedWith = (other?: Seen): number =>
      other?.stack.top === stack.top
        ? this.calls.shared(other.stack.innermost, firstCall)
        : NO_CALL;
    const [before, gap = 0] = this.nearest(
      thread,
      turn,
      -1,
      (other) => (other.stack.read?.time ?? 0) <= time,
    );
    const [after] = this.nearest(thread, turn, 1, () => true);
    const doubtful = this.deepCallers.firstDoubtful(firstCall, sharedWith(before), gap);
    if (doubtful !== NO_CALL) return this.doubt(doubtful);
    const suspect = this.leftovers.firstSuspect(firstCall);
    if (suspect !== NO_CALL) return this.doubt(suspect, 'leftover');
    const beside = [before, after].find((other) => sharedWith(other) === firstCall);
    const witness = beside?.index ?? this.witnesses.get(firstCall);
    return witness === undefined
      ? { kind: 'declined', reason: 'unconfirmed' }
      : { kind: 'later-read', unchanged, witness };
  }

  private readOf(thread: Sighting[], turn: number): Join {
    const join = this.byRead.get(thread[turn]) ?? this.judgeRead(thread, turn);
    this.byRead.set(thread[turn], join);
    return join;
  }

  private byNeighbours(thread: Sighting[], turn: number): Join | undefined {
    const { cut } = thread[turn];
    const isTrusted = (other: Seen, at: number): boolean =>
      other.stack.read === undefined || this.readOf(thread, at).kind !== 'declined';
    const [before, gapBefore = 0] = this.nearest(thread, turn, -1, isTrusted);
    const [after, gapAfter = 0] = this.nearest(thread, turn, 1, isTrusted);
    if (!cut || !before || !after) return undefined;
    const call = missingCall(this.calls, cut, before, after);
    if (call === NO_CALL) return undefined;
    return this.judgeBetween(cut, call, [before, after], gapBefore + gapAfter);
  }

  /** For a `missingCall` of two stacks that are `gap` samples apart. */
  judgeBetween(cut: Cut, call: number, [before, after]: [Seen, Seen], gap: number): Join {
    // Only reads can see such a caller. Without them, code that no whole stack has may be its work.
    const hasReads = before.stack.read !== undefined || after.stack.read !== undefined;
    const isWitnessed = (site: Site): boolean => this.witnessed.has(this.calls.functionOf(site));
    if (!hasReads && !cut.sites.every(isWitnessed))
      return { kind: 'declined', reason: 'unseen-code' };
    const doubtful = this.allCallers.firstDoubtful(call, call, gap);
    if (doubtful !== NO_CALL) return this.doubt(doubtful);
    const usesRead = after.stack.read !== undefined;
    return { kind: 'neighbour', before: before.index, after: after.index, usesRead };
  }

  judge(index: number): Join | undefined {
    const [thread, turn] = this.turns.get(index) ?? [];
    if (thread === undefined || turn === undefined) return undefined;
    const byRead = this.readOf(thread, turn);
    const isSettled = byRead.kind !== 'declined' || byRead.reason === 'other-callers';
    return (isSettled ? undefined : this.byNeighbours(thread, turn)) ?? byRead;
  }
}
