import { createRequire } from 'node:module';
import { errorText, UserError } from './errors.ts';
import { rebuildRemedy } from './installation.ts';
import { nativeFile } from './paths.ts';

export interface EventOptions {
  /** As in perf_event_attr. */
  type: number;
  config: number;
  period: number;
  /** Report each switch of threads, and no mappings, names or forks. */
  switches?: boolean;
  registerMask: number;
  stackBytes: number;
  kernel: boolean;
}

export interface CpuCounter {
  attach(tid: number, enableOnExec: boolean): void;
  /** Nanoseconds, for each thread in the order of attaching, with all that it has created. */
  cpuTimes(): number[];
  close(): void;
}

/** See native/sampler.h. */
export interface NativeSampler extends CpuCounter {
  take(): ArrayBuffer;
  /** What was read for the records that were last taken. See native/later_reads.h. */
  lastReads(): ArrayBuffer;
  stackBytes(): number;
  disable(): number;
  ringBytes(): number;
}

interface Addon {
  /** With `readsAbove`, the copy suits the rings, and stacks that it cuts or that are deeper than that are read. */
  Sampler: new (options: EventOptions, cpus: number[], readsAbove?: number) => NativeSampler;
  CpuCounter: new () => CpuCounter;
  probeEvent(options: EventOptions, tid: number): void;
  /** False if a seccomp filter forbids ptrace. */
  mayTrace(): boolean;
  /** Nanoseconds on the clock that perf uses unless told otherwise. */
  perfClock(): number;
  /** Gives a path to a file that was opened with O_TMPFILE. */
  nameFile(fd: number, path: string): void;
  /** flock, without waiting. False if another holds the lock. An older build lacks it. */
  lockFile?(fd: number, isExclusive: boolean): boolean;
  demangle(name: string, mostBytes: number): string | null;
}

let loaded: Addon | undefined;

export function addon(): Addon {
  try {
    return (loaded ??= createRequire(import.meta.url)(nativeFile('unspool.node')) as Addon);
  } catch (error) {
    throw new UserError(
      `The native addon does not load: ${errorText(error).split('\n')[0]}.`,
      rebuildRemedy(),
    );
  }
}

/** State that native code keeps for as long as this is held. */
export interface Handle {
  readonly isNative: unique symbol;
}

/** The functions of one file of native/bulk, whose types stand beside their use. */
export function bulk<Exports>(): Exports {
  return addon() as Exports;
}

/**
 * Empties the array and every other view of its memory. Left to the collector, a stream of large arrays
 * would each take fresh pages, and cause a full collection for every 64 MB.
 */
export function freeNow(array: Uint8Array): void {
  bulk<{ detach(memory: ArrayBufferLike): void }>().detach(array.buffer);
}
