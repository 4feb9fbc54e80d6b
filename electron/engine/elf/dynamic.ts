/**
 * What the dynamic loader reads. It survives even the removal of section headers.
 *
 * Follows the ELF gABI, "Dynamic Section" and "Relocation":
 * https://www.sco.com/developers/gabi/latest/contents.html
 */
import { signedAddress } from '../bytes/addresses.ts';
import { SliceSource, type ByteSource } from '../bytes/byte-source.ts';
import { Cursor, fixedAt } from '../bytes/cursor.ts';
import type { ElfFile } from './elf-file.ts';
import { PT, SHF, SHT } from './elf-headers.ts';

export const DT = {
  NEEDED: 1,
  PLTRELSZ: 2,
  HASH: 4,
  STRTAB: 5,
  SYMTAB: 6,
  RELA: 7,
  RELASZ: 8,
  STRSZ: 10,
  SONAME: 14,
  RPATH: 15,
  JMPREL: 23,
  RUNPATH: 29,
  GNU_HASH: 0x6ffffef5,
  FLAGS_1: 0x6ffffffb,
} as const;
const DF_1_PIE = 0x8000000n;
const MOST_STRINGS = 1024;
const LONGEST_STRING = 16 << 10;

export const SYMBOL_BYTES = 24;
export const RELOCATION_BYTES = 24;
const RELOCATION_BATCH_BYTES = 2048 * RELOCATION_BYTES;

export interface SymbolSource {
  symbols: ByteSource;
  names: ByteSource;
}

export interface Relocation {
  /** The module offset of the word that the loader fills in. */
  target: number;
  type: number;
  symbol: number;
  /** As a module offset. */
  addend: number;
}

class DynamicSection {
  private readonly elf: ElfFile;
  readonly entries: [tag: number, value: bigint][] = [];
  /** The last of each. */
  readonly tags = new Map<number, bigint>();

  constructor(elf: ElfFile) {
    this.elf = elf;
    const segment = elf.segment(PT.DYNAMIC);
    if (segment === undefined) return;
    const cursor = Cursor.upTo(elf.source, segment.offset, Math.min(segment.fileSize, 1 << 20));
    while (cursor.remaining >= 16) {
      const tag = cursor.size64();
      if (tag === 0) break;
      const value = cursor.u64();
      this.entries.push([tag, value]);
      this.tags.set(tag, value);
    }
  }

  table(what: string, addressTag: number, sizeTag?: number): ByteSource | undefined {
    const address = this.tags.get(addressTag);
    if (address === undefined) return undefined;
    const size = sizeTag === undefined ? Infinity : Number(this.tags.get(sizeTag) ?? 0);
    return this.elf.loadedSource(what, this.elf.relative(address), size);
  }

  /** No tag gives the number of symbols, but either hash table implies it. */
  symbolCount(): number {
    const classic = this.table('DT_HASH', DT.HASH);
    if (classic) return classic.cursor(4, 4).u32();
    const gnu = this.table('DT_GNU_HASH', DT.GNU_HASH);
    if (gnu === undefined) return 0;
    const header = gnu.cursor(0, 12);
    const [bucketCount, firstHashed, bloomWords] = [header.u32(), header.u32(), header.u32()];
    const buckets = gnu.cursor(16 + 8 * bloomWords, 4 * bucketCount);
    let last = 0;
    while (buckets.remaining > 0) last = Math.max(last, buckets.u32());
    if (last < firstHashed) return firstHashed;
    while ((gnu.read(buckets.offset + 4 * (last - firstHashed), 4)[0] & 1) === 0) last++;
    return last + 1;
  }
}

/** As against a library. Some libraries, such as libc, name an interpreter too. */
export function isExecutable(elf: ElfFile): boolean {
  if (elf.header.type === 'ET_EXEC') return true;
  const { tags } = new DynamicSection(elf);
  if ((tags.get(DT.FLAGS_1) ?? 0n) & DF_1_PIE) return true;
  return elf.segment(PT.INTERP) !== undefined && !tags.has(DT.SONAME);
}

/** The names or paths that the entries with a tag give, in order. */
export function dynamicStrings(elf: ElfFile, wanted: number): string[] {
  const dynamic = new DynamicSection(elf);
  const names = dynamic.table('DT_STRTAB', DT.STRTAB, DT.STRSZ);
  if (names === undefined) return [];
  return dynamic.entries
    .filter(([tag]) => tag === wanted)
    .slice(0, MOST_STRINGS)
    .map(([, at]) => Cursor.upTo(names, Number(at), LONGEST_STRING).string());
}

export function sectionSymbols(elf: ElfFile, type: number): SymbolSource | undefined {
  const table = elf.sections.find((section) => section.type === type);
  const names = table && elf.sections.at(table.link);
  return names && { symbols: elf.sectionSource(table), names: elf.sectionSource(names) };
}

export function dynamicSymbols(elf: ElfFile): SymbolSource | undefined {
  if (elf.sections.length > 0) return sectionSymbols(elf, SHT.DYNSYM);
  const dynamic = new DynamicSection(elf);
  const symbols = dynamic.table('DT_SYMTAB', DT.SYMTAB);
  const names = dynamic.table('DT_STRTAB', DT.STRTAB, DT.STRSZ);
  if (symbols === undefined || names === undefined) return undefined;
  // Imports are not hashed, so relocations may name symbols past the count.
  let count = dynamic.symbolCount();
  for (const { symbol } of relocations(elf, pltRelocations(elf))) {
    count = Math.max(count, symbol + 1);
  }
  const size = Math.min(symbols.size, count * SYMBOL_BYTES);
  return { symbols: new SliceSource(symbols.name, symbols, 0, size), names };
}

export function pltRelocations(elf: ElfFile): ByteSource | undefined {
  const table = new DynamicSection(elf).table('DT_JMPREL', DT.JMPREL, DT.PLTRELSZ);
  if (table || elf.segment(PT.DYNAMIC)) return table;
  // A static program has no dynamic section, but still calls its ifuncs through a PLT.
  const section = elf.sections.find((s) => s.type === SHT.RELA && s.flags & SHF.ALLOC);
  return section && elf.sectionSource(section);
}

export function dataRelocations(elf: ElfFile): ByteSource | undefined {
  return new DynamicSection(elf).table('DT_RELA', DT.RELA, DT.RELASZ);
}

type RelocationTest = (target: number, symbol: number) => boolean;

function readRelocations(batch: Cursor, base: number, isWanted?: RelocationTest): Relocation[] {
  const { bytes, end } = batch;
  const found: Relocation[] = [];
  for (let at = batch.index; at + RELOCATION_BYTES <= end; at += RELOCATION_BYTES) {
    const target = fixedAt(bytes, at, 8) - base;
    const symbol = fixedAt(bytes, at + 12, 4);
    if (isWanted && !isWanted(target, symbol)) continue;
    found.push({
      target,
      type: fixedAt(bytes, at + 8, 4),
      symbol,
      addend: fixedAt(bytes, at + 16, 8) - base,
    });
  }
  return found;
}

/** A large library has hundreds of thousands, and `isWanted` spares making those that are not. */
export function* relocations(
  elf: ElfFile,
  table: ByteSource | undefined,
  isWanted?: RelocationTest,
): Generator<Relocation> {
  const base = signedAddress(elf.base);
  for (let at = 0; table && at + RELOCATION_BYTES <= table.size; at += RELOCATION_BATCH_BYTES) {
    yield* readRelocations(Cursor.upTo(table, at, RELOCATION_BATCH_BYTES), base, isWanted);
  }
}
