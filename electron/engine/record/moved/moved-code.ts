import { WORD_RANGE } from '../../bytes/addresses.ts';
import { readUncached } from '../../bytes/byte-source.ts';
import { findCopy, type CodeMemory, type Copy } from '../../elf/code-search.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import {
  isAnonymous,
  namesFile,
  withoutDeletedMark,
  type ReportedMapping,
} from '../../linux/mapped-paths.ts';
import { readMemory } from '../../linux/memory-image.ts';
import { readMappings, type ProcMapping } from '../../linux/proc.ts';
import { RegisterAbi, stackHalves, type Sample } from '../../process/samples/sample.ts';
import { isRuntimeStub } from '../../runtimes/runtimes.ts';
import { hostArchitecture } from '../perf/access.ts';
import { Effort } from '../sampling/effort.ts';
import { KnownProcess } from './known-process.ts';

const BLOCK_BYTES = 256;
const PAGE_BYTES = 4096;
/** A process that makes more such mappings is a JIT, and is compared only where samples lead. */
const MOST_PROBED = 8;
const NOTHING = new Uint8Array(0);

type Thread = Pick<ReportedMapping, 'pid' | 'tid'>;

export interface Binaries {
  openWithoutCode(mappings: ProcMapping[]): ElfFile[];
  isFromFile(elf: ElfFile): boolean;
}

export interface MappingSink {
  addCopy(thread: Thread, copy: Copy, time: number): void;
  addMapping(mapping: ReportedMapping, time: number): void;
}

/** Recognises a binary's code in memory that is not mapped from it. */
export class MovedCode {
  private readonly images: Binaries;
  private readonly sink: MappingSink;
  private readonly arch = hostArchitecture();
  private readonly processes = new Map<number, KnownProcess>();
  private readonly comparing = new Effort(1000, 0.05);
  private readonly watching = new Effort(100, 0.02);
  /** The processes that have lately mapped other memory, and may yet move it. */
  private readonly restless = new Set<number>();
  /** The blocks of copies that have been found unchanged in this batch. */
  private readonly verified = new Set<string>();
  private time = 0;

  constructor(images: Binaries, sink: MappingSink) {
    this.images = images;
    this.sink = sink;
  }

  fork(pid: number, parentPid: number): void {
    const parent = this.processes.get(parentPid);
    if (parent) this.processes.set(pid, parent.fork());
    else this.forget(pid);
  }

  forget(pid: number): void {
    this.processes.delete(pid);
    this.restless.delete(pid);
  }

  /** Call it once the mapping is in the capture. `isAnnounced`: by the kernel, as it was made. */
  noteMapping(
    mapping: ReportedMapping,
    elf: ElfFile | undefined,
    time: number,
    isAnnounced: boolean,
  ): void {
    const { pid, path } = mapping;
    const [start, end] = [Number(mapping.start), Number(mapping.end)];
    if (!Number.isSafeInteger(end)) return;
    const process = this.processes.get(pid) ?? new KnownProcess();
    this.processes.set(pid, process);
    this.time = Math.max(this.time, time);
    const replacesBinary = process.binary.has(start);
    process.map(start, end, elf !== undefined);
    if (elf) {
      // An earlier build of it may have been gone before we could open it.
      process.otherPaths.delete(path);
      return process.addBinary(elf);
    }
    if (namesFile(path)) process.otherPaths.add(path);
    if (isAnnounced) {
      this.restless.add(pid);
      this.watching.spend(() => this.followMove(process, mapping, time));
    }
    if (!replacesBinary && (process.isJit || process.mappingsProbed++ >= MOST_PROBED)) return;
    // Its children may be too brief to be read, and the eBPF sampler wants the tables early.
    for (const address of [start, Math.floor((start + end) / 2)]) {
      if (process.other.has(address))
        this.comparing.spend(() => this.compare(process, mapping, address, time));
    }
  }

  lacksBinary(pid: number, start: number, end: number): boolean {
    return this.processes.get(pid)?.other.covers(start, end) ?? false;
  }

  ruleOut(pid: number, start: number, end: number): void {
    this.processes.get(pid)?.compared.add(start, end);
  }

  /** Nothing is unwound here, so any word of the stack may be a return address. */
  examine(sample: Sample): void {
    const process = this.processes.get(sample.pid);
    this.time = sample.time;
    if (process === undefined || sample.abi !== RegisterAbi.bits64) return;
    const { registers } = sample;
    const { pc, addressMask } = this.arch;
    const leaf = registers[2 * pc] + registers[2 * pc + 1] * WORD_RANGE;
    if (process.copies.length > 0) this.verify(process, sample, leaf);
    if (process.other.span.end === 0) return;
    if (process.other.has(leaf)) this.meet(process, sample, leaf);
    process.other.visitPointers(stackHalves(sample), addressMask, (word) => {
      // A page's first byte is what a JIT's allocator points at.
      if (word % PAGE_BYTES !== 0) this.meet(process, sample, word);
    });
  }

