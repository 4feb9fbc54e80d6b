/**
 * Reads one event's samples, whose fields are those that its attributes ask for.
 *
 * Follows `PERF_RECORD_SAMPLE` in perf_event_open(2).
 */
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { Cursor } from '../../bytes/cursor.ts';
import { RegisterAbi, type Sample } from '../../process/samples/sample.ts';
import { isKernelMode, readChain } from '../perf-events/records.ts';
import { bytesOf, Field, isOffCpu, type Attributes } from './attributes.ts';
import type { DeferredChains } from './deferred-chains.ts';
import type { PerfDataRecord } from './record.ts';

const Read = { enabled: 1, running: 2, id: 4, group: 8, lost: 16 };
const Branch = { hardwareIndex: 1 << 17, counters: 1 << 19 };
const UNUSED = -1;
/** It stands in a chain before the cookie of the user's part. */
const DEFERRED_MARK = -640n;

export class SampleParser {
  readonly event: Attributes;
  /** The DWARF numbers of the registers that are recorded. */
  readonly registers: number[];
  /** Its samples can be unwound: they have a stack copy, and the registers to start from. */
  readonly hasStack: boolean;
  readonly isOffCpu: boolean;
  /** Where the time is in a sample, from the start of its body. */
  readonly timeAt: number;
  /** These five are of the sample last measured. */
  abi: number = RegisterAbi.none;
  private chainLength = 0;
  private chainAt = 0;
  private rawAt = 0;
  private registersAt = 0;
  private readonly ipAt: number;
  private readonly threadAt: number;
  private readonly cpuAt: number;
  private readonly periodAt: number;
  /** Of the fields that come first, whose sizes never vary. */
  private readonly fixedBytes: number;
  private readonly slots: number[];
  private readonly deferred: DeferredChains;

  /** The processor matters only to an event that has registers. */
  constructor(event: Attributes, arch: Architecture, deferred: DeferredChains) {
    this.deferred = deferred;
    const { fields } = (this.event = event);
    const numbers = new Map(arch.perfRegisters);
    this.slots = event.registerBits.map((bit) => numbers.get(bit) ?? UNUSED);
    this.registers = this.slots.filter((register) => register !== UNUSED);
    this.hasStack =
      event.stackBytes > 0 && this.registers.includes(arch.sp) && this.registers.includes(arch.pc);
    this.isOffCpu = isOffCpu(event);
    this.ipAt = bytesOf(fields, Field.identifier);
    this.threadAt = this.ipAt + bytesOf(fields, Field.ip);
    this.timeAt = this.threadAt + bytesOf(fields, Field.tid);
    this.cpuAt =
      this.timeAt + bytesOf(fields, Field.time | Field.address | Field.id | Field.streamId);
    this.periodAt = this.cpuAt + bytesOf(fields, Field.cpu);
    this.fixedBytes = this.periodAt + bytesOf(fields, Field.period);
  }

  /** For native/bulk/perf_layout.h. Undefined unless its samples are of the usual kind. */
  usualLayout(index: number): object | undefined {
    const { fields, period, stackBytes } = this.event;
    const needed = Field.ip | Field.tid | Field.time;
    const isUsual = (fields & (needed | Field.read | Field.raw | Field.branches)) === needed;
    if (!isUsual || this.isOffCpu) return undefined;
    const { timeAt, fixedBytes, ipAt, threadAt } = this;
    return {
      ...{ event: index, timeAt, fixedBytes, ipAt, threadAt, period },
      periodAt: fields & Field.period ? this.periodAt : -1,
      stackBytes: this.hasStack ? stackBytes : 0,
      hasChain: fields & Field.chain,
      hasRegisters: fields & Field.userRegisters,
      slots: Int32Array.from(this.slots),
    };
  }

  /** Checks that the fields before the stack are all there, and returns where they end. */
  measure(record: PerfDataRecord): number {
    const { fields } = this.event;
    let at = record.start + this.fixedBytes;
    if (fields & Field.read) at = this.skipCounts(record.cursor(at));
    this.chainAt = at;
    this.chainLength = fields & Field.chain ? record.sizeAt(at) : 0;
    if (fields & Field.chain) at += 8 + 8 * this.chainLength;
    this.rawAt = at;
    if (fields & Field.raw) at += 4 + record.cursor(at).u32();
    if (fields & Field.branches) at = this.skipBranches(record.cursor(at));
    const abi = fields & Field.userRegisters ? record.sizeAt(at) : RegisterAbi.none;
    if (fields & Field.userRegisters) at += 8;
    if (abi > RegisterAbi.bits64) record.fail(at, 'a sample has registers of an unknown kind');
    this.registersAt = at;
    if (abi !== RegisterAbi.none) at += 8 * this.slots.length;
    if (this.hasStack) at += 8;
    if (at > record.end) record.fail(at, 'a record ends too early');
    this.abi = this.hasStack ? abi : RegisterAbi.none;
    return at;
  }

