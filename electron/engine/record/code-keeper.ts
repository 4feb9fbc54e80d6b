/** Copies into the capture the generated code that samples run in and return to, as it changes. */
import { findBranches } from '../arch/branches.ts';
import type { Architecture } from '../arch/rules/architecture.ts';
import { hex, WORD_RANGE } from '../bytes/addresses.ts';
import { readMappings } from '../linux/proc.ts';
import type { CaptureWriter } from '../process/file/writer.ts';
import { CODE_PAGE_BYTES, pagedReader } from '../process/kept-code.ts';
import { RegisterAbi, stackHalves, type Sample } from '../process/samples/sample.ts';
import { Regions } from '../support/regions.ts';
import { LiveMemory } from './sampling/live-memory.ts';

/** A frame shows in the instructions around an address, so the pages this many jumps away are kept too. */
const JUMPS_FOLLOWED = 2;
/** Those are read again this seldom, unless the page that leads to them has changed. */
const NEIGHBOUR_INTERVAL_NS = 500e6;
const BLOCK_BYTES = 64;
/** Past this many, the recorder forgets what it has written, and writes pages whole again. */
const MOST_PAGES = 8192;
const LONGEST_CALL = 8;
const ZEROS = new Uint8Array(CODE_PAGE_BYTES);

interface KeptPage {
  /** Undefined once forgotten. */
  bytes: Uint8Array | undefined;
  /** When it was last seen to hold them. */
  seenAt: number;
  /** The pages in which its code may go on. */
  neighbours: number[];
}

class Process {
  readonly regions: Regions;
  /** The parts whose runtime unwinds callers without their bytes. */
  readonly claimed = new Regions();
  /** The parts in which it needs none for the innermost frame either. */
  readonly unneeded = new Regions();
  readonly pages = new Map<number, KeptPage>();

  constructor(regions = new Regions()) {
    this.regions = regions;
  }
}

/** The samples of one process among those that arrive together. */
interface Batch {
  process: Process;
  first: Pick<Sample, 'pid' | 'time'>;
  beganAt: number;
  memory: LiveMemory;
  addresses: Set<number>;
  /** By page, how many jumps have been followed from it. */
  followed: Map<number, number>;
}

export class CodeKeeper {
  private readonly writer: CaptureWriter;
  private readonly arch: Architecture;
  private readonly now: () => number;
  private readonly tell: (text: string) => void;
  private readonly processes = new Map<number, Process>();
  private readonly batches = new Map<number, Batch>();
  private pagesHeld = 0;
  private hasToldOfRefusal = false;

  constructor(
    writer: CaptureWriter,
    arch: Architecture,
    now: () => number,
    tell: CodeKeeper['tell'],
  ) {
    this.writer = writer;
    this.arch = arch;
    this.now = now;
    this.tell = tell;
  }

  noteMapping(pid: number, start: number, end: number, isGenerated: boolean): void {
    const process = this.processes.get(pid);
    process?.claimed.remove(start, end);
    if (!isGenerated) return process?.regions.remove(start, end);
    this.processOf(pid).regions.add(start, end);
  }

  private processOf(pid: number): Process {
    const process = this.processes.get(pid) ?? new Process();
    this.processes.set(pid, process);
    return process;
  }

  regionsOf(pid: number): Regions {
    return this.processes.get(pid)?.regions ?? new Regions();
  }

  setNeeded(pid: number, start: number, end: number, isNeeded: boolean): void {
    const { unneeded } = this.processOf(pid);
    if (isNeeded) unneeded.remove(start, end);
    else unneeded.add(start, end);
  }

  claim(pid: number, start: number, end: number): void {
    this.processes.get(pid)?.claimed.add(start, end);
  }

  fork(pid: number, parentPid: number): void {
    this.forget(pid);
    const regions = this.processes.get(parentPid)?.regions.copy();
    if (regions) this.processes.set(pid, new Process(regions));
  }

  forget(pid: number): void {
    this.batches.get(pid)?.memory.close();
    this.batches.delete(pid);
    this.processes.delete(pid);
  }

  /** Nothing is unwound here, so any word that could be a return address counts as one. */
  examine(sample: Sample): void {
    const process = this.processes.get(sample.pid);
    if (process === undefined || sample.abi !== RegisterAbi.bits64) return;
    const { registers, readings } = sample;
    const { pc, sp, linkRegister: link, addressMask } = this.arch;
    const stackRegion = process.regions.startOf(
      registers[2 * sp] + registers[2 * sp + 1] * WORD_RANGE,
    );
    const keepAt = (address: number, isReturn: boolean): void => {
      if (!process.unneeded.has(address) && !(isReturn && process.claimed.has(address)))
        this.keepAround(this.batchOf(sample, process), address, isReturn, stackRegion);
    };
    const consider = (low: number, high: number, isReturn: boolean): void => {
      const address = low + ((high & addressMask) >>> 0) * WORD_RANGE;
      if (process.regions.has(address)) keepAt(address, isReturn);
    };
    consider(registers[2 * pc], registers[2 * pc + 1], false);
    if (link !== null) consider(registers[2 * link], registers[2 * link + 1], true);
    process.regions.visitPointers(stackHalves(sample), addressMask, (word) => keepAt(word, true));
    for (let at = 0; at < readings.count; at++) {
      consider(readings.values[2 * at], readings.values[2 * at + 1], true);
    }
  }

