/** Reads one event's samples, whose fields are those that its attributes ask for. */
import type { Architecture } from '../../arch/architecture.ts';
import type { Cursor } from '../../binary/cursor.ts';
import { isKernelMode, readChain } from '../perf/records.ts';
import { RegisterAbi, type Sample } from '../sample.ts';
import { bytesOf, Field, type Attributes } from './attributes.ts';

const Read = { enabled: 1, running: 2, id: 4, group: 8, lost: 16 };
const Branch = { hardwareIndex: 1 << 17, counters: 1 << 19 };
const UNUSED = -1;

export class SampleParser {
  readonly event: Attributes;
  /** The DWARF numbers of the registers that are recorded. */
  readonly registers: number[];
  /** Its samples can be unwound: they have a stack copy, and the registers to start from. */
  readonly hasStack: boolean;
  /** The last sample's time, as perf has it. */
  timeLow = 0;
  timeHigh = 0;
  private readonly slots: number[];

  constructor(event: Attributes, arch: Architecture) {
    this.event = event;
    const numbers = new Map(arch.perfRegisters);
    this.slots = event.registerBits.map((bit) => numbers.get(bit) ?? UNUSED);
    this.registers = this.slots.filter((register) => register !== UNUSED);
    this.hasStack =
      event.stackBytes > 0 && this.registers.includes(arch.sp) && this.registers.includes(arch.pc);
  }

  /** Fills in all but the time and the stack. Returns the room for the stack, which comes next. */
  read(body: Cursor, misc: number, sample: Sample): number {
    const { fields, period } = this.event;
    if (fields & Field.identifier) body.skip(8);
    const ipLow = fields & Field.ip ? body.u32() : 0;
    const ipHigh = fields & Field.ip ? body.u32() : 0;
    sample.pid = fields & Field.tid ? body.u32() : 0;
    sample.tid = fields & Field.tid ? body.u32() : 0;
    this.timeLow = fields & Field.time ? body.u32() : 0;
    this.timeHigh = fields & Field.time ? body.u32() : 0;
    body.skip(bytesOf(fields, Field.address | Field.id | Field.streamId));
    sample.cpu = fields & Field.cpu ? body.size64() % 2 ** 32 : 0;
    sample.period = fields & Field.period ? body.size64() : period;
    sample.inKernel = isKernelMode(misc);
    if (fields & Field.read) this.skipCounts(body);
    if (fields & Field.chain) readChain(body, sample);
    else sample.kernelDepth = sample.userDepth = 0;
    if (fields & Field.raw) body.skip(body.u32());
    if (fields & Field.branches) this.skipBranches(body);
    sample.abi = fields & Field.userRegisters ? body.size64() : RegisterAbi.none;
    if (sample.abi > RegisterAbi.bits64) body.fail('a sample has registers of an unknown kind');
    if (sample.abi !== RegisterAbi.none) this.readRegisters(body, sample);

    if (sample.kernelDepth + sample.userDepth === 0 && (sample.inKernel || !this.hasStack)) {
      sample.chain[0] = ipLow;
      sample.chain[1] = ipHigh;
      if (sample.inKernel) sample.kernelDepth = 1;
      else sample.userDepth = 1;
    }
    if (this.hasStack) return body.size64();
    sample.abi = RegisterAbi.none;
    return 0;
  }

  private readRegisters(body: Cursor, { registers }: Sample): void {
    for (const register of this.slots) {
      if (register === UNUSED) body.skip(8);
      else {
        registers[2 * register] = body.u32();
        registers[2 * register + 1] = body.u32();
      }
    }
  }

  private skipCounts(body: Cursor): void {
    const format = this.event.readFormat;
    const counters = format & Read.group ? body.size64() : 1;
    body.skip(bytesOf(format, Read.enabled | Read.running));
    body.skip(counters * (8 + bytesOf(format, Read.id | Read.lost)));
  }

  private skipBranches(body: Cursor): void {
    const format = this.event.branchFormat;
    const branches = body.size64();
    body.skip(bytesOf(format, Branch.hardwareIndex));
    body.skip(branches * (24 + bytesOf(format, Branch.counters)));
  }
}
