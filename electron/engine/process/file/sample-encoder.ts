/**
 * Encodes a capture's samples.
 *
 * Follows docs/capture-format.md, "Samples".
 */
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { EventOf } from '../samples/events.ts';
import type { Readings } from '../samples/readings.ts';
import { LARGEST_STACK_READ, MOST_REGISTERS, RegisterAbi, type Sample } from '../samples/sample.ts';
import { ABI_SHIFT, hasReadings, ringSlot, ringWords, SampleFlag } from './sample-layout.ts';

interface ThreadState {
  pid: number;
  registers: Uint32Array;
  ring: Int32Array;
}

/** More than any one sample can take. */
const SAMPLE_ROOM = (2 << 20) + 2 * LARGEST_STACK_READ;

export class SampleEncoder {
  /** Samples added since the last `take`. */
  count = 0;
  length = 0;
  /** Of the rings that were made larger since the last `reset`. */
  grownWords = 0;
  private readonly arch: Architecture;
  private readonly ringWords: number;
  private readonly hasEvents: boolean;
  private readonly hasReadings: boolean;
  private readonly threads = new Map<number, ThreadState>();
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private time = 0;

  /** The caller takes the bytes once there are `capacity` of them. */
  constructor(arch: Architecture, start: EventOf<'start'>, capacity: number) {
    this.arch = arch;
    this.ringWords = ringWords(start.stackBytes);
    this.hasEvents = start.events !== undefined;
    this.hasReadings = hasReadings(start);
    this.bytes = new Uint8Array(capacity + SAMPLE_ROOM);
    this.view = new DataView(this.bytes.buffer);
  }

  /** Makes what follows independent of what went before. */
  reset(): void {
    this.threads.clear();
    this.time = this.grownWords = 0;
  }

  knows(tid: number): boolean {
    return this.threads.has(tid);
  }

  /** The bytes are valid until the next `add`. */
  take(): Uint8Array {
    const bytes = this.bytes.subarray(0, this.length);
    this.length = this.count = 0;
    return bytes;
  }

  private varint(value: number): void {
    for (; value >= 0x80; value = Math.floor(value / 0x80)) {
      this.bytes[this.length++] = (value % 0x80) | 0x80;
    }
    this.bytes[this.length++] = value;
  }

  private zigzag(value: number): void {
    this.varint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  private word(halves: Uint32Array | Int32Array, index: number): void {
    this.view.setInt32(this.length, halves[2 * index], true);
    this.view.setInt32(this.length + 4, halves[2 * index + 1], true);
    this.length += 8;
  }

  add(sample: Sample): void {
    let thread = this.threads.get(sample.tid);
    const isNew = thread?.pid !== sample.pid;
    if (isNew || thread === undefined) {
      const registers = new Uint32Array(2 * MOST_REGISTERS);
      thread = { pid: sample.pid, registers, ring: new Int32Array(2 * this.ringWords) };
      this.threads.set(sample.tid, thread);
    }
    const hasRuntimeWords = sample.runtimeWords.count > 0;
    this.varint(
      (sample.inKernel ? SampleFlag.inKernel : 0) |
        (isNew ? SampleFlag.newThread : 0) |
        (sample.abi << ABI_SHIFT) |
        (sample.laterRead ? SampleFlag.laterRead : 0) |
        (hasRuntimeWords ? SampleFlag.runtimeWords : 0),
    );
    this.varint(sample.tid);
    if (isNew) this.varint(sample.pid);
    this.varint(sample.cpu);
    this.zigzag(sample.time - this.time);
    this.time = sample.time;
    if (this.hasEvents) {
      this.varint(sample.event);
      this.varint(sample.period);
    }

    this.varint(sample.kernelDepth);
    this.varint(sample.userDepth);
    for (let i = 0; i < sample.kernelDepth + sample.userDepth; i++) this.word(sample.chain, i);
    if (sample.abi !== RegisterAbi.none) {
      this.addRegisters(sample.registers, thread.registers);
      this.addStacks(sample, thread);
    }
    if (this.hasReadings) this.addEbpfPart(sample);
    if (hasRuntimeWords) this.addReadings(sample.runtimeWords);
    this.count++;
  }

  private addEbpfPart(sample: Sample): void {
    const { ebpfStop, ebpfDepth, labelSet, readings } = sample;
    for (const value of [ebpfStop, labelSet, ebpfDepth]) this.varint(value);
    const first = sample.kernelDepth + sample.userDepth;
    for (let at = first; at < first + ebpfDepth; at++) this.word(sample.chain, at);
    this.addReadings(readings);
  }

  private addReadings(readings: Readings): void {
    this.varint(readings.count);
    for (let at = 0; at < readings.count; at++) {
      this.zigzag(readings.addresses[at] - (at === 0 ? 0 : readings.addresses[at - 1]));
      this.word(readings.values, at);
    }
  }

  /** In groups of eight: a byte that marks the changed ones, then their values. */
  private addRegisters(now: Uint32Array, before: Uint32Array): void {
    for (let register = 0, maskAt = 0; register < this.arch.registerCount; register++) {
      if (register % 8 === 0) this.bytes[(maskAt = this.length++)] = 0;
      const low = 2 * register;
      if (now[low] === before[low] && now[low + 1] === before[low + 1]) continue;
      this.bytes[maskAt] |= 1 << (register % 8);
      this.word(now, register);
    }
    before.set(now);
  }

  private addStacks(sample: Sample, thread: ThreadState): void {
    const { stack, stackOffset, stackLength, laterRead } = sample;
    this.addStack(
      new Int32Array(stack.buffer, stack.byteOffset + stackOffset, 2 * (stackLength >>> 3)),
      thread,
    );
    if (laterRead === null) return;
    const { buffer, byteOffset, length } = laterRead.bytes;
    this.varint(laterRead.delay);
    this.addStack(new Int32Array(buffer, byteOffset, length >>> 2), thread);
  }

  private addStack(stack: Int32Array, thread: ThreadState): void {
    const words = stack.length >>> 1;
    if (stack.length > thread.ring.length) {
      thread.ring = new Int32Array(2 * ringWords(8 * words));
      this.grownWords += thread.ring.length / 2;
    }
    const { ring, registers } = thread;
    const first = ringSlot(registers[2 * this.arch.sp], ring.length >>> 1);
    const mask = (ring.length >>> 1) - 1;

    this.varint(words);
    let runStart = -1;
    let written = 0;
    for (let word = 0; word <= words; word++) {
      const slot = 2 * ((first + word) & mask);
      const [low, high] = [2 * word, 2 * word + 1];
      if (word < words && (ring[slot] !== stack[low] || ring[slot + 1] !== stack[high])) {
        ring[slot] = stack[low];
        ring[slot + 1] = stack[high];
        if (runStart < 0) runStart = word;
      } else if (runStart >= 0) {
        this.varint(word - runStart);
        this.varint(runStart - written);
        for (let changed = runStart; changed < word; changed++) this.word(stack, changed);
        written = word;
        runStart = -1;
      }
    }
    this.varint(0);
  }
}
