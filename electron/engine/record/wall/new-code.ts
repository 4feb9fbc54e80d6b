/** A stack may be written long after it was read, and its addresses are looked up as of the writing. */
import { WORD_RANGE } from '../../bytes/addresses.ts';
import type { ReportedMapping } from '../../linux/mapped-paths.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { RangeMap, type Range } from '../../support/range-map.ts';
import { hostArchitecture } from '../perf/access.ts';
import { showWords } from '../sampling/sample-words.ts';

const MOST_KEPT = 4096;

/** The files that one process has lately mapped as code. */
export class NewCode {
  private readonly mappings: (Range & { time: number })[] = [];
  private forgottenUntil = -Infinity;

  add({ start, end }: ReportedMapping, time: number): void {
    if (this.mappings.push({ start: Number(start), end: Number(end), time }) <= MOST_KEPT) return;
    this.forgottenUntil = this.mappings.splice(0, MOST_KEPT / 2).at(-1)?.time ?? time;
  }

  /** Whether a stack that held at `time` may point at code that was mapped since. */
  outdates(read: () => Sample, time: number): boolean {
    if (time < this.forgottenUntil) return true;
    const since = this.mappings.slice(this.mappings.findLastIndex((each) => each.time <= time) + 1);
    if (since.length === 0) return false;
    const [mapped, { addressMask }] = [new RangeMap<Range>(), hostArchitecture()];
    for (const range of since) mapped.set(range);
    let isReached = false;
    showWords(read(), {
      meet(low, high) {
        isReached ||= mapped.at((low >>> 0) + (high & addressMask) * WORD_RANGE) !== undefined;
      },
    });
    return isReached;
  }
}
