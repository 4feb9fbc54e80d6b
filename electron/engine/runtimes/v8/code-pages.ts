import type { LiveRuntime } from '../../unwind/language.ts';
import { findCode, type Code } from './heap/code.ts';
import { PAGE_BYTES, type Heap } from './heap/heap.ts';

/** A page with no header in so much of it holds other code, and is left alone for so many batches. */
const TELLING_BYTES = 32 << 10;
const BARREN_BATCHES = 40;

/** Finds code in a running process, without searching again and again where there is none, as in WebAssembly's. */
export class CodePages {
  private readonly runtime: LiveRuntime;
  private readonly heap: Heap;
  private readonly fertile = new Set<number>();
  private readonly barrenUntil = new Map<number, number>();

  constructor(runtime: LiveRuntime, heap: Heap) {
    [this.runtime, this.heap] = [runtime, heap];
  }

  private mayHoldCode(address: number): boolean {
    const { runtime } = this;
    return (
      runtime.batch >= (this.barrenUntil.get(Math.floor(address / PAGE_BYTES)) ?? 0) &&
      runtime.generated().has(address) &&
      runtime.structures.memory.read(address, 1) !== undefined
    );
  }

  findCode(block: number): Code[] | undefined {
    if (!this.mayHoldCode(block)) return undefined;
    const page = Math.floor(block / PAGE_BYTES);
    const found = findCode(this.heap, block, (address) => this.mayHoldCode(address));
    if (found) {
      this.fertile.add(page);
      this.runtime.claim(page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
    } else if (!found && !this.fertile.has(page) && block % PAGE_BYTES >= TELLING_BYTES) {
      this.barrenUntil.set(page, this.runtime.batch + BARREN_BATCHES);
    }
    return found;
  }
}
