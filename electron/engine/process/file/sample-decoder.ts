/**
 * Decodes a capture's samples.
 *
 * Follows docs/capture-format.md, "Samples".
 */
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { Cursor } from '../../bytes/cursor.ts';
import { unboxed } from '../../support/columns.ts';
import type { EventOf } from '../samples/events.ts';
import { MOST_READINGS, type Readings } from '../samples/readings.ts';
import {
  LARGEST_STACK_READ,
  LONGEST_CHAIN,
  MOST_REGISTERS,
  RegisterAbi,
  Sample,
} from '../samples/sample.ts';
import {
  ABI_SHIFT,
  hasReadings,
  MOST_GROWN_WORDS,
  ringSlot,
  ringWords,
  SampleFlag,
} from './sample-layout.ts';

interface ThreadState {
  pid: number;
  registers: Uint32Array;
  /** The ring twice over, so that a stack copy that wraps can still be read in place. */
  ring: Uint32Array;
  view: DataView;
  /** The slots that its copies have covered. `end` may run on into the ring's second half. */
  used: { start: number; end: number };
}

/** Pages that are never touched take no memory. */
function cleared({ ring, used }: ThreadState): Uint32Array {
  const half = ring.length / 2;
  for (const shift of [-half, 0, half])
    ring.fill(0, Math.max(0, 2 * used.start + shift), Math.max(0, 2 * used.end + shift));
  return ring;
}

/** Twice what a writer puts between two key chunks. */
const MOST_THREADS = 8192;

function zigzag(cursor: Cursor): number {
  const value = cursor.uleb();
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
}

/** Copies 64-bit words to a place in an array of halves. */
function copyWords(
  cursor: Cursor,
  view: DataView,
  count: number,
  to: Uint32Array,
  first: number,
): void {
  const end = cursor.index + 8 * count;
  if (end > cursor.end) cursor.fail('a record ends too early');
  for (let at = cursor.index, half = 2 * first; at < end; at += 4)
    to[half++] = view.getInt32(at, true);
  cursor.index = end;
}

function readReadings(cursor: Cursor, readings: Readings): void {
  const count = cursor.uleb();
  if (count > MOST_READINGS) cursor.fail('a sample has too many readings');
  readings.clear();
  for (let at = 0, address = 0; at < count; at++) {
    readings.add((address += zigzag(cursor)), cursor.i32(), cursor.i32());
  }
}

export class SampleDecoder {
  readonly sample = new Sample();
  private readonly arch: Architecture;
  private readonly ringWords: number;
  /** Undefined in format 1, whose samples are all alike. */
  private readonly eventCount: number | undefined;
  private readonly hasReadings: boolean;
  private readonly hasWholeStacks: boolean;
  private grownWords = 0;
  /** Holds the copy of a sample whose later read has replaced it in the ring. */
  private setAside = new DataView(new ArrayBuffer(0));
  private readonly threads = new Map<number, ThreadState>();
  /** Rings are large, so those of forgotten threads are used again. */
  private readonly spare: ThreadState[] = [];

  constructor(arch: Architecture, start: EventOf<'start'>) {
    this.arch = arch;
    this.ringWords = unboxed(ringWords(start.stackBytes));
    this.eventCount = start.events?.length;
    this.hasReadings = hasReadings(start);
    this.hasWholeStacks = start.wholeStacks === true;
    this.sample.period = Math.round(1e9 / Math.max(1, start.frequency));
  }

  reset(): void {
    for (const thread of this.threads.values())
      if (thread.ring.length === 4 * this.ringWords) this.spare.push(thread);
    this.threads.clear();
    this.sample.time = this.grownWords = 0;
  }

  /** Refills `sample`. The view is of the cursor's bytes. */
  read(cursor: Cursor, view: DataView): void {
    const { sample } = this;
    const flags = cursor.uleb();
    sample.inKernel = (flags & SampleFlag.inKernel) !== 0;
    sample.abi = (flags >> ABI_SHIFT) & 3;
    sample.tid = cursor.uleb();
    if (flags & SampleFlag.newThread) this.addThread(sample.tid, cursor);
    const thread = this.threads.get(sample.tid) ?? cursor.fail('a sample has an unknown thread');
    sample.pid = thread.pid;
    sample.cpu = cursor.uleb();
    sample.time += zigzag(cursor);
    if (this.eventCount !== undefined) {
      sample.event = cursor.uleb();
      sample.period = cursor.uleb();
      if (sample.event >= this.eventCount) cursor.fail('a sample has an unknown event');
    }

    sample.kernelDepth = cursor.uleb();
    sample.userDepth = cursor.uleb();
    const depth = sample.kernelDepth + sample.userDepth;
    if (depth > LONGEST_CHAIN) cursor.fail('a call chain is too long');
    copyWords(cursor, view, depth, sample.chain, 0);

    sample.registers = thread.registers;
    sample.stackLength = 0;
    sample.laterRead = null;
    if (sample.abi !== RegisterAbi.none) {
      this.readUserState(cursor, view, thread);
      if (this.hasWholeStacks && flags & SampleFlag.laterRead) this.readLater(cursor, view, thread);
    }
    if (this.hasReadings) this.readEbpfPart(cursor, view, depth);
    if (flags & SampleFlag.runtimeWords) readReadings(cursor, sample.runtimeWords);
    else sample.runtimeWords.clear();
  }

