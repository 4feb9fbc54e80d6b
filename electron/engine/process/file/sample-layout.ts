/**
 * What the sample encoder and decoder agree on.
 *
 * Both keep, for each thread, its last registers and a ring of stack words indexed by address. A
 * sample stores only what differs from those, so the unchanged outer frames of a stack cost
 * nothing, however far the stack pointer has moved.
 */
import type { EventOf } from '../samples/events.ts';

export const SampleFlag = { inKernel: 1, newThread: 2, laterRead: 16, runtimeWords: 32 } as const;
export const ABI_SHIFT = 2;
/** A key chunk comes before the rings that have outgrown their first size hold more words than this. */
export const MOST_GROWN_WORDS = 16 << 20;

/** The ring's size in 8-byte words: the least power of two that holds one stack copy. */
export function ringWords(stackBytes: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(1, stackBytes / 8)));
}

export function ringSlot(stackPointerLow: number, words: number): number {
  return (stackPointerLow >>> 3) & (words - 1);
}

export function hasReadings({ events }: EventOf<'start'>): boolean {
  return events?.some(({ stack }) => stack === 'readings') ?? false;
}

/** The oldest format that can hold such samples. */
export function formatFor(start: EventOf<'start'>): number {
  if (start.readsRuntimes) return 5;
  if (start.wholeStacks) return 4;
  return hasReadings(start) ? 3 : start.events ? 2 : 1;
}
