/**
 * Reads `.eh_frame_hdr`.
 *
 * Follows LSB Core 5.0, "Exception Frames", under "The .eh_frame_hdr section":
 * https://refspecs.linuxfoundation.org/LSB_5.0.0/LSB-Core-generic/LSB-Core-generic/ehframechpt.html
 */
import type { ByteSource } from '../../bytes/byte-source.ts';
import { Cursor } from '../../bytes/cursor.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { PT } from '../../elf/elf-headers.ts';
import { lastAtOrBefore, unboxed } from '../../support/columns.ts';
import { attempt } from '../../support/errors.ts';
import { memoized } from '../../support/memoized.ts';
import {
  encodedSize,
  ENCODING_OMITTED,
  readEncoded,
  readPointer,
  type PointerContext,
} from './pointers.ts';

/** Four signed bytes, counted from the start of the header. */
const ENCODING_OF_LINKERS = 0x3b;
const MOST_HELD = 1 << 20;

/** `.eh_frame_hdr`: where `.eh_frame` is, and usually a sorted table of its FDEs. */
export class SearchHeader {
  /** The module offset of `.eh_frame`. */
  readonly framesStart: number;
  /** 0 where the linker wrote no table, or one that cannot be bisected. */
  readonly count: number = 0;
  private readonly bytes: ByteSource;
  private readonly context: PointerContext;
  private readonly encoding: number;
  private readonly tableOffset: number = 0;
  /** The whole table, where it has the usual form: each function's start, and then its FDE. */
  private pairs: Int32Array | null | undefined = undefined;

  private constructor(bytes: ByteSource, context: PointerContext) {
    this.bytes = bytes;
    this.context = context;
    const cursor = Cursor.upTo(bytes, 0, 24);
    if (cursor.u8() !== 1) cursor.fail('the version is not 1');
    const [pointerEncoding, countEncoding] = [cursor.u8(), cursor.u8()];
    this.encoding = cursor.u8();
    this.framesStart = readPointer(cursor, pointerEncoding, context);
    if (countEncoding === ENCODING_OMITTED || encodedSize(this.encoding) === 0) return;
    this.count = readEncoded(cursor, countEncoding);
    this.tableOffset = cursor.offset;
    if (this.count < 0 || this.offsetOf(this.count) > bytes.size) {
      cursor.fail(`it has no room for the ${this.count} entries that it counts`);
    }
  }

  static read(elf: ElfFile): SearchHeader | undefined {
    const segment = elf.segment(PT.GNU_EH_FRAME);
    // objcopy can remove the section and leave the segment.
    if (!segment || (elf.sections.length > 0 && !elf.section('.eh_frame_hdr'))) return undefined;
    const sectionStart = elf.relative(segment.address);
    const bytes = elf.loadedSource('.eh_frame_hdr', sectionStart, segment.fileSize);
    return bytes && new SearchHeader(bytes, { base: elf.base, sectionStart, dataRelative: true });
  }

  private offsetOf(index: number): number {
    return this.tableOffset + index * 2 * encodedSize(this.encoding);
  }

  private field(index: number, field: 0 | 1): number {
    const size = encodedSize(this.encoding);
    const cursor = this.bytes.cursor(this.offsetOf(index) + field * size, size);
    return readPointer(cursor, this.encoding, this.context);
  }

  private readPairs(): Int32Array | undefined {
    if (this.encoding !== ENCODING_OF_LINKERS || this.count > MOST_HELD) return undefined;
    const read = this.bytes.read(this.tableOffset, 8 * this.count);
    const { buffer, byteOffset } = read.byteOffset % 4 === 0 ? read : new Uint8Array(read);
    return new Int32Array(buffer, byteOffset, 2 * this.count);
  }

  /** Searches mostly probe the same entries. */
  readonly codeStart = memoized((index) => this.field(index, 0));

  /** As an offset in `.eh_frame`. */
  readonly fdeOffset = memoized((index) => this.field(index, 1) - this.framesStart);

  /** The only FDE that can cover an address, if the header is right. */
  candidate(address: number): number | undefined {
    if (this.pairs === undefined) this.pairs = attempt(() => this.readPairs()) ?? null;
    const { pairs } = this;
    if (pairs) {
      const { sectionStart } = this.context;
      const target = address - sectionStart;
      let low = 0;
      let high = this.count;
      while (low < high) {
        const middle = (low + high) >> 1;
        if (pairs[2 * middle] <= target) low = middle + 1;
        else high = middle;
      }
      return low === 0 ? undefined : unboxed(sectionStart + pairs[2 * low - 1] - this.framesStart);
    }
    const index = lastAtOrBefore(this.count, this.codeStart, address);
    return index < 0 ? undefined : this.fdeOffset(index);
  }
}
