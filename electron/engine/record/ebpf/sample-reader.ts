/** The BPF program's record, as native/bpf/shared.h lays it out. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { WORD_RANGE } from '../../bytes/addresses.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { RecordType, type PerfRecord } from '../../formats/perf-events/records.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import { MOST_READINGS } from '../../process/samples/readings.ts';
import {
  LARGEST_STACK_READ,
  LONGEST_CHAIN,
  MOST_REGISTERS,
  RegisterAbi,
  type Sample,
} from '../../process/samples/sample.ts';
import { readRuntimeWords, type ProgramOutput } from '../sampling/program-output.ts';
import type { EbpfOptions } from './loader.ts';
import { SAMPLE_HEADER_BYTES } from './protocol.ts';
import { assemble, endOf, type StackPage, type StackPages } from './stack-pages.ts';

const IDENTITY_BYTES = 36;
const LONGEST_KEY = 128;
const LONGEST_VALUE = 256;
const MORE_LABELS = 0x7fffffff;
/** With a new trace id for each request, the sets that have been seen must not be kept for ever. */
const MOST_REMEMBERED = 10_000;

const CUT_MARK = '…';
/** The label that says that others were left out. */
const CUT_LABELS: [string, string] = ['unspool.labels', 'cut'];

export interface EbpfRecord extends PerfRecord {
  pages?: StackPage[];
}

/** Gives it the outside of a perf record, so that it can be put in order among those. */
export function asRecord(bytes: Buffer, epoch: bigint, pages: StackPages): EbpfRecord {
  const [time, cpu] = [bytes.readBigUInt64LE(0), bytes.readUInt32LE(32)];
  return {
    type: RecordType.ebpfSample,
    misc: 0,
    time: Math.max(0, Number(time - epoch)),
    eventId: bytes.readUInt32LE(8),
    pid: bytes.readUInt32LE(24),
    tid: bytes.readUInt32LE(28),
    cpu,
    pages: pages.takeFor(cpu, time),
    batch: new DataView(bytes.buffer),
    start: bytes.byteOffset,
    end: bytes.byteOffset + bytes.length,
  };
}

/** The part of a table that the walk stopped for want of. */
export function wantedBy({ batch, start }: PerfRecord): [binary: number, part: number] {
  return [batch.getUint32(start + 20, true), batch.getUint32(start + 16, true)];
}

/** It is the last part of a sample. */
export function programOutputOf({ batch, start, end }: PerfRecord): ProgramOutput {
  const [kernelDepth, userDepth, labelBytes, readings, copyBytes] = [2, 3, 4, 5, 6].map((field) =>
    batch.getUint32(start + IDENTITY_BYTES + 4 * field, true),
  );
  const words = kernelDepth + userDepth + Math.ceil(labelBytes / 8) + 2 * readings;
  return { batch, start: start + SAMPLE_HEADER_BYTES + 8 * words + copyBytes, end };
}

/** Of two labels with one key, the first counts. */
function parseLabels(bytes: Uint8Array): [string, string][] {
  const cursor = new Cursor(bytes, 'The labels of a sample');
  const text = (length: number, longest: number): string =>
    Buffer.from(cursor.take(Math.min(length, longest))).toString() +
    (length > longest ? CUT_MARK : '');
  const labels = new Map<string, string>();
  while (cursor.remaining > 0) {
    const [keyLength, valueLength] = [cursor.u32(), cursor.u32()];
    const [key, value] =
      keyLength === MORE_LABELS
        ? CUT_LABELS
        : [text(keyLength, LONGEST_KEY), text(valueLength, LONGEST_VALUE)];
    if (!labels.has(key)) labels.set(key, value);
  }
  return [...labels].sort(([a], [b]) => (a < b ? -1 : 1));
}

type CopySize = Pick<EbpfOptions, 'stackBytes' | 'wholeStacks'>;

export class SampleReader {
  private readonly arch: Architecture;
  private readonly writer: CaptureWriter;
  private readonly labelSets = new Map<string, number>();
  private lastLabelSet = 0;
  /** The encoder wants a copy of the stack that starts at a whole word. */
  private readonly stack: Int32Array;
  private readonly stackView: DataView;
  private readonly stackBytes: number;

  constructor(arch: Architecture, { stackBytes, wholeStacks }: CopySize, writer: CaptureWriter) {
    this.arch = arch;
    this.stackBytes = stackBytes;
    this.stack = new Int32Array((wholeStacks ? LARGEST_STACK_READ : stackBytes) / 4);
    this.stackView = new DataView(this.stack.buffer);
    this.writer = writer;
  }

  private labelSetOf(bytes: Uint8Array): number {
    if (bytes.length === 0) return 0;
    const key = Buffer.from(bytes).toString('latin1');
    let id = this.labelSets.get(key);
    if (id === undefined) {
      if (this.labelSets.size === MOST_REMEMBERED) this.labelSets.clear();
      this.labelSets.set(key, (id = ++this.lastLabelSet));
      this.writer.addEvent({ type: 'labels', id, pairs: parseLabels(bytes) });
    }
    return id;
  }

  read({ batch, start, end, time, pid, tid, cpu, pages = [] }: EbpfRecord, sample: Sample): void {
    const cursor = new Cursor(new Uint8Array(batch.buffer), 'An eBPF sample', 0, start, end).skip(
      IDENTITY_BYTES,
    );
    Object.assign(sample, { time, pid, tid, cpu });
    sample.abi = cursor.u32();
    sample.ebpfStop = cursor.u32();
    sample.kernelDepth = cursor.u32();
    sample.userDepth = cursor.u32();
    sample.inKernel = sample.kernelDepth > 0;
    const [labelBytes, readingCount, copyBytes] = [cursor.u32(), cursor.u32(), cursor.u32()];
    if (sample.abi > RegisterAbi.bits64) cursor.fail('its registers are of an unknown kind');
    if (readingCount > MOST_READINGS) cursor.fail('it has too many readings');
    if (copyBytes > this.stackBytes || endOf(pages) > this.stack.byteLength)
      cursor.fail('its stack copy is larger than was asked for');
    const { chain, readings, registers } = sample;
    for (let half = 0; half < 2 * this.arch.registerCount; half++) registers[half] = cursor.u32();
    cursor.skip(8 * (MOST_REGISTERS - this.arch.registerCount));
    let depth = sample.kernelDepth + sample.userDepth;
    for (let half = 0; half < 2 * depth; half++) chain[half] = cursor.u32();
    sample.labelSet = this.labelSetOf(cursor.take(labelBytes));
    cursor.skip(-labelBytes & 7);

    readings.clear();
    for (let left = readingCount; left > 0; left--) {
      const address = cursor.u32() + cursor.u32() * WORD_RANGE;
      const low = cursor.u32();
      const high = cursor.u32();
      if (address === 0) {
        chain[2 * depth] = low;
        chain[2 * depth++ + 1] = high;
      } else if (address < 2 ** 52) readings.add(address, low, high);
    }
    if (depth > LONGEST_CHAIN) cursor.fail('its call chains are too long');
    sample.ebpfDepth = depth - sample.kernelDepth - sample.userDepth;
    assemble(this.stack, cursor.take(copyBytes), pages);
    readRuntimeWords({ batch, start: cursor.index, end }, sample.runtimeWords);
    sample.stack = this.stackView;
    sample.stackLength = Math.max(copyBytes, endOf(pages));
  }
}
