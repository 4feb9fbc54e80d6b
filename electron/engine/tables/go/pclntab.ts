/**
 * Reads the functions of Go's pclntab, and their tables of values by address.
 *
 * Follows `_func` and `pcvalue` in Go's runtime:
 * https://go.dev/src/runtime/runtime2.go
 * https://go.dev/src/runtime/symtab.go
 */
import { Cursor, readString } from '../../bytes/cursor.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { Pointers } from '../../elf/pointers.ts';
import { lastAtOrBefore } from '../../support/columns.ts';
import { FormatError, UserError } from '../../support/errors.ts';
import { headerCandidates, indexEntryBytes, type PclntabHeader } from './header.ts';
import { readModuleData, withoutModuleData, type ModuleData } from './module-data.ts';

export const FunctionFlag = { topFrame: 1, writesSp: 2, assembly: 4 } as const;

const RECORD_BYTES = { 116: 44, 118: 40, 120: 44 };
const NO_OFFSET = 0xffffffff;
/** The index and the moduledata may round the end of the code differently. */
const ALIGNMENT_SLACK = 64;
const VALUES_READ = 128;
/** Two varints. */
const LONGEST_STEP = 10;
/** Go writes one at most, at a function's end. */
const MOST_EMPTY_STEPS = 16;

export interface GoFunction {
  start: number;
  /** Where the next function starts, so it includes padding. */
  end: number;
  /** Of its record. */
  offset: number;
  nameOffset: number;
  /** Offsets of its pc-value tables; 0 where it has none. */
  spTable: number;
  fileTable: number;
  lineTable: number;
  unit: number;
  /** Of its `func` keyword; 0 before Go 1.20. */
  startLine: number;
  flags: number;
  tableCount: number;
  dataCount: number;
}

/** `next` is where the step's bytes end in the pclntab. Return true to stop. */
export type ValueVisitor = (
  start: number,
  end: number,
  value: number,
  next: number,
) => boolean | void;

/** Go's table of functions. Nothing is read until it is asked for, so its size does not matter. */
export class Pclntab {
  readonly header: PclntabHeader;
  readonly elf: ElfFile;
  private readonly pointers: Pointers;
  private readonly module: ModuleData;

  private constructor(elf: ElfFile, header: PclntabHeader, pointers: Pointers, module: ModuleData) {
    this.elf = elf;
    this.header = header;
    this.pointers = pointers;
    this.module = module;
    const end = this.startOf(header.functionCount);
    if (Math.abs(end - (module.maxPc ?? end)) > ALIGNMENT_SLACK) {
      throw new UserError(
        `The addresses in ${header.bytes.name} do not match its moduledata, so it is not used.`,
        'Either it is damaged, or its code was split into sections: link with -ldflags=-linkmode=internal.',
      );
    }
  }

  static open(elf: ElfFile): Pclntab | undefined {
    const { headers, isCertain } = headerCandidates(elf);
    const pointers = new Pointers(elf);
    for (const header of headers) {
      const module = readModuleData(header, pointers);
      if (module) return new Pclntab(elf, header, pointers, module);
      if (isCertain) return new Pclntab(elf, header, pointers, withoutModuleData(header, pointers));
    }
    return undefined;
  }

  /** What cannot be had from this table. */
  get caveat(): string | null {
    if (this.module.maxPc !== undefined) return null;
    return `No moduledata points at ${this.header.bytes.name}, so inlined frames may be missing.`;
  }

  get functionCount(): number {
    return this.header.functionCount;
  }

  get recordBytes(): number {
    return RECORD_BYTES[this.header.layout];
  }

  private u32(offset: number): number {
    return this.header.bytes.cursor(offset, 4).u32();
  }

  private indexOffset(index: number): number {
    return this.header.functions + index * indexEntryBytes(this.header.layout);
  }

  /** The index has one more entry than there are functions, which marks the end. */
  startOf(index: number): number {
    const offset = this.indexOffset(index);
    if (this.header.layout !== 116) return this.module.text + this.u32(offset);
    return this.pointers.at(this.header.start + offset) ?? 0;
  }

  recordOffset(index: number): number {
    const { functions, layout } = this.header;
    return functions + this.u32(this.indexOffset(index) + indexEntryBytes(layout) / 2);
  }

