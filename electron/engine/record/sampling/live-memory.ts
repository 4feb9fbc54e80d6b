import { closeSync, openSync, readSync } from 'node:fs';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import { attempt, errorCode, rethrowShortage } from '../../support/errors.ts';

const PAGE_BYTES = 4096;
const PAGES_PER_SLAB = 64;
/** So many slabs are used again after `close`. Fresh memory for each page would cost more than reading it. */
const SLABS_HELD = 32;
const spareSlabs: ArrayBuffer[] = [];

/** A running process's memory. Each page is read once, until `close`. */
export class LiveMemory implements TargetMemory {
  readonly when = 'later';
  /** Once its first thread has exited, only the others lead to it. */
  threads: number[];
  /** The kernel does not let us read it. */
  isRefused = false;
  private fd: number | undefined;
  private readonly refused = new Set<number>();
  /** Each page's number among those in the slabs, or -1 if it cannot be read. */
  private readonly pages = new Map<number, number>();
  private readonly slabs: ArrayBuffer[] = [];
  private used = 0;

  constructor(...threads: number[]) {
    this.threads = threads;
  }

  open(): number | undefined {
    for (const tid of this.threads) {
      if (this.fd !== undefined || this.refused.has(tid)) continue;
      try {
        this.fd = openSync(`/proc/${tid}/mem`, 'r');
      } catch (error) {
        rethrowShortage(error);
        this.refused.add(tid);
        this.isRefused = errorCode(error) === 'EACCES' || errorCode(error) === 'EPERM';
      }
    }
    return this.fd;
  }

  private viewOf(slot: number, within: number, length: number): DataView {
    const slab = this.slabs[Math.floor(slot / PAGES_PER_SLAB)];
    return new DataView(slab, (slot % PAGES_PER_SLAB) * PAGE_BYTES + within, length);
  }

  private slotOf(page: number): number {
    const known = this.pages.get(page);
    if (known !== undefined) return known;
    const fd = this.open();
    if (fd === undefined) return -1;
    if (this.used === this.slabs.length * PAGES_PER_SLAB)
      this.slabs.push(spareSlabs.pop() ?? new ArrayBuffer(PAGES_PER_SLAB * PAGE_BYTES));
    const view = this.viewOf(this.used, 0, PAGE_BYTES);
    const count = attempt(() => readSync(fd, view, 0, PAGE_BYTES, page * PAGE_BYTES));
    const slot = count === PAGE_BYTES ? this.used++ : -1;
    this.pages.set(page, slot);
    return slot;
  }

  read(address: number, length: number): DataView | undefined {
    const first = Math.floor(address / PAGE_BYTES);
    const within = address - first * PAGE_BYTES;
    if (within + length <= PAGE_BYTES) {
      const slot = this.slotOf(first);
      return slot < 0 ? undefined : this.viewOf(slot, within, length);
    }
    const bytes = new Uint8Array(length);
    for (let done = 0; done < length;) {
      const at = address + done;
      const piece = this.read(at, Math.min(length - done, PAGE_BYTES - (at % PAGE_BYTES)));
      if (piece === undefined) return undefined;
      bytes.set(new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength), done);
      done += piece.byteLength;
    }
    return new DataView(bytes.buffer);
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
    this.refused.clear();
    this.pages.clear();
    spareSlabs.push(...this.slabs.splice(0).slice(0, SLABS_HELD - spareSlabs.length));
    this.used = 0;
  }
}
