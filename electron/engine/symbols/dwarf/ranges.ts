/** The addresses that an entry covers, and an index of such ranges. */
import type { ByteSource } from '../../binary/byte-source.ts';
import { Cursor } from '../../binary/cursor.ts';
import { Column, lastAtOrBefore, sortedOrder } from '../../support/columns.ts';
import { Attribute, type Entry } from './entries.ts';
import { Form, readOffset } from './forms.ts';
import type { Unit } from './unit.ts';

type RangeVisitor = (start: number, end: number) => void;

const LONGEST_ITEM = 21;
const ITEMS_READ = 256;

/** Linkers point what describes a dropped function at 0, 1, -1 or -2. */
export function isDiscarded(address: number): boolean {
  return address >= -2 && address <= 1;
}

function refilled(bytes: ByteSource, cursor: Cursor): Cursor {
  return cursor.remaining < LONGEST_ITEM ? Cursor.upTo(bytes, cursor.offset, ITEMS_READ) : cursor;
}

/** Before DWARF 5: pairs of addresses, where a first of -1 sets the base. */
function visitPairs(unit: Unit, offset: number, initialBase: number, visit: RangeVisitor): void {
  const bytes = (unit.skeleton ?? unit).list.sections('ranges');
  const shift = unit.skeleton?.root.value(Attribute.splitRangesBase) ?? 0;
  let cursor = Cursor.upTo(bytes, offset + shift, ITEMS_READ);
  for (let base = initialBase, isLive = true; ; cursor = refilled(bytes, cursor)) {
    const [start, end] = [cursor.distance64(), cursor.distance64()];
    if (start === 0 && end === 0) return;
    if (start === -1) [base, isLive] = [end, !isDiscarded(end)];
    else if (isLive) visit(base + start, base + end);
  }
}

function listOffset(unit: Unit, entry: Entry): number {
  const value = entry.values[Attribute.ranges];
  if (entry.forms[Attribute.ranges] !== Form.rnglistx) return value;
  const base = unit.root.value(Attribute.rangeListsBase) ?? 4 + 2 * unit.offsetBytes;
  const slot = unit.list
    .sections('rnglists')
    .cursor(base + value * unit.offsetBytes, unit.offsetBytes);
  return base + readOffset(slot, unit);
}

function visitList(unit: Unit, offset: number, initialBase: number, visit: RangeVisitor): void {
  const bytes = unit.list.sections('rnglists');
  let cursor = Cursor.upTo(bytes, offset, ITEMS_READ);
  for (let base = initialBase, isLive = true; ; cursor = refilled(bytes, cursor)) {
    const kind = cursor.u8();
    if (kind === 0) return;
    if (kind > 7) cursor.fail(`${kind} is no kind of range`);
    if (kind === 4) {
      const [start, end] = [cursor.uleb(), cursor.uleb()];
      if (isLive) visit(base + start, base + end);
      continue;
    }
    // Kinds 1 to 3 and 5 to 7 are a base, a start and end, and a start and length.
    const read = (): number =>
      kind < 4 ? unit.indexedAddress(cursor.uleb()) : cursor.distance64();
    const start = read();
    if (kind % 4 === 1) [base, isLive] = [start, !isDiscarded(start)];
    else visit(start, kind % 4 === 2 ? read() : start + cursor.uleb());
  }
}

export function visitRanges(unit: Unit, entry: Entry, visit: RangeVisitor): void {
  const visitLive: RangeVisitor = (start, end) =>
    void (start < end && !isDiscarded(start) && visit(start, end));
  if (entry.has(Attribute.ranges)) {
    const owner = unit.skeleton ?? unit;
    const base = owner.address(owner.root, Attribute.lowPc) ?? 0;
    return (unit.version === 5 ? visitList : visitPairs)(
      unit,
      listOffset(unit, entry),
      base,
      visitLive,
    );
  }
  const start = unit.address(entry, Attribute.lowPc);
  if (start === undefined || !entry.has(Attribute.highPc)) return;
  visitLive(start, unit.address(entry, Attribute.highPc) ?? start + entry.values[Attribute.highPc]);
}

/** Ranges that may nest, each with a number. Add them all, and then look up. */
export class RangeIndex {
  private readonly starts = new Column(Float64Array);
  private readonly ends = new Column(Float64Array);
  private readonly values = new Column(Float64Array);
  /** With the furthest end up to each position, which says when to stop looking back. */
  private sorted: { order: Uint32Array; reach: Float64Array } | undefined;

  add(start: number, end: number, value: number): void {
    this.starts.push(start);
    this.ends.push(end);
    this.values.push(value);
  }

  private sort(): NonNullable<RangeIndex['sorted']> {
    const order = sortedOrder(this.starts.view());
    const reach = new Float64Array(order.length);
    for (let position = 0, furthest = -Infinity; position < order.length; position++) {
      reach[position] = furthest = Math.max(furthest, this.ends.values[order[position]]);
    }
    return { order, reach };
  }

  /** Of the ranges that hold the address, the one that starts last, or else was added last. */
  find(address: number): number | undefined {
    const { order, reach } = (this.sorted ??= this.sort());
    let position = lastAtOrBefore(order.length, (each) => this.starts.values[order[each]], address);
    for (; position >= 0 && reach[position] > address; position--) {
      if (this.ends.values[order[position]] > address) return this.values.values[order[position]];
    }
    return undefined;
  }
}
