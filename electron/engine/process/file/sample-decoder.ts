/** A capture's samples, which native/bulk/capture_samples.cc decodes. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { unboxed } from '../../support/columns.ts';
import { bulk, type Handle } from '../../support/native.ts';
import type { EventOf } from '../samples/events.ts';
import { MOST_READINGS, type Readings } from '../samples/readings.ts';
import { LARGEST_STACK_READ, Sample } from '../samples/sample.ts';
import { hasReadings, MOST_GROWN_WORDS, ringWords } from './sample-layout.ts';

/** As in capture_samples.cc. */
const Field = {
  time: 0,
  period: 1,
  pid: 2,
  tid: 3,
  cpu: 4,
  event: 5,
  abi: 6,
  isInKernel: 7,
  kernelDepth: 8,
  userDepth: 9,
  ebpfDepth: 10,
  ebpfStop: 11,
  labelSet: 12,
  stackLength: 13,
  delay: 14,
  laterLength: 15,
  readingCount: 16,
  runtimeWordCount: 17,
} as const;

interface Native {
  newDecoder(layout: Record<string, number>): Handle;
  enterChunk(decoder: Handle, firstSample: number, isKey: boolean): void;
  nextSample(decoder: Handle): number;
  /** Damage is thrown as an error with an `offset`. */
  decodeSample(decoder: Handle, content: Uint8Array, index: number, fields: Float64Array): void;
  copyWords(decoder: Handle, registers: Uint32Array, chain: Uint32Array, stacks: Uint8Array): void;
  copyReadings(
    decoder: Handle,
    ofRuntime: boolean,
    addresses: Float64Array,
    values: Uint32Array,
  ): void;
}

export class SampleDecoder {
  readonly handle: Handle;
  private readonly native = bulk<Native>();
  private readonly sample = new Sample();
  private readonly fields = new Float64Array(Object.keys(Field).length);
  /** The copy of the stack, and then any later read. */
  private stacks = new Uint8Array(0);

  constructor({ registerCount, sp }: Architecture, start: EventOf<'start'>) {
    this.handle = this.native.newDecoder({
      registerCount,
      sp,
      ringWords: ringWords(start.stackBytes),
      eventCount: start.events?.length ?? -1,
      period: Math.round(1e9 / Math.max(1, start.frequency)),
      hasReadings: Number(hasReadings(start)),
      largestReadWords: start.wholeStacks ? LARGEST_STACK_READ / 8 : 0,
      mostGrownWords: MOST_GROWN_WORDS,
      mostReadings: MOST_READINGS,
    });
  }

  /** The first sample that has not been decoded. */
  get next(): number {
    return this.native.nextSample(this.handle);
  }

  enterChunk(firstSample: number, isKey: boolean): void {
    this.native.enterChunk(this.handle, firstSample, isKey);
  }

  /** `index` is that of the last sample decoded, or of a later one in the chunk. */
  skipTo(index: number, content: Uint8Array): void {
    this.native.decodeSample(this.handle, content, index, this.fields);
  }

  read(index: number, content: Uint8Array): Sample {
    this.skipTo(index, content);
    const { sample, fields } = this;
    sample.index = index;
    sample.time = fields[Field.time];
    sample.period = fields[Field.period];
    sample.pid = unboxed(fields[Field.pid]);
    sample.tid = unboxed(fields[Field.tid]);
    sample.cpu = unboxed(fields[Field.cpu]);
    sample.event = fields[Field.event] | 0;
    sample.abi = fields[Field.abi] | 0;
    sample.inKernel = fields[Field.isInKernel] === 1;
    sample.kernelDepth = fields[Field.kernelDepth] | 0;
    sample.userDepth = fields[Field.userDepth] | 0;
    sample.ebpfDepth = fields[Field.ebpfDepth] | 0;
    sample.ebpfStop = unboxed(fields[Field.ebpfStop]);
    sample.labelSet = unboxed(fields[Field.labelSet]);
    this.copyStacks(
      fields[Field.stackLength] | 0,
      fields[Field.delay],
      fields[Field.laterLength] | 0,
    );
    this.copyReadings(sample.readings, fields[Field.readingCount] | 0);
    this.copyReadings(sample.runtimeWords, fields[Field.runtimeWordCount] | 0);
    return sample;
  }

  /** `delay` is negative if there is no later read. */
  private copyStacks(length: number, delay: number, laterLength: number): void {
    const { sample } = this;
    if (length + laterLength > this.stacks.length) {
      this.stacks = new Uint8Array(2 * (length + laterLength));
      sample.stack = new DataView(this.stacks.buffer);
    }
    this.native.copyWords(this.handle, sample.registers, sample.chain, this.stacks);
    sample.stackLength = length;
    sample.laterRead =
      delay < 0 ? null : { delay, bytes: this.stacks.subarray(length, length + laterLength) };
  }

  private copyReadings(readings: Readings, count: number): void {
    readings.clear();
    if (count === 0) return;
    readings.makeRoom();
    const ofRuntime = readings === this.sample.runtimeWords;
    this.native.copyReadings(this.handle, ofRuntime, readings.addresses, readings.values);
    readings.count = count;
  }
}
