import { lastAtOrBefore } from '../../support/columns.ts';
import { SideThread } from '../../support/threads.ts';
import type { SampleChunk } from './chunks.ts';
import type { Inflated, InflateJob, InflateSetup } from './inflate-thread.ts';

/** For less, starting a thread costs more than it saves. */
const FEWEST_BYTES = 48 << 20;
const BYTES_AHEAD = 16 << 20;

/** Inflates on a second core the chunks that a reader is coming to. The reader never waits: what is not ready, it inflates itself. */
export class ReadAhead {
  private readonly chunks: SampleChunk[];
  private readonly setup: InflateSetup;
  private thread: SideThread<Inflated> | undefined;
  private readonly ready = new Map<number, Uint8Array>();
  /** The first chunk that has been neither asked for nor passed over. */
  private next = 0;

  constructor(chunks: SampleChunk[], fd: number) {
    this.chunks = chunks;
    this.setup = { fd, overtaken: new Int32Array(new SharedArrayBuffer(4)) };
  }

  /** The end of the chunks that start within so many bytes of one. */
  private endOf(first: number, bytes: number): number {
    const { chunks } = this;
    const limit = chunks[first].rawBefore + bytes;
    return lastAtOrBefore(chunks.length, (at) => chunks[at].rawBefore, limit) + 1;
  }

  /** For a reader that has come to a key chunk, and will go on to the end. */
  follow(key: number): void {
    const { chunks } = this;
    if (this.thread === undefined && this.endOf(key, FEWEST_BYTES) === chunks.length) return;
    this.thread ??= new SideThread('inflate-thread.cjs', this.setup);
    const reach = this.endOf(key, 2 * BYTES_AHEAD);
    for (this.next = Math.max(this.next, key + 1); this.next < reach; this.next++) {
      if (!chunks[this.next].isKey) continue;
      const limit = this.endOf(this.next, BYTES_AHEAD);
      let end = this.next + 1;
      while (end < limit && !chunks[end].isKey) end++;
      this.thread.send([this.next, chunks.slice(this.next, end)] satisfies InflateJob);
    }
  }

  take(index: number): Uint8Array | undefined {
    const { thread, ready } = this;
    for (let answer = thread?.receive(); answer; answer = thread?.receive()) ready.set(...answer);
    const content = ready.get(index);
    if (!content) Atomics.store(this.setup.overtaken, 0, index);
    for (const known of ready.keys()) if (known <= index) ready.delete(known);
    if (index === this.chunks.length - 1) this.close();
    return content;
  }

  close(): void {
    this.thread?.close();
    this.thread = undefined;
    this.next = 0;
  }
}
