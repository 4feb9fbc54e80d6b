import type { FrameRule } from '../../arch/rules/frame-rule.ts';
import type { FileOffset, Hex } from '../../bytes/addresses.ts';
import { Column, integerOrder, lastAtOrBefore, unboxed } from '../../support/columns.ts';
import { LIMITS, overLimit } from '../../support/limits.ts';
import type { Work } from '../../support/work.ts';
import type { TableSource } from './sources.ts';

export type { TableSource };
/** Tables, and what stands in where they are silent. */
export type RuleSource = TableSource | 'plt' | 'signal' | 'inferred' | 'frame-pointer';

/** One function's record: an FDE, or its like. Addresses are module offsets; `end` is exclusive. */
export interface TableEntry {
  start: number;
  end: number;
  /** Where the record is in its table. */
  offset: number;
}

/** Return true to stop. */
export type RowVisitor = (start: number, end: number, rule: FrameRule) => boolean | void;

export interface TableDamage {
  offset: number;
  problem: string;
}

export interface EntryIndex {
  readonly count: number;
  /** In order of start address. */
  at(index: number): TableEntry;
  readonly damage: readonly TableDamage[];
}

/** A record decoded field by field, beside its bytes. */
export interface RecordListing {
  title: string;
  lines: RecordLine[];
}

export interface RecordLine {
  offset: Hex;
  size: number;
  /** In hexadecimal, cut short if they are many. */
  bytes: string;
  text: string;
  /** The first code address for which the line holds. */
  from?: Hex;
}

export interface UnwindTable {
  readonly source: TableSource;
  /** The file that holds it, which may be a separate debug file. */
  readonly file: string;
  /** Null where the table is stored compressed. */
  readonly fileOffset: FileOffset | null;
  readonly size: number;
  /** What is doubtful about the answers that it has given. */
  readonly caveat?: string | null;
  find(address: number): TableEntry | undefined;
  index(): Work<EntryIndex>;
  /**
   * Visits rows in order. Throws FormatError on damage, after the rows that precede it. Unless
   * `everyRegister` is set, rules may leave out the registers that are no part of a stack delta.
   */
  rows(entry: TableEntry, visit: RowVisitor, everyRegister?: boolean): void;
  describe(entry: TableEntry): RecordListing[];
}

/** A rule with the addresses that it covers and the place that it came from. */
export interface Row {
  start: number;
  end: number;
  rule: FrameRule;
  source: RuleSource;
  origin: { table: UnwindTable; entry: TableEntry } | null;
  /** The most stack that the function has held up to this row; Infinity where unknown. */
  deepest: number;
}

export type EntryColumns = [starts: Float64Array, ends: Float64Array, offsets: Float64Array];

/** An index for tables whose entries come in any order. */
export class SortedEntries implements EntryIndex {
  readonly damage: TableDamage[] = [];
  private readonly starts = new Column(Float64Array);
  private readonly ends = new Column(Float64Array);
  private readonly offsets = new Column(Float64Array);
  private order: Uint32Array | undefined;

  add({ start, end, offset }: TableEntry): void {
    this.starts.push(start);
    this.ends.push(end);
    this.offsets.push(offset);
    this.order = undefined;
  }

  /** `fill` writes up to `most` entries, and returns their number. Gives the offset of the last. */
  addMany(most: number, fill: (room: EntryColumns) => number): number | undefined {
    const { starts, ends, offsets, count } = this;
    const roomIn = (column: Column<Float64Array>): Float64Array => {
      column.reserve(most);
      return column.values.subarray(count, count + most);
    };
    const added = fill([roomIn(starts), roomIn(ends), roomIn(offsets)]);
    if (added === 0) return undefined;
    starts.length = ends.length = offsets.length = count + added;
    this.order = undefined;
    return unboxed(offsets.values[count + added - 1]);
  }

  /** False once there is so much that the rest of the table is not worth reading. */
  addDamage(offset: number, problem: string): boolean {
    const isLast = this.damage.length === LIMITS.damagedRecords.most;
    const rest = isLast
      ? `; the table is ${overLimit(LIMITS.damagedRecords)}, so the rest is not read`
      : '';
    this.damage.push({ offset, problem: problem + rest });
    return !isLast;
  }

  get count(): number {
    return this.starts.length;
  }

  private get slots(): Uint32Array {
    return (this.order ??= integerOrder(this.starts.view()));
  }

  /** In order of start address. */
  sortedEnds(): Float64Array {
    const {
      slots,
      ends: { values },
    } = this;
    const ends = new Float64Array(slots.length);
    for (let index = 0; index < slots.length; index++) ends[index] = values[slots[index]];
    return ends;
  }

  at(index: number): TableEntry {
    const slot = this.slots[index];
    return {
      start: unboxed(this.starts.values[slot]),
      end: unboxed(this.ends.values[slot]),
      offset: unboxed(this.offsets.values[slot]),
    };
  }
}

export function lastEntryFrom(index: EntryIndex, address: number): number {
  return lastAtOrBefore(index.count, (position) => index.at(position).start, address);
}

/** For each entry of an index, the nearest one before it that ends later, or -1. */
const outerEntries = new WeakMap<SortedEntries, Int32Array>();

function outerEntriesOf(index: SortedEntries): Int32Array {
  let outer = outerEntries.get(index);
  if (outer !== undefined) return outer;
  outer = new Int32Array(index.count);
  const ends = index.sortedEnds();
  for (let position = 0; position < outer.length; position++) {
    let before = position - 1;
    while (before >= 0 && ends[before] <= ends[position]) before = outer[before];
    outer[position] = before;
  }
  outerEntries.set(index, outer);
  return outer;
}

/** Entries should not nest, but where some do, the addresses between them belong to the outer one. */
export function findEntry(index: SortedEntries, address: number): TableEntry | undefined {
  let position = lastEntryFrom(index, address);
  for (; position >= 0; position = outerEntriesOf(index)[position]) {
    const entry = index.at(position);
    if (address < entry.end) return entry;
  }
  return undefined;
}
