import type { Binary } from '../binary/binary.ts';
import type { ElfFile } from '../binary/elf-file.ts';
import { UserError } from '../support/errors.ts';
import { DwarfSymbols } from './dwarf/dwarf-symbols.ts';
import { goFramesAt } from './go-frames.ts';

/** A function and a place in its source; null where unknown. */
export interface SourceFrame {
  function: string | null;
  file: string | null;
  line: number | null;
}

function hasDwarf(elf: ElfFile | undefined): boolean {
  return (elf?.section('.debug_info') ?? elf?.section('.zdebug_info')) !== undefined;
}

/** Where a binary's code came from, by Go's table or by DWARF. */
export class SourceFrames {
  /** What was missing or damaged, among the parts used so far. */
  readonly warnings = new Set<string>();
  private readonly binary: Binary;
  private dwarf: DwarfSymbols | null | undefined;

  constructor(binary: Binary) {
    this.binary = binary;
  }

  get dwarfFile(): ElfFile | undefined {
    const { binary } = this;
    if (hasDwarf(binary.elf)) return binary.elf;
    return hasDwarf(binary.debugFile) ? binary.debugFile : undefined;
  }

  private fromDebugData(address: number): SourceFrame[] | undefined {
    const { binary } = this;
    const pclntab = binary.elf.isDebugOnly ? undefined : binary.tables.go?.pclntab;
    const func = pclntab?.functionAt(address);
    if (pclntab && func) return goFramesAt(pclntab, func, address);
    if (this.dwarf === undefined) {
      this.dwarf = null;
      const elf = this.dwarfFile;
      const warn = (message: string): void => void this.warnings.add(message);
      if (elf) this.dwarf = new DwarfSymbols(elf, binary.path, binary.search, warn);
    }
    return this.dwarf?.framesAt(address);
  }

  /** Any functions inlined at an address, innermost first, and then the one that holds them. */
  at(address: number): SourceFrame[] {
    let frames: SourceFrame[] | undefined;
    try {
      frames = this.fromDebugData(address);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.warnings.add(error.message);
    }
    frames ??= [{ function: null, file: null, line: null }];
    const outermost = frames[frames.length - 1];
    // The symbol's name is the one in profiles, and tells clones such as `f.cold` apart.
    outermost.function = this.binary.symbols.find(address)?.name ?? outermost.function;
    return frames;
  }

  close(): void {
    this.dwarf?.close();
  }
}
