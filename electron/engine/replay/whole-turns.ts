import { FARTHEST_NEIGHBOUR } from './neighbourhood.ts';

/** Follows a perf.data's samples in order, to tell the cut stacks that have no whole one shortly before them. */
export class WholeTurns {
  /** By thread, how many more samples have one in reach. */
  private readonly left = new Map<number, number>();

  noteWhole(tid: number): void {
    this.left.set(tid, FARTHEST_NEIGHBOUR);
  }

  /** True if there is none, so that nothing can be joined to this one. */
  noteCut(tid: number): boolean {
    const left = this.left.get(tid) ?? 0;
    if (left > 0) this.left.set(tid, left - 1);
    return left === 0;
  }
}