  endBatch(): void {
    this.verified.clear();
    for (const pid of [...this.restless]) {
      this.watching.spend(() => {
        const process = this.processes.get(pid);
        const moved = process ? unannounced(process, readMappings(pid)) : [];
        for (const mapping of moved) this.sink.addMapping(mapping, this.time);
        this.restless.delete(pid);
      });
    }
  }

  /** mremap leaves no record, but the memory is gone from where it was announced. */
  private followMove(
    process: KnownProcess,
    { pid, start, end }: ReportedMapping,
    time: number,
  ): void {
    const now = readMappings(pid);
    if (now.some((each) => each.isExecutable && each.start <= start && start < each.end)) return;
    const moved = unannounced(process, now).find((each) => each.end - each.start === end - start);
    if (moved) this.sink.addMapping(moved, time);
  }

  private meet(process: KnownProcess, sample: Sample, address: number): void {
    if (process.compared.has(address)) return;
    this.comparing.spend(() => {
      const block = address - (address % BLOCK_BYTES);
      if (!this.compare(process, sample, address, sample.time))
        process.compared.add(block, block + BLOCK_BYTES);
    });
  }

  private compare(
    process: KnownProcess,
    { pid, tid }: Thread,
    address: number,
    time: number,
  ): boolean {
    const range = process.other.around(address);
    if (range === undefined) return false;
    const read: CodeMemory['read'] = (at, length) =>
      readMemory(tid, BigInt(at), length) ?? readMemory(pid, BigInt(at), length) ?? NOTHING;
    const copy = findCopy({ ...range, read }, address, () => this.binariesOf(process, pid));
    if (copy === undefined || isRuntimeStub(copy)) return false;
    // We read later than the sample was taken, and the binary itself may have been mapped there since.
    const now = readMappings(pid).find(({ start, end }) => start <= address && address < end);
    if (!now || !(isAnonymous(now.path) || process.otherPaths.has(now.path))) return false;
    // Or another build of it, which was replaced before we could open it.
    if (withoutDeletedMark(now.path) === copy.elf.name) return false;
    process.map(copy.start, copy.end, true);
    process.copies = [...process.copies, copy];
    this.sink.addCopy({ pid, tid }, copy, time);
    return true;
  }

  /** If all of a binary's code has moved, only the mappings of its data tell of it. */
  private binariesOf(process: KnownProcess, pid: number): ElfFile[] {
    if (!process.hasAllBinaries) {
      process.hasAllBinaries = true;
      for (const elf of this.images.openWithoutCode(readMappings(pid))) process.addBinary(elf);
    }
    return [...process.binaries].filter((elf) => this.images.isFromFile(elf));
  }

  /** Memory that can be written changes with no new mapping. */
  private verify(process: KnownProcess, { pid, tid, time }: Sample, address: number): void {
    const copy = process.copies.find(({ start, end }) => start <= address && address < end);
    const block = address - (address % BLOCK_BYTES);
    if (copy === undefined || this.verified.has(`${pid} ${block}`)) return;
    this.verified.add(`${pid} ${block}`);
    const start = Math.max(block, copy.start);
    const length = Math.min(block + BLOCK_BYTES, copy.end) - start;
    this.watching.spend(() => {
      const now = readMemory(tid, BigInt(start), length);
      const original = readUncached(copy.elf.source, copy.offset + start - copy.start, length);
      if (now === undefined || Buffer.compare(now, original) === 0) return;
      const range = { start: BigInt(copy.start), end: BigInt(copy.end), offset: 0n };
      this.sink.addMapping(
        { pid, tid, ...range, path: '//anon', buildId: null, inode: null },
        time,
      );
    });
  }
}

/** Executable memory with no binary, where we believe that a binary is mapped, or nothing. */
function unannounced(process: KnownProcess, now: ProcMapping[]): ProcMapping[] {
  const isKnown = (address: number): boolean =>
    process.other.has(address) ||
    process.copies.some(({ start, end }) => start <= address && address < end);
  return now.filter(
    ({ isExecutable, path, start, end }) =>
      isExecutable &&
      (path === '' || process.otherPaths.has(path)) &&
      !(isKnown(Number(start)) && isKnown(Number(end) - 1)),
  );
}
