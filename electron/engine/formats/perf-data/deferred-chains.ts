/** The user chains of `--call-graph fp,defer`, which come after their samples. native/bulk/perf_deferred.h holds them. */
import type { Sample } from '../../process/samples/sample.ts';
import { bulk, type Handle } from '../../support/native.ts';
import type { PerfDataRecord } from './record.ts';

interface Native {
  addDeferredChain(index: Handle, body: Uint8Array): boolean;
  expectDeferredChain(index: Handle, cookie: Uint8Array): void;
  finishDeferredChains(index: Handle): number;
  copyDeferredChain(index: Handle, cookie: Uint8Array, into: Uint32Array): number;
}

export class DeferredChains {
  /** The samples whose chain never came. Known once it is finished. */
  missing = 0;
  private isFinished = false;
  private readonly native = bulk<Native>();
  private readonly index: Handle;

  constructor(index: Handle) {
    this.index = index;
  }

  add(record: PerfDataRecord): void {
    const { bytes, start, end } = record;
    if (!this.native.addDeferredChain(this.index, bytes.subarray(start, end)))
      record.fail(end, 'a record ends too early');
  }

  finish(): void {
    this.missing = this.native.finishDeferredChains(this.index);
    this.isFinished = true;
  }

  /** Gives a sample its user chain. While the file is scanned, it only notes that one is owed. */
  complete(sample: Sample, cookie: Uint8Array): void {
    if (!this.isFinished) return this.native.expectDeferredChain(this.index, cookie);
    const room = sample.chain.subarray(2 * sample.kernelDepth);
    sample.userDepth = this.native.copyDeferredChain(this.index, cookie, room);
  }
}