  /** Later samples have the code read anew. */
  endBatch(): void {
    for (const { memory } of this.batches.values()) memory.close();
    this.batches.clear();
    if (this.pagesHeld < MOST_PAGES) return;
    for (const { pages } of this.processes.values())
      for (const page of pages.values()) page.bytes = undefined;
    this.pagesHeld = 0;
  }

  close(): void {
    this.endBatch();
  }

  private batchOf({ pid, tid, time }: Sample, process: Process): Batch {
    let batch = this.batches.get(pid);
    if (batch) return batch;
    const [beganAt, memory] = [this.now(), new LiveMemory(tid, pid)];
    const isRefused = memory.open() === undefined && memory.isRefused;
    // A process that is exiting refuses too, but has no mappings.
    if (isRefused && !this.hasToldOfRefusal && readMappings(pid).length > 0) {
      this.hasToldOfRefusal = true;
      const remedy =
        globalThis.process.getuid?.() === 0
          ? ''
          : ' Launch it from the recorder, or attach as root.';
      this.tell(
        `The memory of process ${pid} may not be read, so its generated code is not kept.${remedy}`,
      );
    }
    batch = {
      process,
      first: { pid, time },
      beganAt,
      memory,
      addresses: new Set(),
      followed: new Map(),
    };
    this.batches.set(pid, batch);
    return batch;
  }

  private keepAround(batch: Batch, address: number, isReturn: boolean, stackRegion?: number): void {
    const key = isReturn ? -address : address;
    if (batch.addresses.has(key)) return;
    batch.addresses.add(key);
    const read = pagedReader((page) => pageIn(batch, page));
    const isUsual = !isReturn || this.arch.followsCall(read, address);
    // A return may be arranged without a call. But executable memory may also hold the stack itself.
    if (!isUsual && batch.process.regions.startOf(address) === stackRegion) return;
    const jumps = batch.process.claimed.has(address) ? 1 : JUMPS_FOLLOWED;
    for (const at of [address, address - LONGEST_CALL]) {
      this.keep(batch, Math.floor(at / CODE_PAGE_BYTES), isUsual ? jumps : 0, isUsual);
    }
  }

  private keep(batch: Batch, page: number, jumps: number, mustBeFresh: boolean): void {
    if ((batch.followed.get(page) ?? -1) >= jumps) return;
    batch.followed.set(page, jumps);
    const { pages, unneeded } = batch.process;
    const age = batch.beganAt - (pages.get(page)?.seenAt ?? -Infinity);
    const hasChanged = (mustBeFresh || age > NEIGHBOUR_INTERVAL_NS) && this.refresh(batch, page);
    if (jumps === 0) return;
    const isNeeded = (each: number): boolean =>
      !unneeded.has(each * CODE_PAGE_BYTES) || !unneeded.has((each + 1) * CODE_PAGE_BYTES - 1);
    for (const each of pages.get(page)?.neighbours ?? [])
      if (isNeeded(each)) this.keep(batch, each, jumps - 1, hasChanged);
  }

  /** True if the page is new, or has changed. */
  private refresh(batch: Batch, page: number): boolean {
    const { process, first, beganAt } = batch;
    const [bytes, known] = [pageIn(batch, page), process.pages.get(page)];
    if (bytes === undefined) return false;
    if (known?.bytes && Buffer.compare(known.bytes, bytes) === 0) {
      known.seenAt = beganAt;
      return false;
    }
    const event = { pid: first.pid, seen: first.time, since: known?.seenAt ?? 0, time: this.now() };
    for (const [from, to] of changedRanges(known ? known.bytes : ZEROS, bytes)) {
      const text = Buffer.from(bytes.subarray(from, to)).toString('base64');
      this.writer.addEvent({
        type: 'code',
        ...event,
        start: hex(page * CODE_PAGE_BYTES + from),
        bytes: text,
      });
    }
    if (!known?.bytes) this.pagesHeld++;
    process.pages.set(page, {
      bytes: bytes.slice(),
      seenAt: beganAt,
      neighbours: this.neighboursOf(page, bytes, process.regions),
    });
    return true;
  }

  private neighboursOf(page: number, bytes: Uint8Array, regions: Regions): number[] {
    const pages = new Set([page + 1, page - 1]);
    const finds = findBranches(this.arch, bytes);
    for (let at = 0; at < finds.length; at += 2) {
      const isCall = finds[at] & 1;
      if (!isCall) pages.add(page + Math.floor(finds[at + 1] / CODE_PAGE_BYTES));
    }
    return [...pages].filter((each) => each !== page && regions.has(each * CODE_PAGE_BYTES));
  }
}

/** Valid until the batch ends. */
function pageIn({ process, memory }: Batch, page: number): Uint8Array | undefined {
  const start = page * CODE_PAGE_BYTES;
  const view = process.regions.has(start) ? memory.read(start, CODE_PAGE_BYTES) : undefined;
  return view && new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

function changedRanges(
  before: Uint8Array | undefined,
  after: Uint8Array,
): [from: number, to: number][] {
  const ranges: [number, number][] = [];
  for (let at = 0; at < after.length; at += BLOCK_BYTES) {
    const end = at + BLOCK_BYTES;
    if (before && Buffer.compare(before.subarray(at, end), after.subarray(at, end)) === 0) continue;
    const last = ranges.at(-1);
    // An event of its own would cost more than a block that has not changed.
    if (last && at - last[1] <= BLOCK_BYTES) last[1] = end;
    else ranges.push([at, end]);
  }
  return ranges;
}
