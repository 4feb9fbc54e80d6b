import type { JitCode } from './jit-code.ts';

const BUCKET_BYTES = 4096;
/** Listing anything larger in each of its buckets would let one line take all memory. */
const LARGEST_BUCKETED = 256 * BUCKET_BYTES;

export interface JitEntry extends Omit<JitCode, 'timestamp'> {
  /** Undefined where it is not known when the code was there. */
  time?: number;
}

/** The code that one JIT's file describes. Addresses are reused, so entries overlap. */
export class JitTable<Entry extends JitEntry> {
  readonly entries: Entry[] = [];
  /** These hold indexes into `entries`, in rising order. */
  private readonly buckets = new Map<number, number[]>();
  private readonly large: number[] = [];

  add(entry: Entry): void {
    const index = this.entries.push(entry) - 1;
    const lists = entry.size > LARGEST_BUCKETED ? [this.large] : this.bucketsOf(entry);
    for (const list of lists) list.push(index);
  }

  overlapsAny(code: JitEntry): boolean {
    const overlaps = ({ start, size }: JitEntry): boolean =>
      start < code.start + code.size && code.start < start + size;
    if (code.size > LARGEST_BUCKETED) return this.entries.some(overlaps);
    return [...this.bucketsOf(code), this.large].some((list) =>
      list.some((index) => overlaps(this.entries[index])),
    );
  }

  private bucketsOf({ start, size }: JitEntry): number[][] {
    const lists: number[][] = [];
    for (let at = Math.floor(start / BUCKET_BYTES); at * BUCKET_BYTES < start + size; at++) {
      const list = this.buckets.get(at) ?? [];
      this.buckets.set(at, list);
      lists.push(list);
    }
    return lists;
  }

  /** All that ever covered an address, latest first. */
  covering(address: number): Entry[] {
    return [...(this.buckets.get(Math.floor(address / BUCKET_BYTES)) ?? []), ...this.large]
      .sort((a, b) => b - a)
      .map((index) => this.entries[index])
      .filter((entry) => covers(entry, address));
  }

  /** What was at an address at a moment. Called for every frame, so it allocates nothing. */
  at(address: number, time: number): Entry | undefined {
    const bucket = this.buckets.get(Math.floor(address / BUCKET_BYTES));
    const small = bucket ? this.latest(bucket, address, time) : -1;
    const index = Math.max(small, this.latest(this.large, address, time));
    return index < 0 ? undefined : this.entries[index];
  }

  private latest(list: number[], address: number, time: number): number {
    for (let at = list.length - 1; at >= 0; at--) {
      const entry = this.entries[list[at]];
      if (covers(entry, address) && (entry.time ?? 0) <= time) return list[at];
    }
    return -1;
  }
}

function covers({ start, size }: JitEntry, address: number): boolean {
  return start <= address && address < start + size;
}
