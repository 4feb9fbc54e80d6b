import { lastAtOrBefore } from './columns.ts';

const HALF_RANGE = 2 ** 32;

/** A set of addresses, as ranges that neither touch nor overlap. */
export class Regions {
  private ranges: { start: number; end: number }[] = [];

  private lastFrom(address: number): number {
    return lastAtOrBefore(this.ranges.length, (index) => this.ranges[index].start, address);
  }

  /** The start of the range that holds an address. */
  startOf(address: number): number | undefined {
    const { ranges } = this;
    // Most words of a stack are far from any code, and are dismissed here.
    if (
      ranges.length === 0 ||
      address < ranges[0].start ||
      address >= ranges[ranges.length - 1].end
    )
      return undefined;
    const { start, end } = ranges[this.lastFrom(address)];
    return address < end ? start : undefined;
  }

  /** From the first range to the last. */
  get span(): { start: number; end: number } {
    return { start: this.ranges.at(0)?.start ?? 0, end: this.ranges.at(-1)?.end ?? 0 };
  }

  has(address: number): boolean {
    return this.startOf(address) !== undefined;
  }

  /** Visits the words of a stack that point into the set. `mask` is for their upper halves. */
  visitPointers(halves: Int32Array, mask: number, visit: (word: number, at: number) => void): void {
    const lowest = this.ranges.at(0)?.start ?? 0;
    // The kernel's vsyscall page would put every word within the bounds.
    const highest = this.ranges.findLast(({ end }) => Number.isSafeInteger(end))?.end ?? 0;
    const [first, last] = [(lowest / HALF_RANGE) | 0, (highest / HALF_RANGE) | 0];
    for (let at = 1; at < halves.length; at += 2) {
      const high = halves[at] & mask;
      if (high < first || high > last) continue;
      const word = (halves[at - 1] >>> 0) + high * HALF_RANGE;
      if (word >= lowest && word < highest && this.has(word)) visit(word, 4 * (at - 1));
    }
  }

  covers(start: number, end: number): boolean {
    const first = this.startOf(start);
    return first !== undefined && first === this.startOf(end - 1);
  }

  add(start: number, end: number): void {
    const [first, touched] = this.touching(start, end);
    this.ranges.splice(first, touched.length, {
      start: Math.min(start, touched.at(0)?.start ?? start),
      end: Math.max(end, touched.at(-1)?.end ?? end),
    });
  }

  remove(start: number, end: number): void {
    const [first, touched] = this.touching(start, end);
    const left = [
      { start: touched.at(0)?.start ?? start, end: start },
      { start: end, end: touched.at(-1)?.end ?? end },
    ];
    this.ranges.splice(first, touched.length, ...left.filter((each) => each.start < each.end));
  }

  private touching(start: number, end: number): [first: number, Regions['ranges']] {
    const below = this.lastFrom(start);
    const first = below >= 0 && this.ranges[below].end >= start ? below : below + 1;
    return [first, this.ranges.slice(first, this.lastFrom(end) + 1)];
  }

  copy(): Regions {
    const copy = new Regions();
    copy.ranges = [...this.ranges];
    return copy;
  }
}
