import type { Capture } from '../process/capture.ts';
import type { SampledEvent } from '../process/samples/events.ts';
import { Sample } from '../process/samples/sample.ts';
import { Word } from '../unwind/memory.ts';
import type { KernelChain, Thread } from '../unwind/thread.ts';
import type { CaptureCode } from './capture-code.ts';
import { CopiedMemory, CoreMemory, type SampleMemory } from './sample-memory.ts';

export function chainLimitOf({ start }: Capture, event: SampledEvent): number {
  return event.chainLimit ?? start.chainLimit;
}

class SampleChain implements KernelChain {
  sample = new Sample();
  private readonly addressMask: number;
  private readonly limit: number;
  private readonly sharesLimit: boolean;

  constructor(capture: Capture, event: SampledEvent) {
    this.addressMask = capture.arch.addressMask;
    this.limit = chainLimitOf(capture, event);
    // perf's limit is on both chains together, and the eBPF sampler asks for each by itself.
    this.sharesLimit = event.stack !== 'readings';
  }

  get length(): number {
    return this.sample.userDepth;
  }

  get isFull(): boolean {
    return (this.sharesLimit ? this.sample.kernelDepth : 0) + this.length >= this.limit;
  }

  /** Older arm64 kernels leave the signatures in. */
  at(index: number): Word {
    const { chain, kernelDepth } = this.sample;
    const at = 2 * (kernelDepth + index);
    return new Word(chain[at], chain[at + 1] & this.addressMask, 'kernel-chain');
  }
}

export function recordedRegisters({ stack, registers }: SampledEvent, pc: number): number {
  if (stack === 'none') return 0;
  return registers?.reduce((bits, each) => (each === pc ? bits : bits | (1 << each)), 0) ?? -1;
}

/** Presents the samples of one event to a walk, one after another. */
export class SampleThread implements Thread {
  registers: Uint32Array = new Uint32Array(0);
  readonly known: number;
  readonly memory: SampleMemory;
  readonly code: CaptureCode;
  readonly chain: SampleChain;

  constructor(capture: Capture, event: SampledEvent, code: CaptureCode) {
    this.known = recordedRegisters(event, capture.arch.pc);
    this.memory =
      event.stack === 'memory'
        ? new CoreMemory(capture.memory)
        : new CopiedMemory(capture.arch.sp, event.stackBytes);
    this.code = code;
    this.chain = new SampleChain(capture, event);
  }

  load(sample: Sample): this {
    this.registers = sample.registers;
    this.memory.load(sample);
    this.code.moveTo(sample);
    this.chain.sample = sample;
    return this;
  }
}
