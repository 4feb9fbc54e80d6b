/**
 * Abbreviations, compiled into steps that pass over all that does not name code.
 *
 * Follows DWARF 5, section 7.5.3, "Abbreviations Tables":
 * https://dwarfstd.org/doc/DWARF5.pdf
 */
import type { ByteSource } from '../../bytes/byte-source.ts';
import { Cursor } from '../../bytes/cursor.ts';
import type { Column } from '../../support/columns.ts';
import { FormatError } from '../../support/errors.ts';
import { Form, lebEnd, slebAt, standardForm, ulebAt, type Encoding } from './forms.ts';
import type { UnitList } from './unit-list.ts';

/** Each is a slot in an Entry. Slot 0 takes the attributes that are not wanted. */
export const Attribute = {
  name: 1,
  linkageName: 2,
  lowPc: 3,
  highPc: 4,
  ranges: 5,
  origin: 6,
  callFile: 7,
  callLine: 8,
  lineTable: 9,
  directory: 10,
  stringOffsetsBase: 11,
  addressBase: 12,
  rangeListsBase: 13,
  splitName: 14,
  splitId: 15,
  splitRangesBase: 16,
  language: 17,
  startLine: 18,
} as const;
export const SLOT_COUNT = 19;

/** An abbreviation's traits: a bit for each slot that it fills, and these. */
export const Trait = {
  any: 1 << 20,
  hasChildren: 1 << 21,
  /** These two are only for entries that have code. */
  function: 1 << 22,
  inlinedCall: 1 << 23,
} as const;

const SLOTS = new Uint8Array(0x4000);
SLOTS[0x03] = Attribute.name;
SLOTS[0x6e] = SLOTS[0x2007] = Attribute.linkageName;
SLOTS[0x11] = Attribute.lowPc;
SLOTS[0x12] = Attribute.highPc;
SLOTS[0x55] = Attribute.ranges;
SLOTS[0x31] = SLOTS[0x47] = Attribute.origin; // abstract_origin, specification
SLOTS[0x58] = Attribute.callFile;
SLOTS[0x59] = Attribute.callLine;
SLOTS[0x3b] = Attribute.startLine; // decl_line
SLOTS[0x10] = Attribute.lineTable;
SLOTS[0x13] = Attribute.language;
SLOTS[0x1b] = Attribute.directory;
SLOTS[0x72] = Attribute.stringOffsetsBase;
SLOTS[0x73] = SLOTS[0x2133] = Attribute.addressBase;
SLOTS[0x74] = Attribute.rangeListsBase;
SLOTS[0x76] = SLOTS[0x2130] = Attribute.splitName;
SLOTS[0x2131] = Attribute.splitId;
SLOTS[0x2132] = Attribute.splitRangesBase;

/** The tags whose attributes are kept. */
const TAG_TRAITS = new Int32Array(0x80);
TAG_TRAITS[0x11] = TAG_TRAITS[0x3c] = TAG_TRAITS[0x4a] = Trait.any; // the kinds of unit
TAG_TRAITS[0x2e] = Trait.function;
TAG_TRAITS[0x1d] = Trait.inlinedCall;

const CODE_SLOTS = (1 << Attribute.lowPc) | (1 << Attribute.ranges);
/** A table does not say how long it is. No one abbreviation may be longer than this. */
const BYTES_READ = 2048;
/** Left unread, as one read past the end of an array has V8 compile the loop anew. */
const OVERSHOOT_BYTES = 16;

/**
 * One table. In `steps`, an abbreviation is its traits and then two words for each value that is
 * wanted or has no fixed width: `bytesBefore << 16 | slot << 8 | form`, and its implicit constant.
 * A last word, with form 0, has the bytes that remain.
 */
export class Abbreviations {
  /** Where each code's steps start. */
  readonly starts: (number | undefined)[] = [0];
  /** Shared by the tables of a file. */
  readonly steps: Column<Int32Array>;
  /** Where the table is in its section. */
  readonly offset: number;
  private readonly list: UnitList;
  private readonly source: ByteSource;
  private readonly encoding: Encoding;
  private next: number;
  private isComplete = false;

  constructor(list: UnitList, offset: number, encoding: Encoding, steps: Column<Int32Array>) {
    this.list = list;
    this.source = list.sections('abbrev');
    this.offset = this.next = offset;
    this.encoding = encoding;
    this.steps = steps;
  }

  /** Reads as far as one code, since indexing wants one entry of each unit; or else reads all. */
  load(code = -1): void {
    while (!this.isComplete && (code < 0 || this.starts[code] === undefined)) {
      const { bytes, index, end } = Cursor.upTo(this.source, this.next, BYTES_READ);
      this.steps.reserve(BYTES_READ + 8);
      const limit = end - index < BYTES_READ ? end : end - OVERSHOOT_BYTES;
      const stop = this.compile(bytes, index, limit, code);
      this.next += stop - index;
      this.list.spend('abbrev', stop - index);
      // Some linkers leave out the zero that ends the section's last table.
      this.isComplete = stop < end ? bytes[stop] === 0 : this.next === this.source.size;
      if (stop === index && !this.isComplete) {
        const problem = 'an abbreviation has an unknown form, or no end';
        throw new FormatError(this.source.name, this.next, problem);
      }
    }
  }

  /** Returns where it stopped: after `lastCode`, or before what is not a whole abbreviation. */
  private compile(bytes: Uint8Array, start: number, end: number, lastCode: number): number {
    const { encoding, starts, steps } = this;
    const { widths } = encoding;
    const words = steps.values;
    let done = start;
    for (let code = 0; code !== lastCode && done < end && bytes[done] !== 0;) {
      code = ulebAt(bytes, done);
      let at = lebEnd(bytes, done);
      const tagTraits = bytes[at] < 0x80 ? TAG_TRAITS[bytes[at]] : 0;
      at = lebEnd(bytes, at);
      let traits = bytes[at++] === 0 ? Trait.any : Trait.any | Trait.hasChildren;
      let step = steps.length + 1;
      let bytesBefore = 0;
      for (;;) {
        if (at + 2 > end) return done;
        let name = bytes[at++];
        if (name >= 0x80) {
          name = ulebAt(bytes, at - 1);
          at = lebEnd(bytes, at);
        }
        let form = bytes[at++];
        if (form === 0) break;
        if (form >= widths.length || widths[form] < 0) {
          form = standardForm(ulebAt(bytes, at - 1), encoding);
          at = lebEnd(bytes, at - 1);
          if (form === 0) return done;
        }
        const slot = tagTraits !== 0 && name < SLOTS.length ? SLOTS[name] : 0;
        const width = widths[form];
        if (slot === 0 && width >= 0) bytesBefore += width;
        else {
          words[step] = (bytesBefore << 16) | (slot << 8) | form;
          words[step + 1] = form === Form.implicitConst ? slebAt(bytes, at) : 0;
          step += 2;
          bytesBefore = 0;
          traits |= 1 << slot;
        }
        if (form === Form.implicitConst) at = lebEnd(bytes, at);
      }
      if (at > end) return done;
      words[steps.length] = traits & CODE_SLOTS ? traits | tagTraits : traits;
      words[step] = bytesBefore << 16;
      starts[code] = steps.length;
      steps.length = step + 1;
      done = at;
    }
    return done;
  }
}
