import { dynamicSymbols, SYMBOL_BYTES } from './dynamic.ts';
import type { ElfFile } from './elf-file.ts';

const [NAME_AT, SECTION_AT, VALUE_AT] = [0, 6, 8];
/** Far more than Node's, which are the largest that we need. */
const LARGEST_TABLE = 64 << 20;

/** The module offsets of the symbols that a binary defines and exports, of those whose names start so. */
export function exportedSymbols(elf: ElfFile, prefixes: string[]): Map<string, number> {
  const found = new Map<string, number>();
  const source = dynamicSymbols(elf);
  if (source === undefined) return found;
  const [symbols, names] = [source.symbols, source.names].map((table) =>
    Buffer.from(table.read(0, Math.min(table.size, LARGEST_TABLE))),
  );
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
