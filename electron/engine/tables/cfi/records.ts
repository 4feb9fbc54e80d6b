/**
 * The CIE and FDE records that `.eh_frame` and `.debug_frame` are made of.
 *
 * Follows LSB Core 5.0, "Exception Frames", for the first, and DWARF 5, section 6.4.1, for the
 * second:
 * https://refspecs.linuxfoundation.org/LSB_5.0.0/LSB-Core-generic/LSB-Core-generic/ehframechpt.html
 * https://dwarfstd.org/doc/DWARF5.pdf
 */
import type { ElfAddress } from '../../bytes/addresses.ts';
import type { ByteSource } from '../../bytes/byte-source.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { FormatError } from '../../support/errors.ts';
import { LIMITS, overLimit } from '../../support/limits.ts';
import type { TableEntry } from '../rows/unwind-table.ts';
import {
  ENCODING_ABSOLUTE,
  readEncoded,
  readPointer,
  skipPointer,
  type PointerContext,
} from './pointers.ts';

export type CfiDialect = 'eh_frame' | 'debug_frame';

const LENGTH_IS_64_BIT = 0xffffffff;
const VERSIONS = [1, 3, 4, 5];

export interface RecordHeader {
  offset: number;
  /** The rest of the record, after the CIE id or pointer. It can be read once. */
  body: Cursor;
  nextOffset: number;
  /** An FDE's CIE; null if this record is a CIE. */
  cieOffset: number | null;
}

export interface Cie {
  offset: number;
  version: number;
  augmentation: string;
  codeAlignment: number;
  dataAlignment: number;
  returnRegister: number;
  /** Its FDEs have augmentation data. */
  isAugmented: boolean;
  pointerEncoding: number;
  instructionsOffset: number;
  nextOffset: number;
}

export interface Fde extends TableEntry {
  cie: Cie;
  /** Positioned at the first instruction. */
  instructions: Cursor;
}

export class CfiRecords implements PointerContext {
  readonly dialect: CfiDialect;
  readonly bytes: ByteSource;
  readonly base: ElfAddress;
  readonly sectionStart: number;
  private readonly cies = new Map<number, Cie>();

  constructor(dialect: CfiDialect, bytes: ByteSource, base: ElfAddress, sectionStart: number) {
    this.dialect = dialect;
    this.bytes = bytes;
    this.base = base;
    this.sectionStart = sectionStart;
  }

  private fail(offset: number, problem: string): never {
    throw new FormatError(this.bytes.name, offset, problem);
  }

  /** Null at the zero length that ends a table. */
  header(offset: number): RecordHeader | null {
    const prefix = Cursor.upTo(this.bytes, offset, 12);
    const shortLength = prefix.u32();
    if (shortLength === 0) return null;
    const isLong = shortLength === LENGTH_IS_64_BIT;
    const length = isLong ? prefix.size64() : shortLength;
    const idOffset = prefix.offset;
    const nextOffset = idOffset + length;
    if (length < 4 || nextOffset > this.bytes.size) {
      this.fail(offset, `a record's length, ${length}, does not fit the section`);
    }
    const cursor = this.bytes.cursor(idOffset, length);
    let cieOffset: number | null;
    if (this.dialect === 'eh_frame') {
      const distance = cursor.u32();
      cieOffset = distance === 0 ? null : idOffset - distance;
    } else {
      const id = isLong ? cursor.distance64() : cursor.i32();
      cieOffset = id === -1 ? null : id;
    }
    return { offset, body: cursor, nextOffset, cieOffset };
  }

  /** Judges by eight bytes, as `header` would read all that a stray length covers. */
  mayStartAt(offset: number): boolean {
    if (offset + 8 > this.bytes.size) return false;
    const prefix = this.bytes.cursor(offset, 8);
    const [length, id] = [prefix.u32(), prefix.i32()];
    if (length < 8 || offset + 4 + length > this.bytes.size) return false;
    const isEh = this.dialect === 'eh_frame';
    if (id === (isEh ? 0 : -1)) return length <= LIMITS.cieBytes.most;
    return this.cies.has(isEh ? offset + 4 - id : id);
  }

  cie(offset: number): Cie {
    let cie = this.cies.get(offset);
    if (cie === undefined) this.cies.set(offset, (cie = this.readCie(offset)));
    return cie;
  }

  private readCie(offset: number): Cie {
    const header = this.header(offset);
    if (header?.cieOffset !== null) this.fail(offset, 'there is no CIE here');
    const cursor = header.body;
    if (cursor.remaining > LIMITS.cieBytes.most)
      this.fail(offset, `it is ${overLimit(LIMITS.cieBytes)}`);
    const version = cursor.u8();
    if (!VERSIONS.includes(version)) this.fail(offset, `CIE version ${version} is unknown`);
    const augmentation = cursor.string();
    if (augmentation === 'eh') cursor.skip(8);
    else if (!/^(z.*|S?)$/.test(augmentation)) this.fail(offset, 'the augmentation is unknown');
    if (version >= 4 && cursor.u16() !== 8) this.fail(offset, 'addresses are not 8 bytes wide');
    return {
      offset,
      version,
      augmentation,
      isAugmented: augmentation.startsWith('z'),
      codeAlignment: cursor.uleb(),
      dataAlignment: cursor.sleb(),
      returnRegister: version === 1 ? cursor.u8() : cursor.uleb(),
      pointerEncoding: this.readAugmentationData(cursor, augmentation),
      instructionsOffset: cursor.offset,
      nextOffset: header.nextOffset,
    };
  }

  /** Returns the one thing in it that unwinding needs: how FDEs encode addresses. */
  private readAugmentationData(cursor: Cursor, augmentation: string): number {
    if (!augmentation.startsWith('z')) return ENCODING_ABSOLUTE;
    const length = cursor.uleb();
    const origin = cursor.offset;
    const data = new Cursor(cursor.take(length), this.bytes.name, origin);
    if (!augmentation.includes('R')) return ENCODING_ABSOLUTE;
    for (const letter of augmentation.slice(1, augmentation.indexOf('R'))) {
      if (letter === 'L') data.skip(1);
      else if (letter === 'P') skipPointer(data, data.u8(), this);
      else if (!'SBG'.includes(letter)) data.fail('the augmentation is unknown');
    }
    return data.u8();
  }

  cieInstructions({ instructionsOffset, nextOffset }: Cie): Cursor {
    return this.bytes.cursor(instructionsOffset, nextOffset - instructionsOffset);
  }

  fde(offset: number, header = this.header(offset)): Fde {
    if (header === null || header.cieOffset === null) this.fail(offset, 'there is no FDE here');
    let cie: Cie;
    try {
      cie = this.cie(header.cieOffset);
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      this.fail(offset, `the FDE's CIE cannot be read (${error.problem})`);
    }
    const cursor = header.body;
    const start = readPointer(cursor, cie.pointerEncoding, this);
    const size = readEncoded(cursor, cie.pointerEncoding);
    if (size < 0) this.fail(offset, 'the FDE covers a negative number of bytes');
    if (cie.isAugmented) cursor.skip(cursor.uleb());
    return { offset, start, end: start + size, cie, instructions: cursor };
  }
}
