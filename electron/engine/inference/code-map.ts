import type { Architecture } from '../arch/rules/architecture.ts';
import type { Effects } from '../arch/rules/stack-effects.ts';
import type { Binary } from '../binary/binary.ts';
import { codeRanges, type CodeRange } from '../elf/code-ranges.ts';
import { isExecutable } from '../elf/dynamic.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { attempt } from '../support/errors.ts';
import type { FunctionSymbol } from '../symbols/module-symbols.ts';
import { BranchIndex } from './branch-index.ts';

const LONGEST_EXTENT = 1 << 20;
const HIGHEST_OFFSET = 2 ** 48;
const MOST_DECODED = 1 << 15;
const MOST_PADDING = 4096;

/** Code that is analysed together: a symbol's, or all from one call target to the next. */
export interface Extent {
  start: number;
  end: number;
  /** A symbol says that it is all one function, or one part of a function. */
  isNamed: boolean;
}

/** A part that is split off a function has a symbol, but is jumped to with the frame in place. */
const isColdPart = ({ name }: FunctionSymbol): boolean => /\.(cold|__part\.\d+)\b/.test(name);

/** A damaged header may claim code that the file does not hold, or claim it twice. */
function loadedCode(elf: ElfFile): CodeRange[] {
  const ranges: CodeRange[] = [];
  for (const range of codeRanges(elf)) {
    const load = elf.loadAt(range.start);
    if (load === undefined || range.start > HIGHEST_OFFSET) continue;
    const held = Math.min(load.fileSize, elf.source.size - load.offset);
    const start = Math.max(range.start, ranges.at(-1)?.end ?? 0);
    const end = Math.min(range.end, load.start + held);
    if (start < end) ranges.push({ ...range, start, end });
  }
  return ranges;
}

const branchIndexes = new WeakMap<Binary, BranchIndex>();

/** A binary's instructions, and where its functions start. No unwind table is consulted. */
export class CodeMap {
  readonly binary: Binary;
  readonly arch: Architecture;
  readonly ranges: CodeRange[];
  readonly entry: number;
  /** The linker may give a library an entry point that is just its first function. */
  readonly isProgram: boolean;
  private readonly decoded = new Map<number, Effects>();
  private readonly starts = new Map<number, boolean>();

  constructor(binary: Binary) {
    const { elf } = binary;
    this.binary = binary;
    this.arch = binary.tables.arch;
    this.ranges = elf.isDebugOnly ? [] : loadedCode(elf);
    this.entry = elf.relative(elf.header.entry);
    this.isProgram = attempt(() => isExecutable(elf)) ?? false;
  }

  /** Made on first use, which code with symbols seldom comes to. */
  get branches(): BranchIndex {
    let index = branchIndexes.get(this.binary);
    if (!index) branchIndexes.set(this.binary, (index = new BranchIndex(this.binary, this.ranges)));
    return index;
  }

  at(address: number): Effects {
    let effects = this.decoded.get(address);
    if (effects === undefined) {
      if (this.decoded.size === MOST_DECODED) {
        this.decoded.clear();
        this.starts.clear();
      }
      effects = this.arch.instructionSet.decode(this.binary.tables.code, address);
      this.decoded.set(address, effects);
    }
    return effects;
  }

  afterPadding(address: number): number {
    let at = address;
    while (at - address < MOST_PADDING) {
      const bytes = this.binary.tables.code(at, 16);
      const size =
        bytes.length < this.arch.instructionSet.alignment ? 0 : this.arch.paddingAt(bytes, 0);
      if (!(size > 0)) break;
      at += size;
    }
    return at;
  }

  /** A symbol without a size may be a mere label. */
  private symbolAt(address: number): FunctionSymbol | undefined {
    const symbol = this.binary.symbols.find(address);
    return symbol?.sizeless ? undefined : symbol;
  }

  startsFunction(address: number): boolean {
    let starts = this.starts.get(address);
    if (starts === undefined) {
      const symbol = this.symbolAt(address);
      starts = symbol
        ? symbol.start === address && !isColdPart(symbol)
        : address === this.entry || this.branches.isCalled(address);
      this.starts.set(address, starts);
    }
    return starts;
  }

  extentAt(address: number): Extent | undefined {
    const range = this.ranges.find(({ start, end }) => start <= address && address < end);
    if (range === undefined) return undefined;
    const symbol = this.symbolAt(address);
    if (symbol) {
      const { start, end } = symbol;
      const fits = start >= range.start && end <= range.end && end - start <= LONGEST_EXTENT;
      return fits ? { start, end, isNamed: true } : undefined;
    }
    const lowest = Math.max(range.start, address - LONGEST_EXTENT + 1);
    const start = this.branches.calledAtOrBefore(address, lowest) ?? range.start;
    if (start < lowest) return undefined;
    const limit = Math.min(range.end, start + LONGEST_EXTENT);
    return { start, end: this.branches.calledAfter(address, limit) ?? limit, isNamed: false };
  }
}
