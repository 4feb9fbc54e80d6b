import type { OpenCache } from '../elf/answer-cache.ts';
import { dynamicSymbols, sectionSymbols, type SymbolSource } from '../elf/dynamic.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { SHT } from '../elf/elf-headers.ts';
import { cutAt } from '../support/columns.ts';
import type { Range } from '../support/range-map.ts';
import { attempt, UserError } from '../support/errors.ts';
import { KeptRecords } from '../support/kept-records.ts';
import type { Work } from '../support/work.ts';
import type { ModuleTables } from '../tables/module-tables.ts';
import type { FunctionSymbol, NameSource } from './function-symbol.ts';
import { KeptNames } from './kept-names.ts';
import { miniDebugInfoName, openMiniDebugInfo } from './mini-debug-info.ts';
import { searchNames, stubNames, type StoredName } from './name-search.ts';
import { demangle } from './names/demangle.ts';
import { symbolName, SymbolTable } from './symbol-table.ts';

export type { FunctionSymbol, NameSource };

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
  /** Undefined until an address has needed the symbol tables; null if none are kept. */
  private kept: KeptNames | null | undefined = undefined;
  /** An answer has rested on the unwind tables, which the cache's key does not cover. */
  private hasUsedEntries = false;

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

  private get symtabFile(): ElfFile | undefined {
    return sectionSymbols(this.elf, SHT.SYMTAB) ? this.elf : this.debugFile();
  }

  private get symbolTables(): SymbolTable[] {
    if (this.loaded) return this.loaded;
    const { elf } = this;
    const whole = this.read('symtab', () => this.symtabFile);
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
      return [new SymbolTable(elf, source, kind)];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.problems.push(error.message);
      return [];
    }
  }

  find(address: number): FunctionSymbol | undefined {
    try {
      if (this.kept === undefined && !this.isInPlt(address)) this.kept = this.openKept();
      const known = this.kept?.find(address);
      if (known !== undefined) return known ?? undefined;
      this.hasUsedEntries = false;
      const symbol = this.findAnew(address);
      if (!this.hasUsedEntries) this.kept?.keep(address);
      return symbol;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // One is enough to explain the names that are missing.
      if (this.problems.length === 0) this.problems.push(error.message);
      return undefined;
    }
  }

  private findAnew(address: number): FunctionSymbol | undefined {
    if (this.elf.isDebugOnly) return this.tableName(address);
    return this.pltName(address) ?? this.goName(address) ?? this.tableName(address);
  }

  private isInPlt(address: number): boolean {
    return this.tables.plt.ranges.some(({ start, end }) => start <= address && address < end);
  }

  /** Only where the symbol tables are about to be asked, so that no file is sought on its account. */
  private openKept(): KeptNames | null {
    const { elf, tables } = this;
    if (elf.isDebugOnly || elf.sections.length === 0 || tables.go) return null;
    const { symtabFile } = this;
    const records = KeptRecords.of(this.cached('names', symtabFile));
    if (records === undefined) return null;
    const files: Partial<Record<NameSource, string>> = {
      symtab: symtabFile?.name,
      minidebuginfo: miniDebugInfoName(elf),
    };
    return new KeptNames(records, {
      find: (address) => this.findAnew(address),
      narrow: (stretch, address) => this.narrow(stretch, address),
      fileOf: (source) => files[source] ?? elf.name,
    });
  }

  private narrow(stretch: Range, address: number): void {
    if (this.isInPlt(address)) [stretch.start, stretch.end] = [address, address + 1];
    else for (const table of this.symbolTables) table.narrow(stretch, address);
    for (const { start, end } of this.tables.plt.ranges) {
      cutAt(stretch, start, address);
      cutAt(stretch, end, address);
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
      this.hasUsedEntries = true;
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

  /** Every name as it is stored, aliases included. */
  private *names(): Generator<StoredName> {
    const pclntab = this.tables.go?.pclntab;
    for (let index = 0; pclntab && index < pclntab.functionCount; index++) {
      const { nameOffset, start } = pclntab.function(index);
      yield { name: pclntab.name(nameOffset), start };
    }
    for (const table of this.symbolTables) yield* table.names();
  }

  /**
   * Functions with `text` in their mangled or demangled name, in address order. PLT stubs are
   * searched only for a text with `@plt`.
   */
  search(text: string): Work<FunctionSymbol[]> {
    const find = this.find.bind(this);
    const names = text.includes('@plt') ? stubNames(this.tables.plt, find) : this.names();
    return searchNames(text, names, find);
  }
}
