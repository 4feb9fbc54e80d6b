import type { ElfFile } from '../../elf/elf-file.ts';
import type { Copy } from '../../elf/code-search.ts';
import { suggestsPerfMap } from '../../runtimes/runtimes.ts';
import { Regions } from '../../support/regions.ts';

/** What has been said of one process's executable memory. */
export class KnownProcess {
  /** Mapped from a binary. */
  binary = new Regions();
  /** Not known to hold a binary's code. */
  other = new Regions();
  /** The parts of `other` that have been compared since they were mapped. */
  compared = new Regions();
  copies: Copy[] = [];
  /** The files that `other` is mapped from, such as one of hugetlbfs. */
  otherPaths = new Set<string>();
  binaries = new Set<ElfFile>();
  /** One of them is a JIT's. */
  isJit = false;
  /** A relative has the same `binaries`. */
  private isSharing = false;
  /** Binaries of which no code is mapped any more have been looked for. */
  hasAllBinaries = false;
  mappingsProbed = 0;

  /** The kernel reports no unmapping: a mapping lasts until another takes its place. */
  map(start: number, end: number, isBinary: boolean): void {
    (isBinary ? this.binary : this.other).add(start, end);
    (isBinary ? this.other : this.binary).remove(start, end);
    this.compared.remove(start, end);
    if (this.copies.length === 0) return;
    this.copies = this.copies.flatMap((copy) =>
      [
        { ...copy, end: Math.min(copy.end, start) },
        end > copy.start ? { ...copy, start: end, offset: copy.offset + end - copy.start } : copy,
      ].filter((part) => part.start < part.end),
    );
  }

  addBinary(elf: ElfFile): void {
    if (this.binaries.has(elf)) return;
    if (this.isSharing) [this.binaries, this.isSharing] = [new Set(this.binaries), false];
    this.binaries.add(elf);
    this.isJit ||= suggestsPerfMap(elf.name, true);
  }

  fork(): KnownProcess {
    this.isSharing = true;
    return Object.assign(new KnownProcess(), {
      binary: this.binary.copy(),
      other: this.other.copy(),
      compared: this.compared.copy(),
      copies: this.copies,
      otherPaths: this.otherPaths,
      binaries: this.binaries,
      isJit: this.isJit,
      isSharing: true,
    });
  }
}
