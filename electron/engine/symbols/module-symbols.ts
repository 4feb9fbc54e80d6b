import { dynamicSymbols, sectionSymbols, type SymbolSource } from '../elf/dynamic.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { SHT } from '../elf/elf-headers.ts';
import { attempt, UserError } from '../support/errors.ts';
import type { Work } from '../support/work.ts';
import type { ModuleTables } from '../tables/module-tables.ts';
import { openMiniDebugInfo } from './mini-debug-info.ts';
import { demangle } from './names/demangle.ts';
import { symbolName, SymbolTable } from './symbol-table.ts';

export type NameSource =
  | 'symtab'
  | 'dynsym'
  | 'pclntab'
  | 'plt'
  | 'kallsyms'
  | 'minidebuginfo'
  | 'perf-map'
  | 'jitdump'
  | 'runtime';

export interface FunctionSymbol {
  /** Demangled. */
  name: string;
  start: number;
  end: number;
  source: NameSource;
  /** The file that gave the name. */
  file?: string;
  /** Other names for the same code. */
  aliases?: string[];
  /** It has no size, so it may be a mere label within a function. */
  sizeless?: boolean;
}

interface NamedTable {
  source: NameSource;
  file: string;
  table: SymbolTable;
}

const NAMES_PER_STEP = 512;

/** Names for the code of one binary. */
export class ModuleSymbols {
  /** Names that exist but cannot be read. */
  readonly problems: string[] = [];
  private readonly elf: ElfFile;
  private readonly tables: ModuleTables;
  private readonly debugFile: () => ElfFile | undefined;
  private dynamicSource: SymbolSource | undefined;
  private loaded: NamedTable[] | undefined;

  constructor(elf: ElfFile, tables: ModuleTables, debugFile: () => ElfFile | undefined) {
    this.elf = elf;
    this.tables = tables;
    this.debugFile = debugFile;
  }

  private get dynamic(): SymbolSource | undefined {
    if (this.elf.isDebugOnly) return undefined;
    return (this.dynamicSource ??= attempt(() => dynamicSymbols(this.elf)));
  }

  private get symbolTables(): NamedTable[] {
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

  private read(kind: NameSource, open: () => ElfFile | undefined): NamedTable[] {
    try {
      const elf = open();
      const source = kind === 'dynsym' ? this.dynamic : elf && sectionSymbols(elf, SHT.SYMTAB);
      if (elf === undefined || source === undefined) return [];
      return [
        { source: kind, file: elf.name, table: new SymbolTable(elf, source, kind !== 'dynsym') },
      ];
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
    return this.symbolTables.some(({ source }) => source !== 'dynsym');
  }

  private tableOf(found: FunctionSymbol | undefined): SymbolTable | undefined {
    return this.symbolTables.find(({ source }) => source === found?.source)?.table;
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
    for (const { source, file, table } of this.symbolTables) {
      const symbol = table.find(address);
      if (symbol === undefined) continue;
      // An unwind entry that starts after a sizeless symbol is another, unnamed, function.
      const entry =
        symbol.sizeless && !this.elf.isDebugOnly ? this.tables.entryAt(address) : undefined;
      if (entry && entry.start > symbol.start) continue;
      const end = Math.min(symbol.end, entry?.end ?? Infinity);
      const { start, sizeless } = symbol;
      return { name: demangle(symbol.name), start, end, sizeless, source, file };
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
    for (const { table } of this.symbolTables) yield* table.names();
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
