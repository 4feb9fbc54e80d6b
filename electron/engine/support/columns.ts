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
    if (this.length === this.values.length) {
      const larger = new this.type(this.length * 2);
      larger.set(this.values);
      this.values = larger;
    }
    this.values[this.length] = value;
    return this.length++;
  }

  view(): T {
    return this.values.subarray(0, this.length) as T;
  }
}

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
