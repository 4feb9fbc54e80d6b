import { dynamicSymbols, sectionSymbols, SYMBOL_BYTES, type SymbolSource } from './dynamic.ts';
import type { ElfFile } from './elf-file.ts';
import { SHT } from './elf-headers.ts';

const [NAME_AT, SECTION_AT, VALUE_AT, SIZE_AT] = [0, 6, 8, 16];
/** Far more than Node's, which are the largest that we need. */
const LARGEST_TABLE = 64 << 20;

function bytesOf(table: SymbolSource['names']): Buffer {
  const { buffer, byteOffset, length } = table.read(0, Math.min(table.size, LARGEST_TABLE));
  return Buffer.from(buffer, byteOffset, length);
}

export interface SizedSymbol {
  /** A module offset. */
  offset: number;
  size: number;
}

/** One pass over a table's names rules out most binaries. */
function definedIn(
  elf: ElfFile,
  source: SymbolSource | undefined,
  name: string,
): SizedSymbol | undefined {
  const start = source ? bytesOf(source.names).indexOf(`\0${name}\0`) + 1 : 0;
  if (!source || start === 0) return undefined;
  const symbols = bytesOf(source.symbols);
  for (let at = 0; at + SYMBOL_BYTES <= symbols.length; at += SYMBOL_BYTES) {
    if (symbols.readUInt32LE(at + NAME_AT) !== start || symbols.readUInt16LE(at + SECTION_AT) === 0)
      continue;
    const offset = elf.relative(symbols.readBigUInt64LE(at + VALUE_AT));
    return { offset, size: symbols.readUInt32LE(at + SIZE_AT) };
  }
  return undefined;
}

export function exportsSymbol(elf: ElfFile, name: string): boolean {
  return definedIn(elf, dynamicSymbols(elf), name) !== undefined;
}

/** One that is not exported is found only if the binary has not been stripped. */
export function sizedSymbol(elf: ElfFile, name: string): SizedSymbol | undefined {
  return (
    definedIn(elf, dynamicSymbols(elf), name) ??
    definedIn(elf, sectionSymbols(elf, SHT.SYMTAB), name)
  );
}

/** The module offsets of the symbols that a binary defines and exports, of those whose names start so. */
export function exportedSymbols(elf: ElfFile, prefixes: string[]): Map<string, number> {
  const found = new Map<string, number>();
  const source = dynamicSymbols(elf);
  if (source === undefined) return found;
  const [symbols, names] = [source.symbols, source.names].map(bytesOf);
  const text = names.toString('latin1');
  for (let at = 0; at + SYMBOL_BYTES <= symbols.length; at += SYMBOL_BYTES) {
    const start = symbols.readUInt32LE(at + NAME_AT);
    if (!prefixes.some((prefix) => text.startsWith(prefix, start))) continue;
    if (symbols.readUInt16LE(at + SECTION_AT) === 0) continue;
    const name = text.slice(start, start + 256).split('\0', 1)[0];
    found.set(name, elf.relative(symbols.readBigUInt64LE(at + VALUE_AT)));
  }
  return found;
}
