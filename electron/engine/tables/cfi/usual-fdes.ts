/**
 * A short cut through `.eh_frame`, for the one kind of FDE that compilers write.
 *
 * Follows LSB Core 5.0, "Exception Frames":
 * https://refspecs.linuxfoundation.org/LSB_5.0.0/LSB-Core-generic/LSB-Core-generic/ehframechpt.html
 */
import { Cursor } from '../../bytes/cursor.ts';
import { attempt } from '../../support/errors.ts';
import { bulk } from '../../support/native.ts';
import type { EntryColumns, SortedEntries } from '../rows/unwind-table.ts';
import { ENCODING_USUAL } from './pointers.ts';
import type { CfiRecords, Cie } from './records.ts';

/** More than a page of the file, so that the scan leaves the cache of pages alone. */
const WINDOW_BYTES = 64 << 10;
const LEAST_WINDOW_BYTES = 4096;
const MOST_IN_A_RUN = 256;
const CIES_REMEMBERED = 16;

/** See native/bulk/ranges.h. */
interface Native {
  listUsualFdes(
    bytes: Uint8Array,
    from: number,
    sectionStart: number,
    cies: Float64Array,
    ...found: EntryColumns
  ): number;
}

/** It judges nothing: it stops at any other record, which is left to `CfiRecords`. */
export class UsualFdes {
  private readonly records: CfiRecords;
  private readonly cies = new Float64Array(CIES_REMEMBERED).fill(NaN);
  private ciesSeen = 0;
  private window: Uint8Array = new Uint8Array(0);
  private windowStart = 0;

  constructor(records: CfiRecords) {
    this.records = records;
  }

  /** FDEs that use a sound CIE can be taken from now on. */
  allow({ offset, pointerEncoding }: Cie): void {
    if (pointerEncoding !== ENCODING_USUAL || this.cies.includes(offset)) return;
    this.cies[this.ciesSeen++ % CIES_REMEMBERED] = offset;
  }

  /** Adds the entries of a run of them, and returns the offset of the record after it and of its last. */
  addRun(from: number, entries: SortedEntries): { last: number; next: number } | undefined {
    const { dialect, sectionStart } = this.records;
    if (dialect !== 'eh_frame') return undefined;
    const bytes = this.bytesFrom(from);
    const last = entries.addMany(MOST_IN_A_RUN, (columns) =>
      bulk<Native>().listUsualFdes(bytes, from, sectionStart, this.cies, ...columns),
    );
    if (last === undefined) return undefined;
    return { last, next: last + 4 + new Cursor(bytes, dialect).skip(last - from).u32() };
  }

  private bytesFrom(from: number): Uint8Array {
    const { bytes } = this.records;
    const wantedEnd = Math.min(from + LEAST_WINDOW_BYTES, bytes.size);
    if (from < this.windowStart || wantedEnd > this.windowStart + this.window.length) {
      // A file that is cut short is still read nearly to its end.
      const cursor =
        attempt(() => Cursor.upTo(bytes, from, WINDOW_BYTES)) ??
        Cursor.upTo(bytes, from, LEAST_WINDOW_BYTES);
      [this.window, this.windowStart] = [cursor.rest(), from];
    }
    return this.window.subarray(from - this.windowStart);
  }
}
