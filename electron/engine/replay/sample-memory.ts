/** The memory that each kind of sample comes with. */
import { WORD_RANGE } from '../bytes/addresses.ts';
import type { ProcessMemory } from '../process/process-memory.ts';
import { ABSENT_HALF, copyEndOf } from '../process/samples/ebpf-stops.ts';
import { LARGEST_STACK_COPY, Sample } from '../process/samples/sample.ts';
import { LARGEST_STACK } from '../unwind/machine.ts';
import { Word, type Memory, type MemoryOrigin } from '../unwind/memory.ts';
import type { StopCode } from '../unwind/stop-reasons.ts';
import { JoinedSample } from './joined-sample.ts';

/** The largest copy shares its record with the registers and the call chain. */
const MOST_OTHER_FIELDS_BYTES = 2048;
/** A longer copy is as long as any can be. */
export const FULL_COPY_BYTES = LARGEST_STACK_COPY - MOST_OTHER_FIELDS_BYTES;

/** One object serves all the samples of an event, one after another. */
export interface SampleMemory extends Memory {
  load(sample: Sample): void;
}

/** A copy of the top of the stack, and any single words that the eBPF sampler read. */
export class CopiedMemory implements SampleMemory {
  readonly isWhole = false;
  stackCopy = new Sample();
  stackLength = 0;
  private start = 0;
  /** The bytes beyond these are joined to the copy. */
  private ownLength = 0;
  private outerOrigin: MemoryOrigin = 'stack-copy';
  /** The stack pointer's DWARF number. */
  private readonly sp: number;
  /** The size of copy that the sampler asked for. */
  private readonly requestedBytes: number;

  constructor(sp: number, requestedBytes: number) {
    this.sp = sp;
    this.requestedBytes = requestedBytes;
  }

  load(sample: Sample): void {
    this.stackCopy = sample;
    const isJoined = sample instanceof JoinedSample;
    this.ownLength = isJoined ? sample.ownLength : sample.stackLength;
    if (isJoined) this.outerOrigin = sample.origin;
    this.stackLength = sample.stackLength;
    this.start = sample.registers[2 * this.sp] + sample.registers[2 * this.sp + 1] * WORD_RANGE;
  }

  wordAt(address: number): Word<MemoryOrigin> | undefined {
    const { stack, stackOffset, readings } = this.stackCopy;
    const offset = address - this.start;
    if (offset >= 0 && offset + 8 <= this.stackLength && !this.isAbsent(offset)) {
      const at = stackOffset + offset;
      const origin = offset < this.ownLength ? 'stack-copy' : this.outerOrigin;
      return new Word(stack.getInt32(at, true), stack.getInt32(at + 4, true), origin);
    }
    const reading = readings.find(address);
    if (reading < 0) return undefined;
    return new Word(readings.values[2 * reading], readings.values[2 * reading + 1], 'ebpf-read');
  }

  /** The eBPF sampler's copies go on past the pages that were not in memory. */
  private isAbsent(offset: number): boolean {
    const { stack, stackOffset, ebpfStop } = this.stackCopy;
    return (
      stack.getInt32(stackOffset + offset + 4, true) === ABSENT_HALF &&
      stack.getInt32(stackOffset + offset, true) === ABSENT_HALF &&
      copyEndOf(ebpfStop) !== 'fixed-size'
    );
  }

  lackAt(address: number): StopCode {
    const offset = address - this.start;
    if (offset < 0 || offset > LARGEST_STACK) return 'read-outside-stack';
    if (offset + 8 <= this.stackLength) return 'stack-page-missing';
    const end = copyEndOf(this.stackCopy.ebpfStop);
    if (end !== 'fixed-size') return end === 'top' ? 'read-outside-stack' : 'stack-copy-too-small';
    const isFull = this.stackLength > FULL_COPY_BYTES;
    return isFull || offset + 8 > this.requestedBytes
      ? 'stack-copy-too-small'
      : 'stack-page-missing';
  }
}

export class CoreMemory implements SampleMemory {
  readonly isWhole = true;
  stackLength = 0;
  private readonly memory: ProcessMemory;

  constructor(memory: ProcessMemory) {
    this.memory = memory;
  }

  load(sample: Sample): void {
    this.stackLength = sample.stackLength;
  }

  wordAt(address: number): Word<MemoryOrigin> | undefined {
    const bytes = this.memory.wordAt(address);
    return bytes && new Word(bytes.u32(), bytes.u32(), 'core');
  }

  lackAt(address: number): StopCode {
    return this.memory.isLeftOut(address) ? 'not-in-core' : 'read-outside-stack';
  }
}
