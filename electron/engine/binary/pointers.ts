import { architectureOf } from '../arch/architecture.ts';
import { Column, lastAtOrBefore, sortedOrder } from '../support/columns.ts';
import { readUncached } from './byte-source.ts';
import { Cursor } from './cursor.ts';
import { dataRelocations, relocations } from './dynamic.ts';
import type { ElfFile, LoadSegment } from './elf-file.ts';
import { PF } from './elf-headers.ts';

const SEARCH_STEP = 1 << 20;

/** The module offsets at which these bytes occur in a segment. */
export function* occurrences(
  elf: ElfFile,
  load: LoadSegment,
  wanted: Uint8Array,
): Generator<number> {
  const size = Math.min(load.fileSize, elf.source.size - load.offset);
  for (let done = 0; done < size; done += SEARCH_STEP) {
    const length = Math.min(SEARCH_STEP + wanted.length - 1, size - done);
    const piece = readUncached(elf.source, load.offset + done, length);
    const bytes = Buffer.from(piece.buffer, piece.byteOffset, piece.length);
    for (let at = bytes.indexOf(wanted); at >= 0; at = bytes.indexOf(wanted, at + 1)) {
      yield load.start + done + at;
    }
  }
}

/** The pointers in a binary's data. lld leaves them zero on disk, with their values in relocations. */
export class Pointers {
  private readonly elf: ElfFile;
  private relative: { targets: Float64Array; values: Float64Array; order: Uint32Array } | undefined;

  constructor(elf: ElfFile) {
    this.elf = elf;
  }

  private get relocated(): NonNullable<Pointers['relative']> {
    if (this.relative) return this.relative;
    const wanted = architectureOf(this.elf.header.machine).relativeRelocation;
    const [targets, values] = [new Column(Float64Array), new Column(Float64Array)];
    for (const { type, target, addend } of relocations(this.elf, dataRelocations(this.elf))) {
      if (type !== wanted) continue;
      targets.push(target);
      values.push(addend);
    }
    const order = sortedOrder(targets.view());
    return (this.relative = { targets: targets.view(), values: values.view(), order });
  }

  /** Where the pointer at an address points, as a module offset; undefined if it is null. */
  at(address: number): number | undefined {
    const stored = new Cursor(this.elf.bytesAt(address, 8), `A pointer in ${this.elf.name}`).u64();
    if (stored !== 0n) return this.elf.relative(stored);
    const { targets, values, order } = this.relocated;
    const slot =
      order[lastAtOrBefore(order.length, (position) => targets[order[position]], address)];
    return targets[slot] === address ? values[slot] : undefined;
  }

  /** The addresses in writable data that point at `target`. */
  *to(target: number): Generator<number> {
    const wanted = new Uint8Array(BigUint64Array.of(this.elf.absolute(target)).buffer);
    for (const load of this.elf.loads.filter(({ flags }) => flags & PF.W).reverse()) {
      yield* occurrences(this.elf, load, wanted);
    }
    const { targets, values } = this.relocated;
    for (let slot = values.indexOf(target); slot >= 0; slot = values.indexOf(target, slot + 1)) {
      yield targets[slot];
    }
  }
}
