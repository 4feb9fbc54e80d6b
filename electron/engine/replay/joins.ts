import type { Join } from './neighbourhood.ts';
import type { Outlines } from './outlines.ts';
import type { KnownFrame } from './sightings.ts';

/** A sample is judged among those of its own block and of the two beside it. */
export const BLOCK = 1024;

/** For the walks over one capture. A sample is judged once, so all views of it agree. */
export interface Joins {
  /** The fewest samples that the capture had when one was judged without all its neighbours. */
  readonly judgedEarlyAt: number;
  /** If there are any, each walk by `auto` adds its own before it asks. */
  readonly outlines?: Outlines;
  /** For a sample whose stack is cut. */
  of(index: number): Join;
  /** The C library's frames beyond `main` or the thread's function. */
  startUpOf(tid: number): KnownFrame[];
}
