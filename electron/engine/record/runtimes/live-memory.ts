import { closeSync, openSync } from 'node:fs';
import { readFileRange } from '../../bytes/byte-source.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import { attempt } from '../../support/errors.ts';

const PAGE_BYTES = 4096;

/** A running process's memory. Each page is read once, until `close`. */
export class LiveMemory implements TargetMemory {
  readonly when = 'later';
  /** Once its first thread has exited, only the others lead to it. */
  threads: number[];
  private fd: number | undefined;
  private readonly pages = new Map<number, Uint8Array | undefined>();

  constructor(pid: number) {
    this.threads = [pid];
  }

  private page(page: number): Uint8Array | undefined {
    if (this.pages.has(page)) return this.pages.get(page);
    for (const tid of this.threads) this.fd ??= attempt(() => openSync(`/proc/${tid}/mem`, 'r'));
    const { fd } = this;
    const bytes =
      fd === undefined
        ? undefined
        : attempt(() => readFileRange(fd, page * PAGE_BYTES, PAGE_BYTES));
    this.pages.set(page, bytes?.length === PAGE_BYTES ? bytes : undefined);
    return this.pages.get(page);
  }

  read(address: number, length: number): DataView | undefined {
    const pieces: Uint8Array[] = [];
    for (let at = address; at < address + length;) {
      const within = at % PAGE_BYTES;
      const page = this.page(Math.floor(at / PAGE_BYTES));
      if (page === undefined) return undefined;
      at += pieces[pieces.push(page.subarray(within, within + address + length - at)) - 1].length;
    }
    const { buffer, byteOffset } = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    return new DataView(buffer, byteOffset, length);
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
    this.pages.clear();
  }
}
