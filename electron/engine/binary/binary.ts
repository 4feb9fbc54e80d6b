import { elfAddressPrinter, type Hex } from '../bytes/addresses.ts';
import { AnswerCache, type CachedAnswers } from '../elf/answer-cache.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { KeptRecords } from '../support/kept-records.ts';
import { ModuleSymbols } from '../symbols/module-symbols.ts';
import { findDebugFile, type DebugFile } from '../symbols/search/debug-file.ts';
import type { FileSearch, SearchStep } from '../symbols/search/file-search.ts';
import { NOTHING_KEPT, type KeptFiles } from '../symbols/search/kept-files.ts';
import { ModuleTables } from '../tables/module-tables.ts';
import { SourceFrames } from './source-frames.ts';

/** Smaller files are read about as soon as an entry of the cache is. */
const SMALL_BYTES = 128 << 10;

/** An ELF file with all that is derived from it, each part made when it is first needed. */
export class Binary {
  readonly elf: ElfFile;
  readonly tables: ModuleTables;
  readonly symbols: ModuleSymbols;
  readonly source: SourceFrames;
  /** A module offset as the ELF address that users see. */
  readonly hex: (moduleOffset: number) => Hex;
  /** Where the binary belongs, beside which its debug files may be. */
  readonly path: string;
  readonly search: FileSearch;
  readonly kept: KeptFiles;
  private readonly answers: AnswerCache;
  private readonly givenDebug: DebugFile | undefined;
  /** By kind, before and after the debug file is sought. */
  private readonly records = [0, 1].map(() => new Map<string, KeptRecords | undefined>());
  private debug: DebugFile | undefined;

  /** A debug file is looked for unless one is given. */
  constructor(
    elf: ElfFile,
    search: FileSearch,
    path = elf.name,
    debug?: DebugFile,
    kept = NOTHING_KEPT,
  ) {
    this.kept = kept;
    this.givenDebug = debug;
    this.elf = elf;
    this.hex = elfAddressPrinter(elf.base);
    this.path = path;
    this.search = search;
    this.answers = new AnswerCache(elf, () => this.warnings.length === 0);
    const cached = this.cached.bind(this);
    this.tables = new ModuleTables(elf, () => this.debugFile, cached);
    this.symbols = new ModuleSymbols(elf, this.tables, () => this.debugFile, cached);
    this.source = new SourceFrames(this);
  }

  get debugFile(): ElfFile | undefined {
    if (this.debug === undefined) {
      const { elf, path, search, kept } = this;
      this.debug = this.givenDebug ?? kept.debugFile() ?? findDebugFile(elf, path, search);
      kept.backUp(this.debug.elf);
    }
    return this.debug.elf;
  }

  get hasSoughtDebugFile(): boolean {
    return this.debug !== undefined;
  }

  /** Where a debug file has been looked for; nowhere, if none has been needed. */
  get debugTrail(): SearchStep[] {
    const { debug, search, elf } = this;
    if (debug === undefined) return [];
    return debug.elf ? debug.trail : [...debug.trail, ...search.answersFor(elf.buildId)];
  }

  /** What could not be read, among the parts used so far. */
  get warnings(): string[] {
    const { elf, debug, tables, symbols, source } = this;
    const all = [
      elf.failures,
      debug?.elf?.failures ?? [],
      elf.warnings,
      debug?.refusals ?? [],
      tables.warnings,
      symbols.problems,
      [...source.warnings],
    ];
    return [...new Set(all.flat())];
  }

  /**
   * Answers of one kind from earlier runs, and a way to keep more; undefined where none are kept.
   * Each call reads the entry. Nothing is saved of a binary that has `warnings`.
   *
   * Answers that rest on the debug file, or on there being none, must name `this.debugFile` in
   * `others`. Asking for it shows in `debugTrail`, so do that only where the answer itself would.
   */
  cached(kind: string, ...others: (ElfFile | undefined)[]): CachedAnswers | undefined {
    return this.answers.open(kind, others, SMALL_BYTES);
  }

  /**
   * For answers whose making may come to ask for the debug file, as a kept one would not. Those that were
   * found before anyone had asked are kept apart from those that rest on it, or on there being none.
   * Those that are costly are kept even for a small binary.
   */
  recordsSoFar(kind: string, isCostly = false): KeptRecords | undefined {
    const known = this.records[Number(this.hasSoughtDebugFile)];
    if (!known.has(kind)) {
      const name = this.hasSoughtDebugFile ? kind : `${kind}-alone`;
      const entry = this.answers.open(name, [this.debug?.elf], isCostly ? 0 : SMALL_BYTES);
      known.set(kind, KeptRecords.of(entry));
    }
    return known.get(kind);
  }

  close(): void {
    this.answers.save();
    this.source.close();
    this.elf.close();
    this.debug?.elf?.close();
  }
}
