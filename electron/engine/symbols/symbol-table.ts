/**
 * ELF symbol tables.
 *
 * Follows the ELF gABI, "Symbol Table":
 * https://www.sco.com/developers/gabi/latest/contents.html
 */
import { fixedAt, readString } from '../bytes/cursor.ts';
import { SYMBOL_BYTES, type SymbolSource } from '../elf/dynamic.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { cutAt, unboxed, type SortedRanges } from '../support/columns.ts';
import type { Range } from '../support/range-map.ts';
import { LIMITS, requireWithin } from '../support/limits.ts';
import { memoized, MOST_FUNCTIONS } from '../support/memoized.ts';
import type { FunctionSymbol, NameSource } from './function-symbol.ts';
import { demangle } from './names/demangle.ts';
import { codeEndsOf, symbolRanges } from './symbol-ranges.ts';

const STT_FILE = 4;
const STB_LOCAL = 0;

interface ElfSymbol {
  /** As it is stored, less any version. */
  name: string;
  start: number;
  end: number;
  /** Assembly often gives no size. Such a symbol is taken to reach the next one. */
  sizeless: boolean;
}

/** Where the fields of a symbol are. */
const Field = { name: 0, info: 4, section: 6, size: 16 } as const;

function nameAt({ names }: SymbolSource, offset: number): string {
  const name = readString(names, offset);
  return name.includes('@') ? name.replace(/@@?[A-Z][\w.]*$/, '') : name;
}

export function symbolName(source: SymbolSource, index: number): string {
  return nameAt(source, source.symbols.cursor(index * SYMBOL_BYTES, 4).u32());
}

interface Alias {
  symbol: ElfSymbol;
  isLocal: boolean;
}

/** Lowest for the name that a programmer would have written. */
function rankOf({ isLocal, symbol: { name } }: Alias): number {
  let underscores = 0;
  while (name[underscores] === '_') underscores++;
  return (isLocal ? 1e9 : 0) + underscores * 1e6 + name.length;
}

function bestFirst(aliases: Alias[]): ElfSymbol[] {
  if (aliases.length === 1) return [aliases[0].symbol];
  // Where a sized alias ends, the sizeless ones do too.
  const sized = aliases.filter(({ symbol }) => !symbol.sizeless);
  return (sized.length > 0 ? sized : aliases)
    .sort((a, b) => rankOf(a) - rankOf(b) || (a.symbol.name < b.symbol.name ? -1 : 1))
    .map(({ symbol }) => symbol);
}

/** The code symbols of `.symtab` or `.dynsym`, by address. Names are read when asked for. */
export class SymbolTable {
  readonly kind: NameSource;
  private readonly file: string;
  private readonly source: SymbolSource;
  private readonly codeEnds: Float64Array;
  /** Those at which a sizeless symbol may end. */
  private readonly sectionEnds: number[];
  /** Sizeless symbols mean something only in a table that lists every function. */
  private readonly listsAll: boolean;
  /** Each has its symbol's index. A sizeless symbol's range is empty. */
  private readonly ranges: SortedRanges;
  /** The names of an address, best first, by the last position that they have. */
  private readonly aliasesUpTo = memoized((position) => this.readAliases(position));
  /** The first of those, demangled. */
  private readonly bestUpTo = memoized(
    (position) => this.named(this.readAliases(position)[0]),
    MOST_FUNCTIONS,
  );

  constructor(elf: ElfFile, source: SymbolSource, kind: NameSource) {
    this.source = source;
    this.kind = kind;
    this.file = elf.name;
    this.listsAll = kind !== 'dynsym';
    this.codeEnds = codeEndsOf(elf);
    this.sectionEnds = this.listsAll ? [...this.codeEnds].filter((end) => !isNaN(end)) : [];
    this.ranges = symbolRanges(elf, source, this.codeEnds, this.listsAll);
  }

  /** The innermost symbol whose extent covers the address, demangled. Mere nearness is not enough. */
  find(address: number): FunctionSymbol | undefined {
    const preceding = this.ranges.preceding(address);
    if (preceding < 0) return undefined;
    const holding = this.ranges.holding(address, preceding);
    // Most code of a stripped library lies past the end of a symbol, whose name need not be read.
    if (holding < 0 && !this.listsAll) return undefined;
    const position = holding >= 0 ? holding : preceding;
    const best = this.bestUpTo(position);
    if (best.end > address) return best;
    const longer = this.aliasesUpTo(position).find(({ end }) => end > address);
    return longer && this.named(longer);
  }

  private named({ name, start, end, sizeless }: ElfSymbol): FunctionSymbol {
    return { name: demangle(name), start, end, sizeless, source: this.kind, file: this.file };
  }

  /** Narrows a stretch around an address until `find` gives the same for all of it. */
  narrow(stretch: Range, address: number): void {
    this.ranges.narrow(stretch, address);
    for (const end of this.sectionEnds) cutAt(stretch, end, address);
  }

  /** The symbols up to a position that start where it does. */
  private readAliases(last: number): ElfSymbol[] {
    const { ranges, source } = this;
    const start = ranges.startAt(last);
    const next = last + 1 < ranges.count ? ranges.startAt(last + 1) : Infinity;
    const aliases: Alias[] = [];
    let nameBytes = 0;
    for (let position = last; position >= 0 && ranges.startAt(position) === start; position--) {
      const offset = ranges.valueAt(position) * SYMBOL_BYTES;
      const { bytes, index: at } = source.symbols.cursor(offset, SYMBOL_BYTES);
      const size = fixedAt(bytes, at + Field.size, 8);
      const codeEnd = this.codeEnds[fixedAt(bytes, at + Field.section, 2)];
      const symbol = {
        name: nameAt(source, fixedAt(bytes, at + Field.name, 4)),
        start,
        end: size > 0 ? start + size : unboxed(Math.min(codeEnd, next)),
        sizeless: size === 0,
      };
      requireWithin(LIMITS.aliasNames, (nameBytes += symbol.name.length), source.symbols.name);
      aliases.push({ symbol, isLocal: bytes[at + Field.info] >> 4 === STB_LOCAL });
    }
    return bestFirst(aliases);
  }

  /** The names of all the symbols that start where the one found at the address does. */
  aliasesAt(address: number): string[] {
    const { ranges } = this;
    const start = this.find(address)?.start;
    if (start === undefined) return [];
    const names = new Set<string>();
    let position = ranges.preceding(start);
    for (; position >= 0 && ranges.startAt(position) === start; position--) {
      names.add(symbolName(this.source, ranges.valueAt(position)));
    }
    return [...names].reverse();
  }

  /** The source file of a function that is local to one: the last that is listed before it. */
  sourceFileAt(address: number): string | undefined {
    const start = this.find(address)?.start;
    if (start === undefined) return undefined;
    const { ranges, source } = this;
    const infoOf = (index: number): number =>
      source.symbols.cursor(index * SYMBOL_BYTES + Field.info, 1).u8();
    let index = ranges.valueAt(ranges.preceding(start));
    if (infoOf(index) >> 4 !== STB_LOCAL) return undefined;
    while (index > 0 && (infoOf(index) & 0xf) !== STT_FILE) index--;
    return symbolName(source, index) || undefined;
  }

  /** Every name, aliases included, in address order. */
  *names(): Generator<{ name: string; start: number }> {
    const { ranges } = this;
    for (let position = 0; position < ranges.count; position++) {
      const name = symbolName(this.source, ranges.valueAt(position));
      yield { name, start: ranges.startAt(position) };
    }
  }
}
