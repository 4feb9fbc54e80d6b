import type { Architecture, CodeReader } from '../arch/rules/architecture.ts';
import type { Binary } from '../binary/binary.ts';
import type { CodeRange } from '../elf/code-ranges.ts';
import { KeptRecords, NOT_KEPT } from '../support/kept-records.ts';
import { BranchSearch, PAGE_BYTES } from './branch-search.ts';

/** A page into which more lead, as into a PLT, is not worth keeping on disk. */
const MOST_WORDS_KEPT = 8192;
const MOST_PAGES_KEPT = 1024;
/** Decoding that starts within an instruction falls into step well before this many bytes. */
const RUN_UP_BYTES = 64;
const MOST_JUMPS_KEPT = 4;

interface Page {
  /** In rising order. */
  called: number[];
  /** Sources by target, the furthest first. */
  jumps: Map<number, number[]>;
}

/**
 * Where a module's calls and long jumps lead. One quick search finds all that looks like them,
 * and only those that lead near an address of interest are proven to be instructions.
 */
export class BranchIndex {
  private readonly arch: Architecture;
  private readonly code: CodeReader;
  private readonly ranges: CodeRange[];
  private readonly binary: Binary;
  private readonly kept: KeptRecords | undefined;
  private readonly pages = new Map<number, Page>();
  private search: BranchSearch | undefined;

  constructor(binary: Binary, ranges: CodeRange[]) {
    this.binary = binary;
    this.arch = binary.tables.arch;
    this.code = binary.tables.code;
    this.ranges = ranges;
    this.kept = KeptRecords.of(binary.cached('branches'));
  }

  private candidates(page: number): ArrayLike<number> {
    const { kept } = this;
    const place = kept?.find(page) ?? NOT_KEPT;
    if (kept && place !== NOT_KEPT) return kept.words.subarray(place, kept.endOf(place));
    const list = (this.search ??= new BranchSearch(this.binary.elf, this.arch, this.ranges)).into(
      page,
    );
    if (list.length <= MOST_WORDS_KEPT && this.pages.size < MOST_PAGES_KEPT) kept?.add(page, list);
    return list;
  }

  private isInstruction(address: number): boolean {
    const { instructionSet } = this.arch;
    if (instructionSet.alignment > 1) return true;
    const range = this.ranges.findLast(({ start }) => start <= address);
    let at = Math.max(range?.start ?? address, address - RUN_UP_BYTES);
    while (at < address) at += instructionSet.decode(this.code, at).size;
    return at === address;
  }

  private page(number: number): Page {
    let page = this.pages.get(number);
    if (page) return page;
    const called = new Set<number>();
    const jumps = new Map<number, number[]>();
    const list = this.candidates(number);
    for (let index = 0; index < list.length; index += 2) {
      const [target, source] = [list[index], list[index + 1]];
      if (source < 0) {
        if (!jumps.get(target)?.push(-source)) jumps.set(target, [-source]);
      } else if (!called.has(target) && this.isInstruction(source)) called.add(target);
    }
    for (const [target, sources] of jumps) {
      sources.sort((a, b) => Math.abs(b - target) - Math.abs(a - target));
    }
    this.pages.set(number, (page = { called: [...called].sort((a, b) => a - b), jumps }));
    return page;
  }

  isCalled(address: number): boolean {
    return this.page(Math.floor(address / PAGE_BYTES)).called.includes(address);
  }

  /** The last call target from `lowest` up to and including `address`. */
  calledAtOrBefore(address: number, lowest: number): number | undefined {
    for (
      let number = Math.floor(address / PAGE_BYTES);
      (number + 1) * PAGE_BYTES > lowest;
      number--
    ) {
      const found = this.page(number).called.findLast((target) => target <= address);
      if (found !== undefined) return found >= lowest ? found : undefined;
    }
    return undefined;
  }

  calledAfter(address: number, end: number): number | undefined {
    for (let number = Math.floor(address / PAGE_BYTES); number * PAGE_BYTES < end; number++) {
      const found = this.page(number).called.find((target) => target > address);
      if (found !== undefined) return found < end ? found : undefined;
    }
    return undefined;
  }

  /** A few of the jumps to an address from outside a range. */
  jumpsTo(address: number, start: number, end: number): number[] {
    return (this.page(Math.floor(address / PAGE_BYTES)).jumps.get(address) ?? [])
      .filter((source) => source < start || source >= end)
      .slice(0, MOST_JUMPS_KEPT)
      .filter((source) => this.isInstruction(source));
  }
}
