/**
 * The kernel's perf records. Samples are laid out as native/perf_event.cc asks for them.
 *
 * Follows perf_event_open(2), "MMAP layout".
 */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { Cursor } from '../../bytes/cursor.ts';
import type { ReportedMapping } from '../../linux/mapped-paths.ts';
import { LONGEST_CHAIN, RegisterAbi, type Sample } from '../../process/samples/sample.ts';
import { FormatError } from '../../support/errors.ts';
import { hexBytes } from '../../support/text.ts';

export const RecordType = {
  mmap: 1,
  lost: 2,
  comm: 3,
  exit: 4,
  throttle: 5,
  fork: 7,
  sample: 9,
  mmap2: 10,
  lostSamples: 13,
  switch: 14,
  switchOnCpu: 15,
  deferredChain: 22,
  /** These are no types of the kernel's. */
  ebpfSample: -1,
  look: -2,
  madeSample: -3,
};

const MISC_MODE = 7;
const MISC_KERNEL = 1;
const MISC_USER = 2;
const MISC_COMM_EXEC = 1 << 13;
const MISC_MMAP_BUILD_ID = 1 << 14;
const MISC_SWITCH_OUT = 1 << 13;
const MISC_PREEMPTED = 1 << 14;
/** The low halves of the markers in a call chain; their high halves are all ones. */
const CONTEXT = { kernel: 0xffffff80, user: 0xfffffe00, lowest: 0xfffff001 };
const HEADER_BYTES = 8;
/** pid and tid, time, id, cpu: they open a sample and close every other record. */
const IDENTITY_BYTES = 32;

export interface PerfRecord {
  type: number;
  misc: number;
  /** Nanoseconds since the recording began. */
  time: number;
  pid: number;
  tid: number;
  cpu: number;
  /** The event that we opened, of which this thread's may be an inherited copy. */
  eventId: number;
  batch: DataView;
  /** Where in the batch the fields between the header and the identity lie. */
  start: number;
  end: number;
}

export function splitRecords(buffer: ArrayBuffer, epoch: bigint, into: PerfRecord[]): void {
  const batch = new DataView(buffer);
  for (let at = 0; at < buffer.byteLength;) {
    const left = buffer.byteLength - at;
    const size = left < HEADER_BYTES ? 0 : batch.getUint16(at + 6, true);
    if (size < HEADER_BYTES + IDENTITY_BYTES || size > left) {
      throw new FormatError('A batch of perf records', at, 'a record has an impossible size');
    }
    const type = batch.getUint32(at, true);
    const next = at + size;
    const isSample = type === RecordType.sample;
    const identity = isSample ? at + HEADER_BYTES : next - IDENTITY_BYTES;
    into.push({
      type,
      misc: batch.getUint16(at + 4, true),
      pid: batch.getUint32(identity, true),
      tid: batch.getUint32(identity + 4, true),
      time: Math.max(0, Number(batch.getBigUint64(identity + 8, true) - epoch)),
      eventId: batch.getUint32(identity + 16, true),
      cpu: batch.getUint32(identity + 24, true),
      batch,
      start: isSample ? identity + IDENTITY_BYTES : at + HEADER_BYTES,
      end: isSample ? next : identity,
    });
    at = next;
  }
}

export function isKernelMode(misc: number): boolean {
  return (misc & MISC_MODE) === MISC_KERNEL;
}

export function isUserMode(misc: number): boolean {
  return (misc & MISC_MODE) === MISC_USER;
}

export const isSwitchOut = ({ misc }: { misc: number }): boolean => (misc & MISC_SWITCH_OUT) !== 0;
export const isPreemption = ({ misc }: { misc: number }): boolean => (misc & MISC_PREEMPTED) !== 0;

export function fields({ batch, start, end }: PerfRecord): Cursor {
  return new Cursor(new Uint8Array(batch.buffer), 'A perf record', start, start, end);
}

export function readSample(record: PerfRecord, arch: Architecture, sample: Sample): void {
  const cursor = fields(record);
  sample.time = record.time;
  sample.pid = record.pid;
  sample.tid = record.tid;
  sample.cpu = record.cpu;
  sample.inKernel = isKernelMode(record.misc);
  readChain(cursor, sample);
  sample.abi = cursor.size64();
  if (sample.abi !== RegisterAbi.none) {
    for (const [, register] of arch.perfRegisters) {
      sample.registers[2 * register] = cursor.u32();
      sample.registers[2 * register + 1] = cursor.u32();
    }
  }
  const reserved = cursor.size64();
  sample.stack = record.batch;
  sample.stackOffset = cursor.offset;
  sample.stackLength = reserved === 0 ? 0 : Math.min(reserved, cursor.skip(reserved).size64());
}

export function readChain(cursor: Cursor, sample: Sample): void {
  sample.kernelDepth = sample.userDepth = 0;
  let context = 0;
  for (let left = cursor.size64(); left > 0; left--) {
    const low = cursor.u32();
    const high = cursor.u32();
    const depth = sample.kernelDepth + sample.userDepth;
    // After the user marker, even a value that looks like one came off the user's stack.
    if (high === 0xffffffff && low >= CONTEXT.lowest && context !== CONTEXT.user) context = low;
    else if (depth < LONGEST_CHAIN && (context === CONTEXT.kernel || context === CONTEXT.user)) {
      sample.chain[2 * depth] = low;
      sample.chain[2 * depth + 1] = high;
      if (context === CONTEXT.kernel) sample.kernelDepth++;
      else sample.userDepth++;
    }
  }
}

export function readMapping(cursor: Cursor, misc: number, type: number): ReportedMapping {
  const [pid, tid] = [cursor.u32(), cursor.u32()];
  const [start, length, offset] = [cursor.u64(), cursor.u64(), cursor.u64()];
  let buildId: string | null = null;
  let inode: bigint | null = null;
  if (type === RecordType.mmap2 && misc & MISC_MMAP_BUILD_ID) {
    const identity = new Cursor(cursor.take(24), 'A perf record');
    buildId = hexBytes(identity.take(identity.u32() & 0xff), '') || null;
    cursor.skip(8);
  } else if (type === RecordType.mmap2) {
    inode = cursor.skip(8).u64();
    cursor.skip(16);
  }
  return { pid, tid, start, end: start + length, offset, buildId, inode, path: cursor.string() };
}

export function readName(
  cursor: Cursor,
  misc: number,
): { pid: number; tid: number; name: string; exec: boolean } {
  const exec = (misc & MISC_COMM_EXEC) !== 0;
  return { pid: cursor.u32(), tid: cursor.u32(), name: cursor.string(), exec };
}

/** A fork or an exit. */
export function readTask(
  cursor: Cursor,
): Record<'pid' | 'parentPid' | 'tid' | 'parentTid', number> {
  return { pid: cursor.u32(), parentPid: cursor.u32(), tid: cursor.u32(), parentTid: cursor.u32() };
}

export function readLostCount(cursor: Cursor): number {
  return cursor.skip(8).size64();
}
