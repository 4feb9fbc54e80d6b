import { bulk } from './native.ts';
import type { Range } from './range-map.ts';

/** See native/bulk/ranges.h. */
interface Native {
  sortOrder(keys: Float64Array, order: Uint32Array): void;
  sortRanges(ranges: Float64Array, sorted: Float64Array): void;
}

type NumberArray = Uint8Array | Int32Array | Uint32Array | Float64Array;

/** A typed array that grows as values are appended. */
export class Column<T extends NumberArray> {
  /** Holds spare room past `length`, and is replaced when it grows. */
  values: T;
  length = 0;
  private readonly type: new (length: number) => T;

  constructor(type: new (length: number) => T) {
    this.type = type;
    this.values = new type(256);
  }

  /** Returns the new value's index. */
  push(value: number): number {
    if (this.length === this.values.length) this.reserve(1);
    this.values[this.length] = value;
    return this.length++;
  }

  /** Makes room for a writer that fills `values` and moves `length` on itself. */
  reserve(count: number): void {
    if (this.length + count <= this.values.length) return;
    const larger = new this.type(Math.max(this.length + count, 2 * this.values.length));
    larger.set(this.view());
    this.values = larger;
  }

  view(): T {
    return this.values.subarray(0, this.length) as T;
  }
}

/**
 * The same integer, in V8's compact form if it fits. A sum of large numbers, or an element of a
 * Float64Array, is boxed, and makes V8 box every field that it reaches, in all objects of that class.
 */
export const unboxed = Math.trunc;

/** The last index whose key is at most `target`, or -1. Keys must not fall. */
export function lastAtOrBefore(
  count: number,
  keyAt: (index: number) => number,
  target: number,
): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (keyAt(middle) <= target) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The same for the first `count` of an array, where a call for each key would cost too much. */
export function lastNotAbove(keys: Float64Array, count: number, target: number): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keys[middle] <= target) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The indexes of `keys` in rising order of key; equal keys keep their order. */
export function sortedOrder(keys: ArrayLike<number>): Uint32Array {
  const order = new Uint32Array(keys.length);
  let sorted = true;
  for (let index = 0; index < keys.length; index++) {
    order[index] = index;
    if (index > 0 && keys[index] < keys[index - 1]) sorted = false;
  }
  // A plain array's sort exploits sorted runs, which is what linkers leave.
  if (!sorted) order.set(Array.from(order).sort((a, b) => keys[a] - keys[b]));
  return order;
}

/** Like `sortedOrder`, and quicker for offsets that come in any order. */
export function integerOrder(keys: Float64Array): Uint32Array {
  const order = new Uint32Array(keys.length);
  bulk<Native>().sortOrder(keys, order);
  return order;
}

/** Up to this many ranges, looking at each costs less than sorting them. */
const FEW_RANGES = 24;
/** One range that spans all the others must not make each look at them all. */
const MOST_NESTED = 256;

/** Ranges of integers that may nest, each with a number. Add them all, and then look up. */
export class RangeIndex {
  private readonly ranges: number[] = [];
  private inOrder: SortedRanges | undefined = undefined;

  add(start: number, end: number, value: number): void {
    this.ranges.push(start, end, value);
  }

  get sorted(): SortedRanges {
    return (this.inOrder ??= new SortedRanges(new Float64Array(this.ranges)));
  }

  /** Of the ranges that hold the address, the one that starts last, or else was added last. */
  find(address: number): number | undefined {
    const { ranges } = this;
    if (ranges.length > 3 * FEW_RANGES) {
      const { sorted } = this;
      const position = sorted.holding(address);
      return position < 0 ? undefined : sorted.valueAt(position);
    }
    let best = -1;
    for (let at = 0; at < ranges.length; at += 3) {
      if (ranges[at] > address || ranges[at + 1] <= address) continue;
      if (best < 0 || ranges[at] >= ranges[best]) best = at;
    }
    return best < 0 ? undefined : ranges[best + 2];
  }
}

/** Leaves the part of a stretch that is on the address's side of a boundary. */
export function cutAt(stretch: Range, boundary: number, address: number): void {
  if (boundary <= address) stretch.start = Math.max(stretch.start, boundary);
  else if (boundary < stretch.end) stretch.end = boundary;
}

/** Ranges by their position in rising order of start. */
export class SortedRanges {
  readonly count: number;
  /** Four columns: starts, ends, values, and the furthest end so far, which says when to stop looking back. */
  private readonly cells: Float64Array;

  /** Each range is three numbers: its start, its end and its value. */
  constructor(ranges: Float64Array) {
    this.count = unboxed(ranges.length / 3);
    this.cells = new Float64Array(4 * this.count);
    bulk<Native>().sortRanges(ranges, this.cells);
  }

  startAt(position: number): number {
    return unboxed(this.cells[position]);
  }

  valueAt(position: number): number {
    return unboxed(this.cells[2 * this.count + position]);
  }

  /** The last range that starts at or before the address, or -1. */
  preceding(address: number): number {
    return lastNotAbove(this.cells, this.count, address);
  }

  /** Narrows a stretch around an address until no range starts or ends within it. */
  narrow(stretch: Range, address: number): void {
    const { cells, count } = this;
    const last = this.preceding(address);
    if (last >= 0) cutAt(stretch, cells[last], address);
    if (last + 1 < count) cutAt(stretch, cells[last + 1], address);
    for (
      let position = last;
      position >= 0 && cells[3 * count + position] > stretch.start;
      position--
    ) {
      cutAt(stretch, cells[count + position], address);
      if (last - position < MOST_NESTED) continue;
      [stretch.start, stretch.end] = [address, address + 1];
      return;
    }
  }

  /** The last range that holds the address, or -1. None after `from` may start at or before it. */
  holding(address: number, from = this.preceding(address)): number {
    const { cells, count } = this;
    for (let position = from; position >= 0; position--) {
      if (cells[count + position] > address) return position;
      if (cells[3 * count + position] <= address) break;
    }
    return -1;
  }
}
