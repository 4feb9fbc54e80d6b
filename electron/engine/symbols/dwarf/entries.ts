/** Debugging information entries, of which only the attributes that name code are kept. */
import type { ByteSource } from '../../binary/byte-source.ts';
import { Cursor } from '../../binary/cursor.ts';
import { Form, readValue, type Encoding } from './forms.ts';

export const Tag = { inlinedSubroutine: 0x1d, subprogram: 0x2e } as const;

/** Each is a slot in an Entry. */
export const Attribute = {
  name: 0,
  linkageName: 1,
  lowPc: 2,
  highPc: 3,
  ranges: 4,
  origin: 5,
  callFile: 6,
  callLine: 7,
  lineTable: 8,
  directory: 9,
  stringOffsetsBase: 10,
  addressBase: 11,
  rangeListsBase: 12,
  splitName: 13,
  splitId: 14,
  splitRangesBase: 15,
} as const;
const UNWANTED = 16;

const SLOTS: Record<number, number | undefined> = {
  0x03: Attribute.name,
  0x6e: Attribute.linkageName,
  0x2007: Attribute.linkageName,
  0x11: Attribute.lowPc,
  0x12: Attribute.highPc,
  0x55: Attribute.ranges,
  0x31: Attribute.origin, // abstract_origin
  0x47: Attribute.origin, // specification
  0x58: Attribute.callFile,
  0x59: Attribute.callLine,
  0x10: Attribute.lineTable,
  0x1b: Attribute.directory,
  0x72: Attribute.stringOffsetsBase,
  0x73: Attribute.addressBase,
  0x2133: Attribute.addressBase,
  0x74: Attribute.rangeListsBase,
  0x76: Attribute.splitName,
  0x2130: Attribute.splitName,
  0x2131: Attribute.splitId,
  0x2132: Attribute.splitRangesBase,
};

interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  /** Three numbers for each attribute: its slot, its form, and its constant if it has one. */
  layout: number[];
}

const LONGEST_ABBREVIATION = 1024;

/** Read only as far as the code that is asked for, since indexing wants one entry of each unit. */
export class Abbreviations {
  private readonly bytes: ByteSource;
  private readonly known = new Map<number, Abbreviation>();
  private next: number;

  constructor(bytes: ByteSource, offset: number) {
    this.bytes = bytes;
    this.next = offset;
  }

  get(code: number): Abbreviation {
    let found = this.known.get(code);
    while (found === undefined) {
      const cursor = Cursor.upTo(this.bytes, this.next, LONGEST_ABBREVIATION);
      const number = cursor.uleb() || cursor.fail(`there is no abbreviation ${code}`);
      const read: Abbreviation = { tag: cursor.uleb(), hasChildren: cursor.u8() !== 0, layout: [] };
      for (
        let name = cursor.uleb(), form = cursor.uleb();
        form !== 0;
        name = cursor.uleb(), form = cursor.uleb()
      ) {
        read.layout.push(
          SLOTS[name] ?? UNWANTED,
          form,
          form === Form.implicitConst ? cursor.sleb() : 0,
        );
      }
      this.known.set(number, read);
      this.next = cursor.offset;
      if (number === code) found = read;
    }
    return found;
  }
}

/** One object can be refilled for each entry. */
export class Entry {
  /** 0 for the entry that ends a list of children. */
  tag = 0;
  hasChildren = false;
  readonly forms = new Array<number>(UNWANTED + 1).fill(0);
  readonly values = new Float64Array(UNWANTED + 1);
  private present = 0;

  read(cursor: Cursor, abbreviations: Abbreviations, encoding: Encoding): this {
    const code = cursor.uleb();
    this.tag = this.present = 0;
    this.hasChildren = false;
    if (code === 0) return this;
    const { tag, hasChildren, layout } = abbreviations.get(code);
    this.tag = tag;
    this.hasChildren = hasChildren;
    for (let at = 0; at < layout.length; at += 3) {
      const slot = layout[at];
      const form = layout[at + 1] === Form.indirect ? cursor.uleb() : layout[at + 1];
      this.values[slot] =
        form === Form.implicitConst ? layout[at + 2] : readValue(cursor, form, encoding);
      this.forms[slot] = form;
      this.present |= 1 << slot;
    }
    return this;
  }

  has(slot: number): boolean {
    return (this.present & (1 << slot)) !== 0;
  }

  value(slot: number): number | undefined {
    return this.has(slot) ? this.values[slot] : undefined;
  }
}