  /** Fills in all but the time and the stack. Returns where the stack starts. */
  read(record: PerfDataRecord, sample: Sample): number {
    const { fields, period } = this.event;
    const { view, start } = record;
    const stackAt = this.measure(record);
    this.readThread(record, sample);
    sample.cpu = fields & Field.cpu ? view.getUint32(start + this.cpuAt, true) : 0;
    sample.period = fields & Field.period ? record.sizeAt(start + this.periodAt) : period;
    sample.abi = this.abi;
    this.readFrames(record, sample);
    if (this.abi === RegisterAbi.none) return stackAt;
    const { slots, registersAt } = this;
    const { registers } = sample;
    for (let slot = 0; slot < slots.length; slot++) {
      if (slots[slot] === UNUSED) continue;
      registers[2 * slots[slot]] = view.getInt32(registersAt + 8 * slot, true);
      registers[2 * slots[slot] + 1] = view.getInt32(registersAt + 8 * slot + 4, true);
    }
    return stackAt;
  }

  readThread({ view, start }: PerfDataRecord, sample: Sample): void {
    const hasThread = (this.event.fields & Field.tid) !== 0;
    sample.pid = hasThread ? view.getUint32(start + this.threadAt, true) : 0;
    sample.tid = hasThread ? view.getUint32(start + this.threadAt + 4, true) : 0;
  }

  /** The raw field of the sample last measured, if it has one. */
  raw(record: PerfDataRecord): Cursor | undefined {
    return this.event.fields & Field.raw ? record.cursor(this.rawAt + 4) : undefined;
  }

  /**
   * Newer perf has its BPF program write the sample as a wait ends, when another thread is on
   * the CPU. The waiting thread, the length and the chain are then in the raw field.
   */
  private readOffCpu(record: PerfDataRecord, sample: Sample): void {
    const raw = this.raw(record);
    if (raw) [sample.pid, sample.tid, sample.period] = [raw.u32(), raw.u32(), raw.size64()];
    sample.inKernel = false;
    if (raw || this.chainLength > 0) readChain(raw ?? record.cursor(this.chainAt), sample);
    else sample.kernelDepth = sample.userDepth = 0;
  }

  /** The chain of the sample last measured. Where no other frame is known, that is its address. */
  readFrames(record: PerfDataRecord, sample: Sample): void {
    if (this.isOffCpu) return this.readOffCpu(record, sample);
    sample.inKernel = isKernelMode(record.misc);
    if (this.chainLength > 0) readChain(record.cursor(this.chainAt), sample);
    else sample.kernelDepth = sample.userDepth = 0;
    if (this.event.defersChain && sample.userDepth === 0) this.addDeferred(record, sample);
    if (sample.kernelDepth + sample.userDepth > 0 || (this.hasStack && !sample.inKernel)) return;
    const hasIp = (this.event.fields & Field.ip) !== 0;
    sample.chain[0] = hasIp ? record.view.getInt32(record.start + this.ipAt, true) : 0;
    sample.chain[1] = hasIp ? record.view.getInt32(record.start + this.ipAt + 4, true) : 0;
    if (sample.inKernel) sample.kernelDepth = 1;
    else sample.userDepth = 1;
  }

  private addDeferred({ bytes, view }: PerfDataRecord, sample: Sample): void {
    const cookieAt = this.chainAt + 8 * this.chainLength;
    if (this.chainLength >= 2 && view.getBigInt64(cookieAt - 8, true) === DEFERRED_MARK)
      this.deferred.complete(sample, bytes.subarray(cookieAt, cookieAt + 8));
  }

  private skipCounts(body: Cursor): number {
    const format = this.event.readFormat;
    const counters = format & Read.group ? body.size64() : 1;
    body.skip(bytesOf(format, Read.enabled | Read.running));
    return body.skip(counters * (8 + bytesOf(format, Read.id | Read.lost))).index;
  }

  private skipBranches(body: Cursor): number {
    const format = this.event.branchFormat;
    const branches = body.size64();
    body.skip(bytesOf(format, Branch.hardwareIndex));
    return body.skip(branches * (24 + bytesOf(format, Branch.counters))).index;
  }
}
