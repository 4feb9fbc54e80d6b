import { isComplete } from '../unwind/stop-reasons.ts';
import type { Walk } from '../unwind/walk.ts';
import type { PlainRun } from './plain-stacks.ts';

/** Of one that is `unwalked`, only the thread is known. Those up to `whole` may be whole. */
export const Shape = { unknown: 0, unwalked: 1, whole: 2, notWhole: 3 } as const;

/** The little that is kept of every sample's stack, by which joins know which are worth another walk. */
export class Outlines {
  readonly shapes: Uint8Array;
  readonly threads: Int32Array;
  /** Of a whole stack, its stack pointer. Of one that is cut, where the missing return address lies. */
  readonly edges: Float64Array;

  constructor(sampleCount: number) {
    this.shapes = new Uint8Array(sampleCount);
    this.threads = new Int32Array(sampleCount);
    this.edges = new Float64Array(sampleCount);
  }

  /** For a walk by `auto`, before anything is joined to it. */
  noteWalk(index: number, tid: number, { stop, depth, slots, machine }: Walk): void {
    const isWhole = isComplete(stop) && depth > 1 && !Number.isNaN(slots[depth - 1]);
    this.shapes[index] = isWhole ? Shape.whole : Shape.notWhole;
    this.threads[index] = tid;
    this.edges[index] = machine.stackStart + (isWhole ? 0 : machine.needed - 8);
  }

  /** `edges` starts at the first run. */
  noteBatch(runs: PlainRun[], edges: Float64Array): void {
    for (const { from, to, tid, needed } of runs) {
      this.shapes.fill(needed > 0 ? Shape.notWhole : Shape.whole, from, to);
      this.threads.fill(tid, from, to);
    }
    if (runs.length > 0)
      this.edges.set(edges.subarray(0, runs[runs.length - 1].to - runs[0].from), runs[0].from);
  }
}
