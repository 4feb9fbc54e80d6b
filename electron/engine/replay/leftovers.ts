/**
 * Frames that have returned leave their words behind. A read that comes late finds those below the
 * live frames, and the two can chain into a stack that never ran, in the same way each time.
 */
import { callsByName, type SeenEdges } from './call-edges.ts';
import { NO_CALL, type Calls } from './calls.ts';
import type { Sighting } from './sightings.ts';

/** In periods. A thread whose samples are further apart has been off its CPU between them. */
const UNBROKEN_GAP = 1.5;

/** Finds the calls that may be such a seam: no code or copy shows them, and they do not last. */
export class Leftovers {
  private readonly calls: Calls;
  private readonly edges: SeenEdges[];
  private readonly nearest = new Map<number, number>([[NO_CALL, NO_CALL]]);
  /** By unshown call: how often the samples beside it are in it too, less how often they are not. */
  private readonly balances = new Map<number, number>();

  constructor(calls: Calls, edges: SeenEdges[], threads: Iterable<Sighting[]>, period: number) {
    [this.calls, this.edges] = [calls, edges];
    for (const thread of threads)
      thread.forEach((each, turn) => {
        if (!each.stack?.read) return;
        for (const step of [-1, 1]) this.add(each, thread[turn + step], period);
      });
  }

  private add({ stack, time }: Sighting, beside: Sighting | undefined, period: number): void {
    if (stack?.read === undefined || !beside || (beside.stack ?? beside.cut) === undefined) return;
    const { calls, balances } = this;
    const { firstCall } = stack.read;
    const other = beside.stack?.top === stack.top ? beside.stack.innermost : NO_CALL;
    // A sample that is cut, and was not read, shows at least that the thread was deep then too.
    const lasted = calls.levelOf(beside.stack ? calls.shared(firstCall, other) : firstCall);
    // A thread that sleeps between brief calls is in the same one at every sample too.
    const credit = Math.abs(beside.time - time) <= UNBROKEN_GAP * period ? 1 : 0;
    for (const call of this.unshownFrom(firstCall))
      balances.set(call, (balances.get(call) ?? 0) + (calls.levelOf(call) <= lasted ? credit : -1));
  }

  private isShown(call: number): boolean {
    if (this.edges.some((edges) => edges.has(call))) return true;
    const { calls } = this;
    const caller = calls.callerSiteOf(call);
    return caller !== undefined && callsByName(caller, calls.examples[calls.calleeOf(call)]);
  }

  private nearestUnshown(first: number): number {
    const passed: number[] = [];
    let call = first;
    for (; !this.nearest.has(call) && this.isShown(call); call = this.calls.parentOf(call))
      passed.push(call);
    const found = this.nearest.get(call) ?? call;
    for (const each of [...passed, call]) this.nearest.set(each, found);
    return found;
  }

  private *unshownFrom(first: number): Generator<number> {
    let call = this.nearestUnshown(first);
    for (; call !== NO_CALL; call = this.nearestUnshown(this.calls.parentOf(call))) yield call;
  }

  /** The innermost call, from `first` outwards, that may never have been made. */
  firstSuspect(first: number): number {
    for (const call of this.unshownFrom(first))
      if ((this.balances.get(call) ?? 0) <= 0) return call;
    return NO_CALL;
  }
}
