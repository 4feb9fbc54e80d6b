import { RangeMap, type Range } from './range-map.ts';

const HALF_RANGE = 2 ** 32;

/** A set of addresses, as ranges that neither touch nor overlap. */
export class Regions {
  private readonly ranges: RangeMap<Range>;

  constructor(ranges = new RangeMap<Range>()) {
    this.ranges = ranges;
  }

  around(address: number): Range | undefined {
    // Most words of a stack are far from any code, and are dismissed here.
    return address < this.ranges.span.start ? undefined : this.ranges.at(address);
  }

  /** The start of the range that holds an address. */
  startOf(address: number): number | undefined {
    return this.around(address)?.start;
  }

  /** From the first range to the last. */
  get span(): Range {
    const { start, end } = this.ranges.span;
    return { start, end };
  }

  has(address: number): boolean {
    return this.around(address) !== undefined;
  }

  /** Visits the words of a stack that point into the set. `mask` is for their upper halves. */
  visitPointers(halves: Int32Array, mask: number, visit: (word: number, at: number) => void): void {
    const lowest = this.ranges.span.start;
    // The kernel's vsyscall page would put every word within the bounds.
    const highest = this.ranges.before(Number.MAX_SAFE_INTEGER)?.end ?? 0;
    const [first, last] = [(lowest / HALF_RANGE) | 0, (highest / HALF_RANGE) | 0];
    for (let at = 1; at < halves.length; at += 2) {
      const high = halves[at] & mask;
      if (high < first || high > last) continue;
      const word = (halves[at - 1] >>> 0) + high * HALF_RANGE;
      if (word >= lowest && word < highest && this.has(word)) visit(word, 4 * (at - 1));
    }
  }

  covers(start: number, end: number): boolean {
    const range = this.around(start);
    return range !== undefined && end <= range.end;
  }

  add(start: number, end: number): void {
    if (this.covers(start, end)) return;
    this.ranges.set({
      start: this.around(start - 1)?.start ?? start,
      end: this.around(end)?.end ?? end,
    });
  }

  remove(start: number, end: number): void {
    this.ranges.clear(start, end);
  }

  copy(): Regions {
    return new Regions(this.ranges.copy());
  }
}
