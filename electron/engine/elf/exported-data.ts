import { dynamicSymbols, sectionSymbols, type SymbolSource } from './dynamic.ts';
import type { ElfFile } from './elf-file.ts';
import { SHT } from './elf-headers.ts';
import { symbolsStartingWith } from './symbol-scan.ts';

export interface SizedSymbol {
  /** A module offset. */
  offset: number;
  size: number;
}

function definedIn(
  elf: ElfFile,
  source: SymbolSource | undefined,
  name: string,
): SizedSymbol | undefined {
  const symbol = source && symbolsStartingWith(source, [`${name}\0`]).get(name);
  return symbol && { offset: elf.relative(symbol.value), size: symbol.size };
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
  const source = dynamicSymbols(elf);
  const found = source ? [...symbolsStartingWith(source, prefixes)] : [];
  return new Map(found.map(([name, { value }]) => [name, elf.relative(value)]));
}