  private readEbpfPart(cursor: Cursor, view: DataView, first: number): void {
    const { sample } = this;
    const { chain, readings } = sample;
    sample.ebpfStop = cursor.uleb();
    sample.labelSet = cursor.uleb();
    const end = first + (sample.ebpfDepth = cursor.uleb());
    if (end > LONGEST_CHAIN) cursor.fail('a call chain is too long');
    copyWords(cursor, view, sample.ebpfDepth, chain, first);
    readReadings(cursor, readings);
  }

  private readUserState(cursor: Cursor, view: DataView, thread: ThreadState): void {
    const { registerCount } = this.arch;
    for (let register = 0, mask = 0; register < registerCount; register++, mask >>= 1) {
      if (register % 8 === 0) mask = cursor.u8();
      if (mask & 1) copyWords(cursor, view, 1, thread.registers, register);
    }
    this.readStack(cursor, view, thread);
  }

  private readLater(cursor: Cursor, view: DataView, thread: ThreadState): void {
    const { sample } = this;
    const bytesOfStack = (): Uint8Array =>
      new Uint8Array(sample.stack.buffer, sample.stackOffset, sample.stackLength);
    const { stackLength } = sample;
    if (stackLength > this.setAside.byteLength)
      this.setAside = new DataView(new ArrayBuffer(stackLength));
    new Uint8Array(this.setAside.buffer).set(bytesOfStack());
    const delay = cursor.uleb();
    this.readStack(cursor, view, thread);
    sample.laterRead = { delay, bytes: bytesOfStack() };
    [sample.stack, sample.stackOffset, sample.stackLength] = [this.setAside, 0, stackLength];
  }

  private grow(thread: ThreadState, words: number, cursor: Cursor): void {
    const size = ringWords(8 * words);
    const isAllowed = this.hasWholeStacks && 8 * words <= LARGEST_STACK_READ;
    if (!isAllowed || (this.grownWords += size) > MOST_GROWN_WORDS)
      cursor.fail('a stack copy is larger than the recording allowed');
    thread.ring = new Uint32Array(4 * size);
    thread.view = new DataView(thread.ring.buffer);
  }

  private addThread(tid: number, cursor: Cursor): void {
    if (this.threads.size >= MOST_THREADS) cursor.fail('there are too many threads');
    const spare = this.spare.pop();
    const ring = spare ? cleared(spare) : new Uint32Array(4 * this.ringWords);
    const registers = spare?.registers.fill(0) ?? new Uint32Array(2 * MOST_REGISTERS);
    const [view, used] = [new DataView(ring.buffer), { start: ring.length, end: 0 }];
    this.threads.set(tid, { pid: cursor.uleb(), registers, ring, view, used });
  }

  private readStack(cursor: Cursor, view: DataView, thread: ThreadState): void {
    const words = cursor.uleb();
    if (4 * words > thread.ring.length) this.grow(thread, words, cursor);
    const { ring, registers } = thread;
    const size = ring.length >>> 2;
    const first = ringSlot(registers[2 * this.arch.sp], size);
    const { used } = thread;
    if (first < used.start) used.start = first;
    if (first + words > used.end) used.end = first + words;
    for (let word = 0, count = cursor.uleb(); count > 0; count = cursor.uleb()) {
      word += cursor.uleb();
      if (word + count > words) cursor.fail('stack words lie outside their copy');
      let at = cursor.index;
      if (at + 8 * count > cursor.end) cursor.fail('a record ends too early');
      for (const end = word + count; word < end; word++, at += 8) {
        const slot = 2 * ((first + word) & (size - 1));
        ring[slot] = ring[slot + 2 * size] = view.getInt32(at, true);
        ring[slot + 1] = ring[slot + 1 + 2 * size] = view.getInt32(at + 4, true);
      }
      cursor.index = at;
    }
    this.sample.stack = thread.view;
    this.sample.stackOffset = 8 * first;
    this.sample.stackLength = 8 * words;
  }
}
