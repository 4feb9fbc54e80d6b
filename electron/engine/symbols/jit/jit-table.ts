import type { JitCode } from './jit-code.ts';

const SMALLEST_BUCKET = 4096;
/** Each level's buckets are this many times those of the one before, so an entry is in only a few. */
const LEVEL_STEP = 16;

/** Each bucket holds indexes into `entries`, in rising order. */
interface Level {
  bucketBytes: number;
  buckets: Map<number, number[]>;
}

function covers({ start, size }: JitEntry, address: number): boolean {
  return start <= address && address < start + size;
}

export interface JitEntry extends Omit<JitCode, 'timestamp'> {
  /** Undefined where it is not known when the code was there. */
  time?: number;
}

/** The code that one JIT's file describes. Addresses are reused, so entries overlap. */
export class JitTable<Entry extends JitEntry> {
  readonly entries: Entry[] = [];
  private readonly levels: Level[] = [];

  add(entry: Entry): void {
    const index = this.entries.push(entry) - 1;
    const { bucketBytes, buckets } = this.levelFor(entry.size);
    for (
      let at = Math.floor(entry.start / bucketBytes);
      at * bucketBytes < entry.start + entry.size;
      at++
    ) {
      const bucket = buckets.get(at);
      if (bucket) bucket.push(index);
      else buckets.set(at, [index]);
    }
  }

  private levelFor(size: number): Level {
    let bucketBytes = SMALLEST_BUCKET;
    while (size > LEVEL_STEP * bucketBytes) bucketBytes *= LEVEL_STEP;
    let level = this.levels.find((each) => each.bucketBytes === bucketBytes);
    if (level === undefined) this.levels.push((level = { bucketBytes, buckets: new Map() }));
    return level;
  }

  overlapsAny({ start, size }: JitEntry): boolean {
    const overlaps = (entry: JitEntry): boolean =>
      entry.start < start + size && start < entry.start + entry.size;
    if (size / SMALLEST_BUCKET > this.entries.length) return this.entries.some(overlaps);
    return this.levels.some(({ bucketBytes, buckets }) => {
      for (let at = Math.floor(start / bucketBytes); at * bucketBytes < start + size; at++) {
        if (buckets.get(at)?.some((index) => overlaps(this.entries[index]))) return true;
      }
      return false;
    });
  }

  /** All that ever covered an address, latest first. */
  covering(address: number): Entry[] {
    return this.levels
      .flatMap(({ bucketBytes, buckets }) => buckets.get(Math.floor(address / bucketBytes)) ?? [])
      .sort((a, b) => b - a)
      .map((index) => this.entries[index])
      .filter((entry) => covers(entry, address));
  }

  /** What was at an address at a moment. Called for every frame, so it allocates nothing. */
  at(address: number, time: number): Entry | undefined {
    let index = -1;
    for (const { bucketBytes, buckets } of this.levels) {
      const bucket = buckets.get(Math.floor(address / bucketBytes));
      if (bucket) index = Math.max(index, this.latest(bucket, address, time));
    }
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
