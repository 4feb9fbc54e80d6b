/**
 * Finds the binaries that some unwinder could reach, without unwinding: every word of a sample is
 * taken for a frame. Processes are not told apart, which can only keep too much.
 */
import { WORD_RANGE } from '../../bytes/addresses.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { hostArchitecture } from '../perf/access.ts';
import { showWords, type WordTaker } from '../sampling/sample-words.ts';

const GRANULE_BITS = 20;
const GRANULE_BYTES = 2 ** GRANULE_BITS;
const SLOTS = 1 << 16;
/** A binary that is mapped at ever more places is kept, which bounds what is remembered of it. */
const MOST_GRANULES = 4096;

interface Range {
  start: number;
  end: number;
  image: number;
}

function slotOf(low: number, high: number): number {
  return ((low >>> GRANULE_BITS) ^ Math.imul(high, 40503)) & (SLOTS - 1);
}

export class Reach implements WordTaker {
  private readonly onReached: (image: number) => void;
  private readonly addressMask = hostArchitecture().addressMask;
  /** The mappings of binaries not yet reached, by a hash of their addresses. */
  private readonly slots = new Array<Range[] | undefined>(SLOTS).fill(undefined);
  private readonly waiting = new Map<number, number[]>();
  private readonly reached = new Set<number>();

  constructor(onReached: (image: number) => void) {
    this.onReached = onReached;
  }

  noteMapping(image: number, start: number, end: number): void {
    if (this.reached.has(image)) return;
    const own = this.waiting.get(image) ?? [];
    this.waiting.set(image, own);
    for (let at = start - (start % GRANULE_BYTES); at <= end; at += GRANULE_BYTES) {
      const slot = slotOf(at % WORD_RANGE, Math.floor(at / WORD_RANGE));
      (this.slots[slot] ??= []).push({ start, end, image });
      if (own.push(slot) > MOST_GRANULES) return this.reach(image);
    }
  }

  examine(sample: Sample): void {
    if (this.waiting.size > 0) showWords(sample, this);
  }

  meet(low: number, signedHigh: number): void {
    const high = signedHigh & this.addressMask;
    const ranges = this.slots[slotOf(low, high)];
    if (ranges === undefined) return;
    const address = (low >>> 0) + high * WORD_RANGE;
    // A call that ends a mapping returns to just past it.
    for (const { start, end, image } of ranges) {
      if (start <= address && address <= end) this.reach(image);
    }
  }

  private reach(image: number): void {
    if (this.reached.has(image)) return;
    this.reached.add(image);
    for (const slot of this.waiting.get(image) ?? []) {
      const rest = this.slots[slot]?.filter((range) => range.image !== image);
      this.slots[slot] = rest?.length ? rest : undefined;
    }
    this.waiting.delete(image);
    this.onReached(image);
  }
}
