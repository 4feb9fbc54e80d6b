import { UNWINDER } from '../unwind/unwinders.ts';
import type { Frames } from './calls.ts';
import { Outlines, Shape } from './outlines.ts';
import { PlainStacks } from './plain-stacks.ts';
import type { Replay } from './replay.ts';
import { isSeen, Surveyor, type Cut, type Seen } from './sightings.ts';

const LISTED_WORDS = 1 << 16;

/** Sights samples that have no later read, by native batches where it can, and outlines them. */
export class CopySurveyor {
  readonly outlines: Outlines;
  readonly surveyor: Surveyor;
  private readonly replay: Replay;
  private readonly plain: PlainStacks;
  private readonly listed = new Int32Array(LISTED_WORDS);
  private readonly stack: Frames & { slots: number[] } = { frames: [], slots: [], depth: 0 };
  /** How many samples to walk here before the next batch. */
  private rest = 0;

  constructor(replay: Replay) {
    this.replay = replay;
    this.outlines = new Outlines(replay.sampleCount);
    this.surveyor = new Surveyor(replay);
    this.plain = new PlainStacks(replay, UNWINDER.auto, this.surveyor.stream, true);
  }

  /** Valid until the next call. Its slots count from the stack pointer, which is `origin`. */
  private stackListedAt(start: number, origin: number): Frames {
    const { listed, stack } = this;
    const { all } = this.replay.sites;
    const depth = (stack.depth = listed[start]);
    for (let frame = 0; frame < depth; frame++) {
      const slot = listed[start + 1 + depth + frame];
      stack.frames[frame] = all[listed[start + 1 + frame]];
      stack.slots[frame] = slot < 0 ? NaN : origin + slot;
    }
    return stack;
  }

  /** Returns the first sample that it has not taken. */
  private sightBatch(first: number, end: number, wholes: Seen[]): number {
    const { outlines, plain, listed } = this;
    const runs = plain.list(first, end, listed);
    outlines.noteBatch(runs, plain.edges);
    let start = 0;
    for (const { from, to, tid, needed } of runs) {
      for (let index = from; index < to; index++, start += 1 + 2 * listed[start]) {
        if (needed > 0) continue;
        const stack = this.stackListedAt(start, outlines.edges[index]);
        const top = stack.slots[stack.depth - 1];
        const innermost = this.surveyor.calls.add(stack, top)[stack.depth - 2];
        // Only reads are judged by time.
        wholes.push({ index, tid: tid >>> 0, time: 0, stack: { top, innermost } });
      }
    }
    return runs.at(-1)?.to ?? first;
  }

  private sightOne(index: number, wholes: Seen[]): void {
    const { surveyor, outlines } = this;
    const sighting = surveyor.sight(index);
    outlines.noteWalk(index, sighting.tid, surveyor.walk);
    if (isSeen(sighting)) wholes.push(sighting);
    else outlines.shapes[index] = Shape.notWhole;
  }

  findThread(index: number): void {
    this.outlines.threads[index] = this.surveyor.stream.at(index).tid;
    this.outlines.shapes[index] = Shape.unwalked;
  }

  /** The whole stacks among these samples, which all have outlines afterwards. */
  wholeAmong(first: number, end: number): Seen[] {
    const { shapes } = this.outlines;
    const wholes: Seen[] = [];
    for (let index = first; index < end;) {
      let to = index;
      while (to < end && shapes[to] <= Shape.whole) to++;
      while (index < to) {
        if (this.rest === 0) {
          const reached = this.sightBatch(index, to, wholes);
          this.rest = this.plain.resumeAfter(index, reached) - reached;
          index = reached;
        }
        for (; this.rest > 0 && index < to; this.rest--) this.sightOne(index++, wholes);
      }
      index++;
    }
    return wholes;
  }

  cutAt(index: number): Cut | undefined {
    const run = this.plain.list(index, index + 1, this.listed).at(0);
    if (run === undefined) return this.surveyor.sight(index).cut;
    const [missingSlot] = this.plain.edges;
    const stack = this.stackListedAt(0, missingSlot + 8 - run.needed);
    return this.surveyor.cutOf(stack, stack.depth - 1, missingSlot);
  }
}
