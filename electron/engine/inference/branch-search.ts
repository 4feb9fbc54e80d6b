import { findBranches, selectBranches } from '../arch/branches.ts';
import type { Architecture } from '../arch/rules/architecture.ts';
import type { CodeRange } from '../elf/code-ranges.ts';
import type { ElfFile } from '../elf/elf-file.ts';

export const PAGE_BYTES = 1024;
/** The finds are sorted into pages for this much code at a time. */
const WINDOW_BYTES = 64 * PAGE_BYTES;
const CHUNK_BYTES = 256 << 10;
const LONGEST_BRANCH = 6;
const MOST_BYTES_SEARCHED = 256 << 20;

/** All finds take a third as much memory as the code, so these first searches keep only those near one place. */
const NARROW_SEARCHES = 5;
const NARROW_BYTES = 4 * WINDOW_BYTES;

interface Search {
  /** Where its finds may lead. */
  lowest: number;
  highest: number;
  /** The offsets in `finds` count from `from`. */
  chunks: { from: number; finds: Int32Array }[];
}

/** All in a module's code that looks like a call or a long jump, even within other instructions. */
export class BranchSearch {
  private readonly elf: ElfFile;
  private readonly arch: Architecture;
  private readonly ranges: CodeRange[];
  private readonly windows = new Set<number>();
  private readonly pages = new Map<number, number[]>();
  private searches = 0;
  private last: Search | undefined;

  constructor(elf: ElfFile, arch: Architecture, ranges: CodeRange[]) {
    this.elf = elf;
    this.arch = arch;
    this.ranges = ranges;
  }

  /** Those that lead into a page, in pairs: the target, then the source, which is negated for a jump. */
  into(page: number): number[] {
    const start = Math.floor((page * PAGE_BYTES) / WINDOW_BYTES) * WINDOW_BYTES;
    if (!this.windows.has(start)) this.sortOut(start);
    return this.pages.get(page) ?? [];
  }

  private sortOut(window: number): void {
    const { pages } = this;
    for (const { from, finds } of this.searchCovering(window).chunks) {
      const selected = selectBranches(finds, window - from, window + WINDOW_BYTES - from);
      for (let at = 0; at < selected.length; at += 2) {
        const source = from + (selected[at] >> 1);
        const target = from + selected[at + 1];
        const page = Math.floor(target / PAGE_BYTES);
        let list = pages.get(page);
        if (list === undefined) pages.set(page, (list = []));
        list.push(target, selected[at] & 1 ? source : -source);
      }
    }
    this.windows.add(window);
  }

  private searchCovering(window: number): Search {
    const { last } = this;
    if (last && last.lowest <= window && window < last.highest) return last;
    const reach = this.searches++ < NARROW_SEARCHES ? NARROW_BYTES : Infinity;
    return (this.last = this.search(window - reach, window + reach));
  }

  private search(lowest: number, highest: number): Search {
    const { elf, arch, ranges } = this;
    const first = Math.max(lowest, ranges.at(0)?.start ?? 0);
    const last = Math.max(first, Math.min(highest, ranges.at(-1)?.end ?? 0));
    const chunks: Search['chunks'] = [];
    const room = new Uint8Array(CHUNK_BYTES + LONGEST_BRANCH);
    let allowance = MOST_BYTES_SEARCHED;
    for (const { start, end } of ranges) {
      for (let from = start; from < end && allowance > 0; from += CHUNK_BYTES) {
        const code = elf.passingBytesAt(from, room.subarray(0, end - from));
        if (code.length === 0) break;
        allowance -= code.length;
        const finds = findBranches(arch, code, first - from, last - from);
        // What starts in the overlap is the next chunk's.
        let { length } = finds;
        while (length > 0 && finds[length - 2] >= 2 * CHUNK_BYTES) length -= 2;
        if (length > 0) chunks.push({ from, finds: finds.slice(0, length) });
      }
    }
    return { lowest, highest, chunks };
  }
}
