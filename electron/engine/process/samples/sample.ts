import type { Handle } from '../../support/native.ts';
import { Readings } from './readings.ts';

/** Enough for arm64, which has the most. */
export const MOST_REGISTERS = 33;
/** A perf record cannot exceed 64 KiB. */
export const LARGEST_STACK_COPY = 65528;
/** The most that is kept of a stack by any other means. */
export const LARGEST_STACK_READ = 4 << 20;
export const LONGEST_CHAIN = 8192;

export const RegisterAbi = { none: 0, bits32: 1, bits64: 2 } as const;

/** The stack as it was read from the running process after a sample, from the sample's stack pointer up. */
export interface LaterRead {
  /** Nanoseconds from the sample to the end of the read. */
  delay: number;
  bytes: Uint8Array;
}

/**
 * The evidence of one sample. A reader refills one object, so keep nothing from it.
 * 64-bit values are stored as a low and a high word.
 */
export class Sample {
  index = 0;
  /** Nanoseconds since the recording began. */
  time = 0;
  pid = 0;
  tid = 0;
  cpu = 0;
  /** An index into the capture's `events`. */
  event = 0;
  /** How much of that event the sample stands for, in the event's unit. */
  period = 1;
  inKernel = false;
  abi: number = RegisterAbi.none;
  /** The user-space registers, by DWARF number. */
  registers: Uint32Array = new Uint32Array(2 * MOST_REGISTERS);
  /** Holds the copy of the stack, from the stack pointer up, at `stackOffset`. */
  stack: DataView = new DataView(new ArrayBuffer(0));
  stackOffset = 0;
  stackLength = 0;
  laterRead: LaterRead | null = null;
  /** The kernel's frames, its frame-pointer walk of the user stack, and our BPF program's walk. Each is leaf first. */
  readonly chain = new Uint32Array(2 * LONGEST_CHAIN);
  kernelDepth = 0;
  userDepth = 0;
  ebpfDepth = 0;
  /** What the read program of the process's runtime loaded and noted. */
  readonly runtimeWords = new Readings();
  /** The rest are the eBPF sampler's alone. This is an index into EBPF_STOPS. */
  ebpfStop = 0;
  /** The id of a `labels` event, or 0. */
  labelSet = 0;
  readonly readings = new Readings();
}

/** The copy of the stack, as the low and high halves of its words. */
export function stackHalves({ stack, stackOffset, stackLength }: Sample): Int32Array {
  return new Int32Array(stack.buffer, stack.byteOffset + stackOffset, 2 * (stackLength >>> 3));
}

/** Reads samples by number. They are numbered in order of time. */
export interface SampleStream {
  /** The sample is valid until the next call. */
  at(index: number): Sample;
  /** Lets native code read samples from `first` up to `end`. See native/bulk/sample.h. */
  lend?<T>(
    first: number,
    action: (source: Handle, content: Uint8Array | undefined, end: number) => T,
  ): T;
}
