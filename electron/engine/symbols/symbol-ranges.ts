/** Which symbols of a table name code, and where it is. See native/bulk/ranges.h. */
import { signedAddress } from '../bytes/addresses.ts';
import { SYMBOL_BYTES, type SymbolSource } from '../elf/dynamic.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { SHF } from '../elf/elf-headers.ts';
import { Column, SortedRanges } from '../support/columns.ts';
import { bulk } from '../support/native.ts';

/** More than a page of the file, so that the pass leaves the cache of pages alone. */
const SYMBOLS_PER_READ = 4096;

interface Native {
  /** How many numbers it wrote, negated if any symbol is untyped. */
  listSymbols(
    symbols: Uint8Array,
    first: number,
    codeEnds: Float64Array,
    base: number,
    takesSizeless: boolean,
    ranges: Float64Array,
  ): number;
}

/** By section; NaN for one that holds no code. */
export function codeEndsOf(elf: ElfFile): Float64Array {
  return Float64Array.from(elf.sections, ({ flags, address, size }) =>
    flags & SHF.EXECINSTR ? elf.relative(address) + size : NaN,
  );
}

/** arm64's `$x` and `$d` mark code and data, and name nothing. */
function isMarker({ symbols, names }: SymbolSource, index: number): boolean {
  const offset = symbols.cursor(index * SYMBOL_BYTES, 4).u32();
  return offset < names.size && names.cursor(offset, 1).u8() === 0x24;
}

/** Settles the untyped symbols, whose indexes are complemented. Returns the new length. */
function dropMarkers(source: SymbolSource, ranges: Float64Array, length: number): number {
  let kept = 0;
  for (let at = 0; at < length; at += 3) {
    const value = ranges[at + 2];
    if (value < 0 && isMarker(source, -1 - value)) continue;
    ranges[kept++] = ranges[at];
    ranges[kept++] = ranges[at + 1];
    ranges[kept++] = value < 0 ? -1 - value : value;
  }
  return kept;
}

/** Each range has its symbol's index. A sizeless symbol's is empty. */
export function symbolRanges(
  elf: ElfFile,
  source: SymbolSource,
  codeEnds: Float64Array,
  takesSizeless: boolean,
): SortedRanges {
  const base = signedAddress(elf.base);
  const count = Math.floor(source.symbols.size / SYMBOL_BYTES);
  const ranges = new Column(Float64Array);
  for (let first = 0; first < count; first += SYMBOLS_PER_READ) {
    const batch = Math.min(SYMBOLS_PER_READ, count - first);
    const bytes = source.symbols.read(first * SYMBOL_BYTES, batch * SYMBOL_BYTES);
    ranges.reserve(3 * batch);
    const room = ranges.values.subarray(ranges.length);
    const length = bulk<Native>().listSymbols(bytes, first, codeEnds, base, takesSizeless, room);
    ranges.length += length < 0 ? dropMarkers(source, room, -length) : length;
  }
  return new SortedRanges(ranges.view());
}
