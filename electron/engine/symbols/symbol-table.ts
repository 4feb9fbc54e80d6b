import { readString } from '../binary/cursor.ts';
import { SYMBOL_BYTES, type SymbolSource } from '../binary/dynamic.ts';
import type { ElfFile } from '../binary/elf-file.ts';
import { SHF } from '../binary/elf-headers.ts';
import { Column, lastAtOrBefore, sortedOrder } from '../support/columns.ts';

const STT_NOTYPE = 0;
const STT_FUNC = 2;
const STT_GNU_IFUNC = 10;
const STB_LOCAL = 0;
const SYMBOLS_PER_READ = 1024;

export interface ElfSymbol {
  /** As it is stored, less any version. */
  name: string;
  start: number;
  end: number;
  /** Assembly often gives no size. Such a symbol is taken to reach the next one. */
  sizeless: boolean;
}

export function symbolName({ symbols, names }: SymbolSource, index: number): string {
  const nameAt = symbols.cursor(index * SYMBOL_BYTES, 4).u32();
  return readString(names, nameAt).replace(/@@?[A-Z][\w.]*$/, '');
}

/** The code symbols of `.symtab` or `.dynsym`, by address. Names are read when asked for. */
export class SymbolTable {
  private readonly source: SymbolSource;
  private readonly starts = new Column(Float64Array);
  /** For a sizeless symbol, the end of its section. */
  private readonly ends = new Column(Float64Array);
  private readonly indexes = new Column(Uint32Array);
  private readonly sizeless = new Column(Uint8Array);
  private readonly order: Uint32Array;
  /** The furthest end among the sized symbols up to each position, to find enclosing ones. */
  private readonly reach: Float64Array;

  /** Sizeless symbols mean something only in a table that lists every function. */
  constructor(elf: ElfFile, source: SymbolSource, listsAll: boolean) {
    this.source = source;
    const count = Math.floor(source.symbols.size / SYMBOL_BYTES);
    const base = Number(BigInt.asIntN(64, elf.base));
    const codeEnds = elf.sections.map(({ flags, address, size }) =>
      flags & SHF.EXECINSTR ? elf.relative(address) + size : undefined,
    );
    for (let first = 0; first < count; first += SYMBOLS_PER_READ) {
      const batch = Math.min(SYMBOLS_PER_READ, count - first);
      const cursor = source.symbols.cursor(first * SYMBOL_BYTES, batch * SYMBOL_BYTES);
      for (let index = first; index < first + batch; index++) {
        const nameAt = cursor.u32();
        const type = cursor.u8() & 0xf;
        const section = cursor.skip(1).u16();
        const start = cursor.distance64() - base;
        const size = cursor.size64();
        const codeEnd = codeEnds[section];
        const isFunction = type === STT_FUNC || type === STT_GNU_IFUNC;
        const isLabel = type === STT_NOTYPE && codeEnd !== undefined && !this.isMarker(nameAt);
        if (section === 0 || nameAt === 0 || !(isFunction || isLabel)) continue;
        if (size === 0 && (!listsAll || codeEnd === undefined || start >= codeEnd)) continue;
        this.starts.push(start);
        this.ends.push(size > 0 ? start + size : (codeEnd ?? start));
        this.indexes.push(index);
        this.sizeless.push(size === 0 ? 1 : 0);
      }
    }
    this.order = sortedOrder(this.starts.view());
    this.reach = new Float64Array(this.count);
    for (let position = 0, reach = -Infinity; position < this.count; position++) {
      const slot = this.order[position];
      if (!this.sizeless.values[slot]) reach = Math.max(reach, this.ends.values[slot]);
      this.reach[position] = reach;
    }
  }

  /** arm64's `$x` and `$d` mark code and data, and name nothing. */
  private isMarker(nameAt: number): boolean {
    return nameAt < this.source.names.size && this.source.names.read(nameAt, 1)[0] === 0x24;
  }

  private get count(): number {
    return this.order.length;
  }

  private startAt(position: number): number {
    return this.starts.values[this.order[position]];
  }

  /** The innermost symbol whose extent covers the address. Mere nearness is not enough. */
  find(address: number): ElfSymbol | undefined {
    const last = lastAtOrBefore(this.count, (position) => this.startAt(position), address);
    if (last < 0) return undefined;
    for (let position = last; position >= 0 && this.reach[position] > address; position--) {
      const slot = this.order[position];
      if (!this.sizeless.values[slot] && this.ends.values[slot] > address) {
        return this.bestAlias(position, address, false);
      }
    }
    return this.bestAlias(last, address, true);
  }

  /** Of the names for one address, the one that a programmer would have written. */
  private bestAlias(last: number, address: number, sizeless: boolean): ElfSymbol | undefined {
    const start = this.startAt(last);
    let best: { symbol: ElfSymbol; rank: number } | undefined;
    for (let position = last; position >= 0 && this.startAt(position) === start; position--) {
      const slot = this.order[position];
      if (this.sizeless.values[slot] !== +sizeless) {
        // A sized alias ends before the address, so the sizeless one does too.
        if (sizeless) return undefined;
        continue;
      }
      const next = sizeless && last + 1 < this.count ? this.startAt(last + 1) : Infinity;
      const end = Math.min(this.ends.values[slot], next);
      if (end <= address) continue;
      const index = this.indexes.values[slot];
      const name = symbolName(this.source, index);
      const isLocal = this.source.symbols.read(index * SYMBOL_BYTES + 4, 1)[0] >> 4 === STB_LOCAL;
      const rank = (isLocal ? 1e9 : 0) + name.search(/[^_]|$/) * 1e6 + name.length;
      if (!best || rank < best.rank || (rank === best.rank && name < best.symbol.name)) {
        best = { symbol: { name, start, end, sizeless }, rank };
      }
    }
    return best?.symbol;
  }

  /** The names of all the symbols that start where the one found at the address does. */
  aliasesAt(address: number): string[] {
    const start = this.find(address)?.start;
    if (start === undefined) return [];
    const names = new Set<string>();
    let position = lastAtOrBefore(this.count, (each) => this.startAt(each), start);
    for (; position >= 0 && this.startAt(position) === start; position--) {
      names.add(symbolName(this.source, this.indexes.values[this.order[position]]));
    }
    return [...names].reverse();
  }

  /** Every name, aliases included, in address order. */
  *names(): Generator<{ name: string; start: number }> {
    for (const slot of this.order) {
      const name = symbolName(this.source, this.indexes.values[slot]);
      yield { name, start: this.starts.values[slot] };
    }
  }
}
