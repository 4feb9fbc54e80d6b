import type { Plt } from '../elf/plt.ts';
import type { Work } from '../support/work.ts';
import type { FunctionSymbol } from './function-symbol.ts';
import { demangle } from './names/demangle.ts';

const NAMES_PER_STEP = 512;

export interface StoredName {
  name: string;
  start: number;
}

type Finder = (address: number) => FunctionSymbol | undefined;

export function* stubNames(plt: Plt, find: Finder): Generator<StoredName> {
  for (const { start } of plt.stubs()) {
    const name = find(start)?.name;
    if (name !== undefined) yield { name, start };
  }
}

export function* searchNames(
  text: string,
  names: Iterable<StoredName>,
  find: Finder,
): Work<FunctionSymbol[]> {
  const found = new Map<number, FunctionSymbol>();
  let seen = 0;
  for (const { name, start } of names) {
    if (++seen % NAMES_PER_STEP === 0) yield 0;
    const readable = demangle(name);
    if (!name.includes(text) && !readable.includes(text)) continue;
    const symbol = find(start);
    // The alias that was asked for is the better name here.
    if (symbol && (!found.has(symbol.start) || readable === text)) {
      found.set(symbol.start, symbol.start === start ? { ...symbol, name: readable } : symbol);
    }
  }
  return [...found.values()].sort((a, b) => a.start - b.start);
}
