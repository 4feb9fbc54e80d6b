/** Which samples a batch may take, in the words that native/bulk/plain_walk.h reads. */
import type { Capture } from '../process/capture.ts';
import type { SampledEvent } from '../process/samples/events.ts';
import { MOST_FRAMES } from '../unwind/frame-list.ts';
import { JUDGED_FRAMES } from '../unwind/roots/stack-end.ts';
import { NEAR_BYTES } from '../unwind/roots/stack-switch.ts';
import { signOfClone } from '../unwind/roots/thread-start.ts';
import type { Unwinder } from '../unwind/unwinders.ts';
import { joinsCuts, unwinderFor } from './copy-walk.ts';
import { FULL_COPY_BYTES } from './sample-memory.ts';
import { chainLimitOf, recordedRegisters } from './sample-thread.ts';

const Takes = { nothing: 0, whole: 1, cut: 2, chain: 3 };
const LARGEST_WORD = 2 ** 30;

export interface BatchTerms {
  events: Int32Array;
  limits: Int32Array;
  /** Some event's samples can be taken. */
  isOfUse: boolean;
}

export function termsOf(capture: Capture, unwinder: Unwinder, takesCuts: boolean): BatchTerms {
  const { arch, sampled } = capture;
  const takenOf = (event: SampledEvent): number => {
    const { follows } = unwinderFor(unwinder, event);
    if (event.isBorrowed || event.isGap) return Takes.nothing;
    if (event.stack === 'none' && event.hasChain && follows === 'kernel-fp') return Takes.chain;
    if (event.stack !== 'copy' || follows !== 'tables') return Takes.nothing;
    return takesCuts || !joinsCuts(capture, unwinder, event) ? Takes.cut : Takes.whole;
  };
  const events = sampled.flatMap((event) => [
    recordedRegisters(event, arch.pc),
    takenOf(event),
    Math.min(event.stackBytes, LARGEST_WORD),
    Math.min(chainLimitOf(capture, event), LARGEST_WORD),
  ]);
  const limits = [MOST_FRAMES - 1, JUDGED_FRAMES, NEAR_BYTES, FULL_COPY_BYTES];
  return {
    events: Int32Array.from(events),
    limits: Int32Array.of(...limits, ...signOfClone(arch)),
    isOfUse: sampled.some((event) => takenOf(event) !== Takes.nothing),
  };
}
