import type { Architecture, CodeReader, PltStub } from '../arch/rules/architecture.ts';
import { dataRelocations, pltRelocations, relocations, type Relocation } from './dynamic.ts';
import type { ElfFile } from './elf-file.ts';
import { PT } from './elf-headers.ts';

const PLT_SECTIONS = ['.plt', '.plt.sec', '.plt.got', '.plt.bnd', '.iplt'];

function bySlot(all: Iterable<Relocation>): Map<number, Relocation> {
  return new Map(Array.from(all, (relocation) => [relocation.target, relocation]));
}

function symbolRelocations(elf: ElfFile): Iterable<Relocation> {
  return relocations(elf, dataRelocations(elf), (_, symbol) => symbol !== 0);
}

/** A module's procedure linkage table: its stubs, and what each one calls. */
export class Plt {
  private readonly elf: ElfFile;
  private readonly arch: Architecture;
  private readonly code: CodeReader;
  /** Its sections. */
  readonly ranges: { start: number; end: number }[];
  private jumpSlots: Relocation[] | undefined;
  private byJumpSlot: Map<number, Relocation> | undefined;
  private byDataSlot: Map<number, Relocation> | undefined;

  constructor(elf: ElfFile, arch: Architecture) {
    this.elf = elf;
    this.arch = arch;
    this.code = (address, length) => elf.bytesAt(address, length);
    this.ranges = elf.sections
      .filter((section) => PLT_SECTIONS.includes(section.name))
      .map(({ address, size }) => ({
        start: elf.relative(address),
        end: elf.relative(address) + size,
      }));
  }

  stubAt(address: number): PltStub | undefined {
    if (this.elf.sections.length > 0) {
      const { ranges } = this;
      for (let index = 0; index < ranges.length; index++) {
        const { start, end } = ranges[index];
        if (start <= address && address < end) return this.arch.pltStub(this.code, address);
      }
      return undefined;
    }
    // With no section to vouch for it, a stub must prove itself by its relocation.
    const stub = this.elf.segment(PT.DYNAMIC) && this.arch.pltStub(this.code, address);
    return stub?.gotSlot !== undefined && this.relocationOf(stub) ? stub : undefined;
  }

  /** Those in its sections. */
  *stubs(): Generator<PltStub> {
    for (const { start, end } of this.ranges) {
      for (let at = start; at < end && this.code(at, 1).length > 0;) {
        const stub = this.stubAt(at);
        if (stub) yield stub;
        at = Math.max(at + 4, stub?.end ?? 0);
      }
    }
  }

  relocationOf({ gotSlot, relocationIndex }: PltStub): Relocation | undefined {
    this.jumpSlots ??= [...relocations(this.elf, pltRelocations(this.elf))];
    if (gotSlot === undefined) return this.jumpSlots[relocationIndex ?? -1];
    this.byJumpSlot ??= bySlot(this.jumpSlots);
    // The others may be a hundred times as many, and few stubs jump through theirs.
    return (
      this.byJumpSlot.get(gotSlot) ??
      (this.byDataSlot ??= bySlot(symbolRelocations(this.elf))).get(gotSlot)
    );
  }
}
