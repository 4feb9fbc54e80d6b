import { Column, lastAtOrBefore } from '../support/columns.ts';
import type { Work } from '../support/work.ts';
import type { EntryIndex, TableEntry, UnwindTable } from './unwind-table.ts';

const ENTRIES_PER_STEP = 4096;

/** A range of addresses, and the entry that answers for it. */
export interface Piece {
  start: number;
  end: number;
  table: UnwindTable;
  entry: TableEntry;
}

/** Which entry of which table answers for each address, in address order. */
export class Coverage {
  readonly starts = new Column(Float64Array);
  readonly ends = new Column(Float64Array);
  private readonly sourceOf = new Column(Uint8Array);
  private readonly positions = new Column(Uint32Array);
  private readonly sources: { table: UnwindTable; index: EntryIndex }[];

  private constructor(sources: Coverage['sources']) {
    this.sources = sources;
  }

  /**
   * Each table fills the gaps of those before it. Within one table, an entry that starts inside
   * another takes precedence over it, unless `keepOverlaps` asks for both.
   */
  static *of(tables: Iterable<UnwindTable>, keepOverlaps = false): Work<Coverage> {
    const sources: Coverage['sources'] = [];
    let coverage = new Coverage(sources);
    for (const table of tables) {
      const index = yield* table.index();
      coverage = yield* coverage.filledFrom(sources.push({ table, index }) - 1, keepOverlaps);
    }
    return coverage;
  }

  get count(): number {
    return this.starts.length;
  }

  at(piece: number): Piece {
    const { table, index } = this.sources[this.sourceOf.values[piece]];
    const entry = index.at(this.positions.values[piece]);
    return { start: this.starts.values[piece], end: this.ends.values[piece], table, entry };
  }

  /** The last piece that starts at or before the address, or -1. */
  lastFrom(address: number): number {
    return lastAtOrBefore(this.count, (piece) => this.starts.values[piece], address);
  }

  private add(start: number, end: number, source: number, position: number): void {
    if (start >= end) return;
    this.starts.push(start);
    this.ends.push(end);
    this.sourceOf.push(source);
    this.positions.push(position);
  }

  private *filledFrom(source: number, keepOverlaps: boolean): Work<Coverage> {
    const filled = new Coverage(this.sources);
    const { starts, ends } = this;
    let copied = 0;
    let coveredUntil = -Infinity;
    const copyNext = (): void => {
      const [start, end] = [starts.values[copied], ends.values[copied]];
      filled.add(start, end, this.sourceOf.values[copied], this.positions.values[copied++]);
      coveredUntil = Math.max(coveredUntil, end);
    };
    const fill = (start: number, end: number, position: number): void => {
      while (copied < this.count && starts.values[copied] < end) {
        filled.add(Math.max(start, coveredUntil), starts.values[copied], source, position);
        copyNext();
      }
      filled.add(Math.max(start, coveredUntil), end, source, position);
    };
    yield* visitRanges(this.sources[source].index, keepOverlaps, fill);
    while (copied < this.count) copyNext();
    return filled;
  }
}

function* visitRanges(
  index: EntryIndex,
  keepOverlaps: boolean,
  visit: (start: number, end: number, position: number) => void,
): Work<void> {
  const open: { end: number; position: number }[] = [];
  let reached = -Infinity;
  const closeUpTo = (limit: number): void => {
    for (let inner = open.at(-1); inner && reached < limit; inner = open.at(-1)) {
      const end = Math.min(inner.end, limit);
      if (reached < end) visit(reached, end, inner.position);
      reached = Math.max(reached, end);
      if (inner.end <= limit) open.pop();
    }
    reached = limit;
  };
  for (let position = 0; position < index.count; position++) {
    if (position % ENTRIES_PER_STEP === 0) yield position / index.count;
    const { start, end } = index.at(position);
    if (keepOverlaps) {
      visit(start, end, position);
    } else {
      closeUpTo(start);
      open.push({ end, position });
    }
  }
  closeUpTo(Infinity);
}
