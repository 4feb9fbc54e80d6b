import { FARTHEST_NEIGHBOUR } from './neighbourhood.ts';

/**
 * Follows a perf.data's samples in order, to tell at little cost the cut stacks that cannot be joined: those
 * with no whole stack shortly before them that was deep enough to hold the missing return address.
 */
export class WholeTurns {
  /** By thread: for how many more samples one is in reach, and the lowest stack pointer of any since none was. */
  private readonly threads = new Map<number, { left: number; lowest: number }>();

  noteWhole(tid: number, stackPointer: number): void {
    const thread = this.threads.get(tid);
    const lowest = Math.min(stackPointer, thread?.lowest ?? Infinity);
    this.threads.set(tid, { left: FARTHEST_NEIGHBOUR, lowest });
  }

  /** False if nothing can be joined to it. */
  noteCut(tid: number, missingSlot: number): boolean {
    const thread = this.threads.get(tid);
    if (thread === undefined) return false;
    if (--thread.left === 0) this.threads.delete(tid);
    return missingSlot >= thread.lowest;
  }
}
