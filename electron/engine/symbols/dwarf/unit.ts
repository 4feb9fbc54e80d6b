import { Cursor, readString } from '../../binary/cursor.ts';
import { lastAtOrBefore } from '../../support/columns.ts';
import { attempt, FormatError } from '../../support/errors.ts';
import { Abbreviations, Attribute, Entry } from './entries.ts';
import {
  ADDRESS_INDEX_FORMS,
  Form,
  readOffset,
  readUnitLength,
  STRING_INDEX_FORMS,
  UNIT_REFERENCE_FORMS,
  type Encoding,
} from './forms.ts';
import type { Sections } from './sections.ts';

const UnitType = { type: 2, skeleton: 4, split: 5, splitType: 6 } as const;
/** Enough for almost any entry, so that reading one does not read its unit. */
const USUAL_ENTRY_BYTES = 256;
const SUPPLEMENT_REFERENCES: number[] = [Form.gnuRefAlt, Form.refSup4, Form.refSup8];

/** The units of one `.debug_info`, of which only the headers are read at first. */
export class UnitList {
  readonly sections: Sections;
  readonly units: Unit[] = [];
  /** The file into which dwz has moved what several binaries share. */
  readonly supplement: () => UnitList | undefined;
  /** Why the list ends early, if it does. */
  readonly damage: string | null = null;

  constructor(
    sections: Sections,
    supplement: UnitList['supplement'] = () => undefined,
    skeleton?: Unit,
  ) {
    this.sections = sections;
    this.supplement = supplement;
    try {
      for (
        let offset = 0;
        offset < sections('info').size;
        offset = this.units[this.units.length - 1].end
      ) {
        this.units.push(new Unit(this, offset, skeleton));
      }
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      this.damage = error.message;
    }
  }

  unitAt(offset: number): Unit | undefined {
    return this.units[
      lastAtOrBefore(this.units.length, (index) => this.units[index].offset, offset)
    ];
  }
}

export class Unit implements Encoding {
  readonly list: UnitList;
  readonly offset: number;
  readonly end: number;
  readonly version: number;
  readonly offsetBytes: number;
  readonly firstEntry: number;
  readonly abbreviations: Abbreviations;
  /** For a unit in a `.dwo`: its stub in the binary, which holds its addresses and lines. */
  readonly skeleton: Unit | undefined;
  private readonly idOffset: number | undefined;
  private rootEntry: Entry | undefined;

  constructor(list: UnitList, offset: number, skeleton?: Unit) {
    this.list = list;
    this.offset = offset;
    this.skeleton = skeleton;
    const cursor = Cursor.upTo(list.sections('info'), offset, 48);
    ({ end: this.end, offsetBytes: this.offsetBytes } = readUnitLength(cursor));
    this.version = cursor.u16();
    if (this.version < 2 || this.version > 5)
      cursor.fail(`DWARF version ${this.version} is unknown`);
    const [type, addressBytes] = this.version === 5 ? [cursor.u8(), cursor.u8()] : [0, undefined];
    this.abbreviations = new Abbreviations(list.sections('abbrev'), readOffset(cursor, this));
    if ((addressBytes ?? cursor.u8()) !== 8) cursor.fail('addresses are not 8 bytes wide');
    if (type === UnitType.skeleton || type === UnitType.split)
      this.idOffset = cursor.skip(8).offset - 8;
    if (type === UnitType.type || type === UnitType.splitType) cursor.skip(8 + this.offsetBytes);
    this.firstEntry = cursor.offset;
    if (this.end < this.firstEntry) cursor.fail('a unit is shorter than its header');
  }

  /** The entry that describes the unit itself. */
  get root(): Entry {
    return (this.rootEntry ??= this.entryAt(this.firstEntry));
  }

  /** What ties a skeleton to its split unit. Before DWARF 5 only its top 53 bits are exact. */
  get splitId(): number | undefined {
    if (this.idOffset === undefined) return this.root.value(Attribute.splitId);
    return this.list.sections('info').cursor(this.idOffset, 8).distance64();
  }

  /** From an entry to the end of the unit, or fewer bytes. */
  cursorAt(offset: number, length = Infinity): Cursor {
    return Cursor.upTo(this.list.sections('info'), offset, Math.min(length, this.end - offset));
  }

  entryAt(offset: number): Entry {
    const read = (length: number): Entry =>
      new Entry().read(this.cursorAt(offset, length), this.abbreviations, this);
    return attempt(() => read(USUAL_ENTRY_BYTES)) ?? read(Infinity);
  }

  /** Undefined if it is in a supplementary file that is missing. */
  string(form: number, value: number): string | undefined {
    const { sections, supplement } = this.list;
    if (form === Form.string) return readString(sections('info'), value);
    if (form === Form.lineStrp) return readString(sections('line_str'), value);
    if (form === Form.gnuStrpAlt || form === Form.strpSup) {
      const strings = supplement()?.sections('str');
      return strings && readString(strings, value);
    }
    if (!STRING_INDEX_FORMS.includes(form)) return readString(sections('str'), value);
    const headerBytes = this.version === 5 ? 2 * this.offsetBytes : 0;
    const at =
      (this.root.value(Attribute.stringOffsetsBase) ?? headerBytes) + value * this.offsetBytes;
    return readString(
      sections('str'),
      readOffset(sections('str_offsets').cursor(at, this.offsetBytes), this),
    );
  }

  text(entry: Entry, slot: number): string | undefined {
    return entry.has(slot) ? this.string(entry.forms[slot], entry.values[slot]) : undefined;
  }

  /** Addresses here are ELF addresses taken as signed, which keeps a kernel's exact too. */
  indexedAddress(index: number): number {
    const { list, root } = this.skeleton ?? this;
    const at = (root.value(Attribute.addressBase) ?? 0) + 8 * index;
    return list.sections('addr').cursor(at, 8).distance64();
  }

  /** Undefined if the attribute is absent, or is a constant. */
  address(entry: Entry, slot: number): number | undefined {
    if (!entry.has(slot)) return undefined;
    const [form, value] = [entry.forms[slot], entry.values[slot]];
    if (form === Form.addr) return value;
    return ADDRESS_INDEX_FORMS.includes(form) ? this.indexedAddress(value) : undefined;
  }

  reference(entry: Entry, slot: number): { unit: Unit; offset: number } | undefined {
    if (!entry.has(slot)) return undefined;
    const [form, offset] = [entry.forms[slot], entry.values[slot]];
    if (UNIT_REFERENCE_FORMS.includes(form)) return { unit: this, offset: this.offset + offset };
    const isElsewhere = SUPPLEMENT_REFERENCES.includes(form);
    const list = isElsewhere
      ? this.list.supplement()
      : form === Form.refAddr
        ? this.list
        : undefined;
    const unit = list?.unitAt(offset);
    return unit && { unit, offset };
  }
}
