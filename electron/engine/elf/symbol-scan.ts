/** Finds a few symbols in a table, without the cost of indexing it. */
import { Cursor, fixedAt, textUpToZero } from '../bytes/cursor.ts';
import { SYMBOL_BYTES, type SymbolSource } from './dynamic.ts';
import { matchesIn } from './pointers.ts';

const [INFO_AT, SECTION_AT, VALUE_AT] = [4, 6, 8];
const SYMBOLS_PER_READ = 1024;
/** Node's, which are the most that we need, are under a tenth of this. */
const MOST_NAMES = 1 << 14;
const LONGEST_NAME = 256;

export interface DefinedSymbol {
  index: number;
  /** Where its name is among the table's. */
  nameAt: number;
  type: number;
  value: bigint;
  size: number;
}

export function* definedSymbols(
  { symbols }: SymbolSource,
  isWanted: (nameAt: number, type: number) => boolean,
): Generator<DefinedSymbol> {
  const count = Math.floor(symbols.size / SYMBOL_BYTES);
  for (let index = 0; index < count;) {
    const length = Math.min(SYMBOLS_PER_READ, count - index) * SYMBOL_BYTES;
    const { bytes, index: start, end } = symbols.cursor(index * SYMBOL_BYTES, length);
    for (let at = start; at < end; at += SYMBOL_BYTES, index++) {
      const nameAt = fixedAt(bytes, at, 4);
      const type = bytes[at + INFO_AT] & 0xf;
      if (!isWanted(nameAt, type) || fixedAt(bytes, at + SECTION_AT, 2) === 0) continue;
      const rest = symbols.cursor(index * SYMBOL_BYTES + VALUE_AT, SYMBOL_BYTES - VALUE_AT);
      yield { index, nameAt, type, value: rest.u64(), size: rest.u32() };
    }
  }
}

/** By name. One pass over a table's names rules out most binaries. */
export function symbolsStartingWith(
  source: SymbolSource,
  prefixes: string[],
): Map<string, DefinedSymbol> {
  const { names } = source;
  const [starts, found] = [new Set<number>(), new Map<string, DefinedSymbol>()];
  for (const prefix of prefixes) {
    for (const at of matchesIn(names, 0, names.size, Buffer.from(prefix))) {
      if (starts.add(at).size >= MOST_NAMES) break;
    }
  }
  if (starts.size === 0) return found;
  for (const symbol of definedSymbols(source, (nameAt) => starts.has(nameAt))) {
    starts.delete(symbol.nameAt);
    found.set(textUpToZero(Cursor.upTo(names, symbol.nameAt, LONGEST_NAME).rest()), symbol);
  }
  return found;
}
