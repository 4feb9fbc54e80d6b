import type { OpenCache } from '../elf/answer-cache.ts';
import { dynamicSymbols, sectionSymbols, type SymbolSource } from '../elf/dynamic.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { SHT } from '../elf/elf-headers.ts';
import { attempt, UserError } from '../support/errors.ts';
import { KeptRecords } from '../support/kept-records.ts';
import type { Work } from '../support/work.ts';
import type { ModuleTables } from '../tables/module-tables.ts';
import type { FunctionSymbol, NameSource } from './function-symbol.ts';
import { openMiniDebugInfo } from './mini-debug-info.ts';
import { demangle } from './names/demangle.ts';
import { symbolName, SymbolTable } from './symbol-table.ts';

export type { FunctionSymbol, NameSource };

const NAMES_PER_STEP = 512;

/** Names for the code of one binary. */
export class ModuleSymbols {
  /** Names that exist but cannot be read. */
  readonly problems: string[] = [];
  private readonly elf: ElfFile;
  private readonly tables: ModuleTables;
  private readonly debugFile: () => ElfFile | undefined;
  private readonly cached: OpenCache;
  private dynamicSource: SymbolSource | undefined;
  private loaded: SymbolTable[] | undefined;

  constructor(
    elf: ElfFile,
    tables: ModuleTables,
    debugFile: () => ElfFile | undefined,
    cached: OpenCache,
  ) {
    this.cached = cached;
    this.elf = elf;
    this.tables = tables;
    this.debugFile = debugFile;
  }

  private get dynamic(): SymbolSource | undefined {
    if (this.elf.isDebugOnly) return undefined;
    return (this.dynamicSource ??= attempt(() => dynamicSymbols(this.elf)));
  }

  private get symbolTables(): SymbolTable[] {
    if (this.loaded) return this.loaded;
    const { elf } = this;
    const whole = this.read('symtab', () =>
      sectionSymbols(elf, SHT.SYMTAB) ? elf : this.debugFile(),
    );
    const exported = this.read('dynsym', () => elf);
    // MiniDebugInfo leaves out what is exported, so its sizeless symbols must not come first.
    const rest = whole.length > 0 ? [] : this.read('minidebuginfo', () => openMiniDebugInfo(elf));
    return (this.loaded = [...whole, ...exported, ...rest]);
  }

  private read(kind: NameSource, open: () => ElfFile | undefined): SymbolTable[] {
    try {
      const elf = open();
      const source = kind === 'dynsym' ? this.dynamic : elf && sectionSymbols(elf, SHT.SYMTAB);
      if (elf === undefined || source === undefined) return [];
      const kept = KeptRecords.of(this.cached(kind, elf));
      return [new SymbolTable(elf, source, kind, kept)];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.problems.push(error.message);
      return [];
    }
  }

  find(address: number): FunctionSymbol | undefined {
    try {
      if (this.elf.isDebugOnly) return this.tableName(address);
      return this.pltName(address) ?? this.goName(address) ?? this.tableName(address);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // One is enough to explain the names that are missing.
      if (this.problems.length === 0) this.problems.push(error.message);
      return undefined;
    }
  }

  /** There is a `.symtab` or its like, and not only the names that are exported. */
  get listsEveryFunction(): boolean {
    return this.symbolTables.some(({ kind }) => kind !== 'dynsym');
  }

  private tableOf(found: FunctionSymbol | undefined): SymbolTable | undefined {
    return this.symbolTables.find(({ kind }) => kind === found?.source);
  }

  /** The other names of the function at an address: aliases, or functions that were folded. */
  aliasesAt(address: number): string[] {
    const own = this.find(address)?.name;
    const names = new Set(this.storedNamesAt(address).map(demangle));
    return [...names].filter((name) => name !== own).sort();
  }

  /** Still mangled, and so different for a class's two destructors. */
  storedNamesAt(address: number): string[] {
    return attempt(() => this.tableOf(this.find(address))?.aliasesAt(address)) ?? [];
  }

  /** Known only for a function that is local to its source file. */
  sourceFileAt(address: number): string | undefined {
    return attempt(() => this.tableOf(this.find(address))?.sourceFileAt(address));
  }

  private goName(address: number): FunctionSymbol | undefined {
    const pclntab = this.tables.go?.pclntab;
    const func = pclntab?.functionAt(address);
    return (
      pclntab &&
      func && {
        name: pclntab.name(func.nameOffset),
        start: func.start,
        end: func.end,
        source: 'pclntab',
        file: this.elf.name,
      }
    );
  }

  private tableName(address: number): FunctionSymbol | undefined {
    const { symbolTables } = this;
    for (let index = 0; index < symbolTables.length; index++) {
      const symbol = symbolTables[index].find(address);
      if (symbol === undefined) continue;
      if (!symbol.sizeless || this.elf.isDebugOnly) return symbol;
      // An unwind entry that starts after a sizeless symbol is another, unnamed, function.
      const entry = this.tables.entryAt(address);
      if (entry && entry.start > symbol.start) continue;
      return entry && entry.end < symbol.end ? { ...symbol, end: entry.end } : symbol;
    }
    return undefined;
  }

  private pltName(address: number): FunctionSymbol | undefined {
    const stub = this.tables.plt.stubAt(address);
    const relocation = stub && this.tables.plt.relocationOf(stub);
    if (stub === undefined || relocation === undefined) return undefined;
    // An ifunc's relocation names no symbol, but points at its resolver, which bears the name.
    const callee =
      relocation.symbol === 0
        ? this.tableName(relocation.addend)?.name
        : this.dynamic && demangle(symbolName(this.dynamic, relocation.symbol));
    if (callee === undefined) return undefined;
    const { start, end } = stub;
    return { name: `${callee}@plt`, start, end, source: 'plt', file: this.elf.name };
  }

  private *names(): Generator<{ name: string; start: number }> {
    const pclntab = this.tables.go?.pclntab;
    for (let index = 0; pclntab && index < pclntab.functionCount; index++) {
      const { nameOffset, start } = pclntab.function(index);
      yield { name: pclntab.name(nameOffset), start };
    }
    for (const table of this.symbolTables) yield* table.names();
  }

  private *stubNames(): Generator<{ name: string; start: number }> {
    for (const { start } of this.tables.plt.stubs()) {
      const name = this.find(start)?.name;
      if (name !== undefined) yield { name, start };
    }
  }

  /**
   * Functions with `text` in their mangled or demangled name, in address order. PLT stubs are
   * searched only for a text with `@plt`.
   */
  *search(text: string): Work<FunctionSymbol[]> {
    const found = new Map<number, FunctionSymbol>();
    let seen = 0;
    for (const { name, start } of text.includes('@plt') ? this.stubNames() : this.names()) {
      if (++seen % NAMES_PER_STEP === 0) yield 0;
      const readable = demangle(name);
      if (!name.includes(text) && !readable.includes(text)) continue;
      const symbol = this.find(start);
      // The alias that was asked for is the better name here.
      if (symbol && (!found.has(symbol.start) || readable === text)) {
        found.set(symbol.start, symbol.start === start ? { ...symbol, name: readable } : symbol);
      }
    }
    return [...found.values()].sort((a, b) => a.start - b.start);
  }
}
