/**
 * Decides whether a cut stack may be continued with words from another instant. A wrong join is
 * worse than a cut stack, so each must be borne out by the thread's other samples.
 */
import type { Site } from '../unwind/sites.ts';
import { CallerHistory } from './caller-history.ts';
import { NO_CALL, type Calls } from './calls.ts';
import { Leftovers } from './leftovers.ts';
import type { OwnCall, Sighting, Survey } from './sightings.ts';

/** In samples of the one thread. */
export const FARTHEST_NEIGHBOUR = 32;

export type Join =
  | { kind: 'later-read'; unchanged: number; witness: number }
  | { kind: 'neighbour'; before: number; after: number; usesRead: boolean }
  | { kind: 'declined'; reason: 'not-read' | 'moved' | 'no-root' | 'unconfirmed' | 'unseen-code' }
  | { kind: 'declined'; reason: 'other-callers' | 'leftover'; callee: Site };

type Seen = Sighting & Required<Pick<Sighting, 'stack'>>;

const isSeen = (sighting: Sighting): sighting is Seen => sighting.stack !== undefined;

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
        if (sighting.cut || sighting.isSketch) this.turns.set(sighting.index, [thread, turn]);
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

  private callIn({ stack }: Seen, { callee, slot }: OwnCall): number {
    const { calls } = this;
    let call = stack.innermost;
    while (call !== NO_CALL && calls.distanceOf(call) !== stack.top - slot)
      call = calls.parentOf(call);
    return call !== NO_CALL && calls.calleeOf(call) === callee ? call : NO_CALL;
  }

  private byNeighbours(thread: Sighting[], turn: number): Join | undefined {
    const { cut } = thread[turn];
    const isTrusted = (other: Seen, at: number): boolean =>
      other.stack.read === undefined || this.readOf(thread, at).kind !== 'declined';
    const [before, gapBefore = 0] = this.nearest(thread, turn, -1, isTrusted);
    const [after, gapAfter = 0] = this.nearest(thread, turn, 1, isTrusted);
    if (!cut || !before || !after || before.stack.top !== after.stack.top) return undefined;
    const call = this.callIn(before, cut.missing);
    if (call === NO_CALL || call !== this.callIn(after, cut.missing)) return undefined;
    // Otherwise this may be the work of a caller whose stacks are never whole.
    const { overlap } = cut;
    const overlaps = (other: Seen): boolean =>
      !overlap || this.calls.siteOf(this.callIn(other, overlap)) === overlap.site;
    if (!overlaps(before) && !overlaps(after)) return undefined;
    // Only reads can see such a caller. Without them, code that no whole stack has may be its work.
    const hasReads = before.stack.read !== undefined || after.stack.read !== undefined;
    const isWitnessed = (site: Site): boolean => this.witnessed.has(this.calls.functionOf(site));
    if (!hasReads && !cut.sites.every(isWitnessed))
      return { kind: 'declined', reason: 'unseen-code' };
    const doubtful = this.allCallers.firstDoubtful(call, call, gapBefore + gapAfter);
    if (doubtful !== NO_CALL) return this.doubt(doubtful);
    const usesRead = after.stack.read !== undefined;
    return { kind: 'neighbour', before: before.index, after: after.index, usesRead };
  }

  /** Whether a whole stack is in reach on each side. */
  isBetweenWhole(index: number): boolean {
    const [thread, turn = 0] = this.turns.get(index) ?? [];
    const reaches = (step: 1 | -1): boolean =>
      thread !== undefined && this.nearest(thread, turn, step, () => true).length > 0;
    return reaches(1) && reaches(-1);
  }

  judge(index: number): Join | undefined {
    const [thread, turn] = this.turns.get(index) ?? [];
    if (thread === undefined || turn === undefined) return undefined;
    const byRead = this.readOf(thread, turn);
    const isSettled = byRead.kind !== 'declined' || byRead.reason === 'other-callers';
    return (isSettled ? undefined : this.byNeighbours(thread, turn)) ?? byRead;
  }
}
