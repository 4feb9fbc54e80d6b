import { findDebugSection } from '../elf/debug-sections.ts';
import { sectionSymbols } from '../elf/dynamic.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { SHT } from '../elf/elf-headers.ts';
import { attempt, UserError } from '../support/errors.ts';
import type { CachedAnswers } from '../support/kept-records.ts';
import { DwarfSymbols } from '../symbols/dwarf/dwarf-symbols.ts';
import { OtherFiles } from '../symbols/dwarf/other-files.ts';
import { goFramesAt, goStartLinesAt } from '../symbols/go-frames.ts';
import { inlinedIn, type SourceFrame } from '../symbols/names/source-frame.ts';
import type { GoFunction, Pclntab } from '../tables/go/pclntab.ts';
import type { Binary } from './binary.ts';
import { KeptFrames } from './kept-frames.ts';

function hasDwarf(elf: ElfFile | undefined): boolean {
  return elf !== undefined && findDebugSection(elf, 'info') !== undefined;
}

/** Where a binary's code came from, by Go's table or by DWARF. */
export class SourceFrames {
  /** What was missing or damaged, among the parts used so far. */
  readonly warnings = new Set<string>();
  private readonly binary: Binary;
  private readonly warn = (message: string): void => void this.warnings.add(message);
  private readonly others: OtherFiles;
  private readonly kept: KeptFrames;
  private holder: ElfFile | null | undefined;
  private opened: DwarfSymbols | null | undefined;

  constructor(binary: Binary) {
    this.binary = binary;
    this.others = new OtherFiles(binary, this.warn);
    this.kept = new KeptFrames(
      () => this.dwarf,
      this.others,
      (kind) => this.cached(kind),
    );
  }

  /** The answers rest on the DWARF, on what dwz moved out of it, and on the symbols. */
  private cached(kind: string): CachedAnswers | undefined {
    const { binary, dwarfFile } = this;
    if (dwarfFile === undefined) return undefined;
    // Its symbols would come from a debug file, which nothing may have asked for.
    if (dwarfFile === binary.elf && !sectionSymbols(dwarfFile, SHT.SYMTAB)) return undefined;
    return attempt(() => binary.cached(kind, dwarfFile, this.others.supplementFile(dwarfFile)));
  }

  get dwarfFile(): ElfFile | undefined {
    const { binary } = this;
    if (this.holder === undefined)
      this.holder = hasDwarf(binary.elf) ? binary.elf : ([binary.debugFile].find(hasDwarf) ?? null);
    return this.holder ?? undefined;
  }

  private get dwarf(): DwarfSymbols | null {
    if (this.opened === undefined) {
      this.opened = null;
      const { binary, dwarfFile } = this;
      const symbolAt = (address: number): string | undefined => {
        const symbol = binary.symbols.find(address);
        const isAlone = symbol?.start === address && binary.symbols.aliasesAt(address).length === 0;
        return isAlone ? symbol.name : undefined;
      };
      if (dwarfFile) this.opened = new DwarfSymbols(dwarfFile, this.others, this.warn, symbolAt);
    }
    return this.opened;
  }

  private inGo<T>(
    address: number,
    read: (table: Pclntab, func: GoFunction, address: number) => T,
  ): T | undefined {
    const { binary } = this;
    const pclntab = binary.elf.isDebugOnly ? undefined : binary.tables.go?.pclntab;
    const func = pclntab?.functionAt(address);
    return pclntab && func && read(pclntab, func, address);
  }

  private survive(error: unknown): void {
    if (!(error instanceof UserError)) throw error;
    this.warnings.add(error.message);
  }

  /** Like `inlinedIn(at(address))`, but quicker. */
  inlinedAt(address: number): (string | null)[] {
    try {
      const frames = this.inGo(address, goFramesAt);
      return frames ? inlinedIn(frames) : this.kept.inlinedAt(address);
    } catch (error) {
      this.survive(error);
      return [];
    }
  }

  /** Any functions inlined at an address, innermost first, and then the one that holds them. */
  at(address: number): SourceFrame[] {
    // The symbol's name is the one in profiles, and tells clones such as `f.cold` apart.
    const symbol = this.binary.symbols.find(address)?.name;
    let frames: SourceFrame[] | undefined;
    try {
      frames = this.inGo(address, goFramesAt) ?? this.kept.framesAt(address, symbol);
    } catch (error) {
      this.survive(error);
    }
    frames ??= [{ function: null, file: null, line: null }];
    const outermost = frames[frames.length - 1];
    outermost.function = symbol ?? outermost.function;
    return frames;
  }

  /** For each of those frames, the line at which its function starts, or 0. There may be none. */
  startLinesAt(address: number): number[] {
    try {
      return this.inGo(address, goStartLinesAt) ?? this.kept.startLinesAt(address);
    } catch (error) {
      this.survive(error);
      return [];
    }
  }

  /** Null unless DWARF describes a function there, which it does not for `asm` outside of one. */
  fileOfFunction(address: number): string | null {
    const outermost = attempt(() => this.dwarf?.framesAt(address))?.at(-1);
    const isAssembly = /\.(s|S|sx|n?asm)$/.test(outermost?.file ?? '');
    return outermost && (outermost.function !== null || isAssembly) ? outermost.file : null;
  }

  close(): void {
    this.others.close();
  }
}