  function(index: number): GoFunction {
    return this.readFunction(
      this.recordOffset(index),
      this.startOf(index),
      this.startOf(index + 1),
    );
  }

  readFunction(offset: number, start: number, end: number): GoFunction {
    const { bytes, layout } = this.header;
    const cursor = bytes.cursor(offset, this.recordBytes);
    if (layout === 116) cursor.skip(8);
    else if (this.module.text + cursor.u32() !== start) {
      throw new FormatError(
        bytes.name,
        offset,
        "a function's record and the index give different addresses",
      );
    }
    return {
      start,
      end,
      offset,
      nameOffset: cursor.u32(),
      spTable: cursor.skip(8).u32(),
      fileTable: cursor.u32(),
      lineTable: cursor.u32(),
      tableCount: cursor.u32(),
      unit: cursor.u32(),
      startLine: layout === 120 ? cursor.u32() : 0,
      flags: cursor.skip(1).u8(),
      dataCount: cursor.skip(1).u8(),
    };
  }

  functionAt(address: number): GoFunction | undefined {
    const index = lastAtOrBefore(this.functionCount + 1, (each) => this.startOf(each), address);
    return index >= 0 && index < this.functionCount ? this.function(index) : undefined;
  }

  name(offset: number): string {
    return readString(this.header.bytes, this.header.names + offset);
  }

  /** The rest of a name that has this prefix. Other names are not decoded. */
  nameAfter(prefix: Uint8Array, offset: number): string | undefined {
    const cursor = Cursor.upTo(this.header.bytes, this.header.names + offset, prefix.length);
    const matches =
      cursor.remaining === prefix.length && prefix.every((byte) => byte === cursor.u8());
    return matches ? this.name(offset + prefix.length) : undefined;
  }

  fileAt(func: GoFunction, address: number): string | null {
    const number = this.valueAt(func, func.fileTable, address);
    const offset = number < 0 ? NO_OFFSET : this.u32(this.header.units + 4 * (func.unit + number));
    return offset === NO_OFFSET ? null : readString(this.header.bytes, this.header.files + offset);
  }

  /** The offset of one of the function's further pc-value tables. */
  table(func: GoFunction, number: number): number {
    return number < func.tableCount ? this.u32(func.offset + this.recordBytes + 4 * number) : 0;
  }

  /** The module offset of one of the function's data. */
  data(func: GoFunction, number: number): number | undefined {
    if (number >= func.dataCount) return undefined;
    const list = func.offset + this.recordBytes + 4 * func.tableCount;
    if (this.header.layout === 116) {
      return this.pointers.at(Math.ceil((this.header.start + list) / 8) * 8 + 8 * number);
    }
    const [base, offset] = [this.module.functionData, this.u32(list + 4 * number)];
    return base === undefined || offset === NO_OFFSET ? undefined : base + offset;
  }

  /** Each step of a table is a zigzag change of value and an advance. A zero change ends it. */
  visitValues(func: GoFunction, table: number, visit: ValueVisitor): void {
    if (table === 0) return;
    const { bytes, values, quantum } = this.header;
    let cursor = Cursor.upTo(bytes, values + table, VALUES_READ);
    for (let start = func.start, value = -1, empty = 0; start < func.end;) {
      if (cursor.remaining < LONGEST_STEP) cursor = Cursor.upTo(bytes, cursor.offset, VALUES_READ);
      const change = cursor.uleb();
      if (change === 0 && start > func.start) return;
      value = (value + ((change >>> 1) ^ -(change & 1))) | 0;
      const end = Math.min(func.end, start + cursor.uleb() * quantum);
      if (end === start && change === 0) return;
      if (end === start && ++empty > MOST_EMPTY_STEPS) cursor.fail('a table does not advance');
      if (end > start && visit(start, end, value, cursor.offset) === true) return;
      start = end;
    }
  }

  /** -1 where the table says nothing. */
  valueAt(func: GoFunction, table: number, address: number): number {
    let found = -1;
    this.visitValues(func, table, (_start, end, value) => {
      if (address < end) found = value;
      return address < end;
    });
    return found;
  }
}
