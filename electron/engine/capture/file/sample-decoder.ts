import type { Architecture } from '../../arch/architecture.ts';
import type { Cursor } from '../../binary/cursor.ts';
import { MOST_READINGS } from '../readings.ts';
import { LONGEST_CHAIN, MOST_REGISTERS, RegisterAbi, Sample } from '../sample.ts';
import type { EventOf } from './events.ts';
import { ABI_SHIFT, hasReadings, ringSlot, ringWords, SampleFlag } from './sample-layout.ts';

interface ThreadState {
  pid: number;
  registers: Uint32Array;
  /** The ring twice over, so that a stack copy that wraps can still be read in place. */
  ring: Int32Array;
  view: DataView;
}

/** Twice what a writer puts between two key chunks. */
const MOST_THREADS = 8192;

function zigzag(cursor: Cursor): number {
  const value = cursor.uleb();
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
}

export class SampleDecoder {
  readonly sample = new Sample();
  private readonly arch: Architecture;
  private readonly ringWords: number;
  /** Undefined in format 1, whose samples are all alike. */
  private readonly eventCount: number | undefined;
  private readonly hasReadings: boolean;
  private readonly threads = new Map<number, ThreadState>();

  constructor(arch: Architecture, start: EventOf<'start'>) {
    this.arch = arch;
    this.ringWords = ringWords(start.stackBytes);
    this.eventCount = start.events?.length;
    this.hasReadings = hasReadings(start);
    this.sample.period = Math.round(1e9 / Math.max(1, start.frequency));
  }

  reset(): void {
    this.threads.clear();
    this.sample.time = 0;
  }

  /** Refills `sample`. */
  read(cursor: Cursor): void {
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
    for (let half = 0; half < 2 * depth; half++) sample.chain[half] = cursor.i32();

    sample.registers = thread.registers;
    sample.stackLength = 0;
    if (sample.abi !== RegisterAbi.none) this.readUserState(cursor, thread);
    if (this.hasReadings) this.readEbpfPart(cursor, depth);
  }

  private readEbpfPart(cursor: Cursor, first: number): void {
    const { sample } = this;
    const { chain, readings } = sample;
    sample.ebpfStop = cursor.uleb();
    sample.labelSet = cursor.uleb();
    const end = first + (sample.ebpfDepth = cursor.uleb());
    if (end > LONGEST_CHAIN) cursor.fail('a call chain is too long');
    for (let half = 2 * first; half < 2 * end; half++) chain[half] = cursor.i32();
    const count = cursor.uleb();
    if (count > MOST_READINGS) cursor.fail('a sample has too many readings');
    readings.clear();
    for (let at = 0, address = 0; at < count; at++) {
      readings.add((address += zigzag(cursor)), cursor.i32(), cursor.i32());
    }
  }

  private readUserState(cursor: Cursor, thread: ThreadState): void {
    for (let register = 0, mask = 0; register < this.arch.registerCount; register++, mask >>= 1) {
      if (register % 8 === 0) mask = cursor.u8();
      if ((mask & 1) === 0) continue;
      thread.registers[2 * register] = cursor.i32();
      thread.registers[2 * register + 1] = cursor.i32();
    }
    this.readStack(cursor, thread);
  }

  private addThread(tid: number, cursor: Cursor): void {
    if (this.threads.size >= MOST_THREADS) cursor.fail('there are too many threads');
    const ring = new Int32Array(4 * this.ringWords);
    const registers = new Uint32Array(2 * MOST_REGISTERS);
    this.threads.set(tid, { pid: cursor.uleb(), registers, ring, view: new DataView(ring.buffer) });
  }

  private readStack(cursor: Cursor, { ring, view, registers }: ThreadState): void {
    const size = this.ringWords;
    const words = cursor.uleb();
    if (words > size) cursor.fail('a stack copy is larger than the recording allowed');
    const first = ringSlot(registers[2 * this.arch.sp], size);
    for (let word = 0, count = cursor.uleb(); count > 0; count = cursor.uleb()) {
      word += cursor.uleb();
      if (word + count > words) cursor.fail('stack words lie outside their copy');
      for (const end = word + count; word < end; word++) {
        const slot = 2 * ((first + word) & (size - 1));
        ring[slot] = ring[slot + 2 * size] = cursor.i32();
        ring[slot + 1] = ring[slot + 1 + 2 * size] = cursor.i32();
      }
    }
    this.sample.stack = view;
    this.sample.stackOffset = 8 * first;
    this.sample.stackLength = 8 * words;
  }
}
