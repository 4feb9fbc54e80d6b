import { hex } from '../bytes/addresses.ts';
import type { Copy } from '../elf/code-search.ts';
import type { KernelSymbols } from '../formats/perf-events/kernel-symbols.ts';
import {
  fields,
  readLostCount,
  readMapping,
  readName,
  readTask,
  RecordType,
  type PerfRecord,
} from '../formats/perf-events/records.ts';
import { isJitdump, type ReportedMapping } from '../linux/mapped-paths.ts';
import { hasEnded, readMappings, threadName, threadsOf, type ProcMapping } from '../linux/proc.ts';
import type { CaptureWriter } from '../process/file/writer.ts';
import { CODE_PAGE_BYTES } from '../process/kept-code.ts';
import { Sample } from '../process/samples/sample.ts';
import { RUNTIMES, suggestsPerfMap } from '../runtimes/runtimes.ts';
import { finish, type Work } from '../support/work.ts';
import type { CodeKeeper } from './code-keeper.ts';
import type { Identified, ImageKeeper } from './image-keeper.ts';
import type { JitKeeper } from './jit-keeper.ts';
import { MovedCode } from './moved/moved-code.ts';
import { hostArchitecture } from './perf/access.ts';
import { codeAmong } from './proc-code.ts';
import { modifiedNsOf } from './ptrace/look.ts';
import type { RuntimeKeeper } from './runtimes/runtime-keeper.ts';
import { isMade, readMade } from './sampling/made-sample.ts';
import type { Sampler } from './sampling/sampler.ts';

type SampleSource = Pick<Sampler, 'readSample' | 'noteMapping' | 'noteRecord'>;

const RESYNC_INTERVAL_NS = 1e9;

/** Turns the kernel's records, and what /proc adds to them, into a capture's contents. */
export class Transcriber {
  lost = 0;
  private readonly sampler: SampleSource;
  private readonly writer: CaptureWriter;
  private readonly images: ImageKeeper;
  private readonly jit: JitKeeper;
  private readonly code: CodeKeeper;
  private readonly runtimes: RuntimeKeeper;
  private readonly moved: MovedCode;
  private readonly kernelSymbols: KernelSymbols | null;
  private readonly trimmers = RUNTIMES.flatMap(
    (each) => each.createTrimmer?.(hostArchitecture()) ?? [],
  );
  private readonly sample = new Sample();
  private readonly madeSample = new Sample();
  /** Processes whose mappings we know, and since when. */
  private readonly known = new Map<number, number>();
  private lastLoss = -1;
  private lostSamples = 0;

  constructor(
    sampler: SampleSource,
    writer: CaptureWriter,
    images: ImageKeeper,
    jit: JitKeeper,
    code: CodeKeeper,
    runtimes: RuntimeKeeper,
    kernelSymbols: KernelSymbols | null,
    period: number,
  ) {
    this.sample.period = period;
    this.sampler = sampler;
    this.writer = writer;
    this.images = images;
    this.jit = jit;
    this.code = code;
    this.runtimes = runtimes;
    this.kernelSymbols = kernelSymbols;
    this.moved = new MovedCode(images, {
      addCopy: (thread, copy, time) => this.addCopy(thread, copy, time),
      addMapping: (mapping, time) => this.addMapping(mapping, time, false),
    });
  }

  /**
   * Records a process's mappings as they are now, as the kernel reports only changes. What it
   * returns may be passed to the next call, which then adds only those that have changed.
   */
  *addMappings(pid: number, time: number, earlier: ProcMapping[] = []): Work<ProcMapping[]> {
    this.known.set(pid, time);
    this.images.family.add(pid);
    const code: ProcMapping[] = [];
    for (const [mapping, siblings, isNew] of codeAmong(readMappings(pid), earlier)) {
      code.push(mapping);
      if (isNew) this.addMapping(mapping, time, false, siblings);
      yield 0;
    }
    yield 1;
    return code;
  }

  /** The same, with the names of its threads. */
  *addSnapshot(pid: number, time: number, earlier?: ProcMapping[]): Work<void> {
    for (const tid of threadsOf(pid)) {
      this.writer.addEvent({ type: 'name', time, pid, tid, name: threadName(tid), exec: false });
      yield 0;
    }
    yield* this.addMappings(pid, time, earlier);
  }

  addLoss(time: number, count: number): void {
    if (count <= 0) return;
    this.lastLoss = time;
    this.countLoss(time, count);
  }

  /** These were only samples, so the mappings still hold. */
  noteLostSamples(time: number, soFar: number): void {
    if (soFar <= this.lostSamples) return;
    this.countLoss(time, soFar - this.lostSamples);
    this.lostSamples = soFar;
  }

  private countLoss(time: number, count: number): void {
    this.lost += count;
    this.writer.addEvent({ type: 'lost', time, count });
  }

  add(record: PerfRecord): void {
    const { time } = record;
    this.sampler.noteRecord?.(record);
    switch (record.type) {
      case RecordType.sample:
      case RecordType.ebpfSample:
      case RecordType.madeSample:
        return this.addSample(record);
      case RecordType.mmap2: {
        const mapping = readMapping(fields(record), record.misc, record.type);
        mapping.modifiedNs = modifiedNsOf(record);
        return this.addMapping(mapping, time, true);
      }
      case RecordType.comm: {
        const name = readName(fields(record), record.misc);
        if (name.exec) {
          this.known.set(name.pid, time);
          this.jit.exec(name.pid, time);
          this.code.forget(name.pid);
          this.runtimes.forget(name.pid);
          this.moved.forget(name.pid);
          for (const trimmer of this.trimmers) trimmer.forget(name.pid);
        }
        return this.writer.addEvent({ type: 'name', time, ...name });
      }
      case RecordType.fork: {
        const task = readTask(fields(record));
        if (task.pid !== task.parentPid) {
          this.images.family.add(task.pid, task.parentPid);
          this.jit.fork(task.pid, task.parentPid, time);
          this.code.fork(task.pid, task.parentPid);
          this.moved.fork(task.pid, task.parentPid);
        }
        this.known.set(task.pid, this.known.get(task.parentPid) ?? -Infinity);
        this.writer.addEvent({ type: 'fork', time, ...task });
        if (task.pid !== task.parentPid) this.runtimes.fork(task.pid, task.parentPid, time);
        return;
      }
      case RecordType.exit: {
        const { pid, tid } = readTask(fields(record));
        this.writer.noteExit(tid);
        // Its first thread may go before the others.
        if (pid !== tid || !hasEnded(pid)) return;
        this.known.delete(pid);
        this.images.family.forget(pid);
        this.code.forget(pid);
        this.runtimes.forget(pid);
        this.moved.forget(pid);
        return this.trimmers.forEach((trimmer) => trimmer.forget(pid));
      }
      case RecordType.lost:
        return this.addLoss(time, readLostCount(fields(record)));
    }
  }

  /** `siblings` come with a mapping that was read from /proc. */
  private addMapping(
    mapping: ReportedMapping,
    time: number,
    isAnnounced: boolean,
    siblings?: ReportedMapping[],
  ): void {
    if (isAnnounced && this.takeRepeat(mapping, time)) return;
    if (isJitdump(mapping.path)) return this.jit.watchDump(mapping, time);
    const identity = this.images.identify(mapping, siblings);
    this.write(mapping, identity, time);
    this.moved.noteMapping(mapping, this.images.fileOf(identity.image), time, isAnnounced);
  }

  /** A JIT that makes its pages writable and executable in turn reports them without end. Only their bytes are news. */
  private takeRepeat(mapping: ReportedMapping, time: number): boolean {
    if (mapping.path !== '//anon') return false;
    const [{ pid }, start, end] = [mapping, Number(mapping.start), Number(mapping.end)];
    if (!this.code.regionsOf(pid).covers(start, end) || !this.moved.lacksBinary(pid, start, end))
      return false;
    this.code.noteMapping(pid, start, end, true);
    this.moved.noteMapping(mapping, undefined, time, true);
    return true;
  }

  private addCopy(thread: Pick<ReportedMapping, 'pid' | 'tid'>, copy: Copy, time: number): void {
    const identity = this.images.identifyCopy(copy);
    const range = { start: BigInt(copy.start), end: BigInt(copy.end) };
    if (identity) this.write({ ...thread, ...range, buildId: null, inode: null }, identity, time);
  }

  private write(
    reported: Omit<ReportedMapping, 'path' | 'offset'>,
    identity: Identified,
    time: number,
  ): void {
    const { path, image, segment, problem, isCopy } = identity;
    const { pid, tid, start, end, buildId, inode } = reported;
    const mapping = { pid, tid, start, end, offset: BigInt(identity.offset), buildId, inode, path };
    const elf = this.images.fileOf(image);
    this.sampler.noteMapping?.(mapping, elf);
    if (elf) this.runtimes.noteMapping(mapping, elf, image, time);
    if (image !== undefined) this.images.reach?.noteMapping(image, Number(start), Number(end));
    for (const trimmer of this.trimmers) trimmer.noteMapping(mapping, elf);
    const isBinary = image !== undefined || problem !== undefined;
    if (suggestsPerfMap(path, isBinary)) this.jit.watchMap(pid, time);
    // The vsyscall page lies above all that a process can be read at.
    if (end <= Number.MAX_SAFE_INTEGER) {
      // A copy may share its first and last page with generated code, which is kept by the page.
      const from = CODE_PAGE_BYTES * Math.ceil(Number(start) / CODE_PAGE_BYTES);
      const to = CODE_PAGE_BYTES * Math.floor(Number(end) / CODE_PAGE_BYTES);
      if (from < to) this.code.noteMapping(pid, from, to, !isBinary);
    }
    this.writer.addEvent({
      type: 'mapping',
      time,
      pid,
      start: hex(start),
      end: hex(end),
      path,
      offset: hex(mapping.offset),
      image,
      segment,
      problem,
      isCopy,
    });
  }

  claim(pid: number, start: number, end: number): void {
    this.moved.ruleOut(pid, start, end);
    this.code.claim(pid, start, end);
  }

  /** Call it after each batch of records. */
  endBatch(): void {
    this.moved.endBatch();
    this.images.endBatch();
    this.runtimes.close();
  }

  private addSample(record: PerfRecord): void {
    // What was lost may have been a fork or a mapping, and not only samples.
    const since = this.known.get(record.pid) ?? -Infinity;
    const isStale = since < this.lastLoss && record.time - since > RESYNC_INTERVAL_NS;
    if (isStale) finish(this.addSnapshot(record.pid, record.time));

    const sample = isMade(record) ? this.madeSample : this.sample;
    if (isMade(record)) readMade(record, sample);
    else this.sampler.readSample(record, sample);
    for (const trimmer of this.trimmers) trimmer.trim(sample);
    this.runtimes.examine(sample);
    this.moved.examine(sample);
    this.code.examine(sample);
    this.images.reach?.examine(sample);
    for (let depth = 0; depth < sample.kernelDepth; depth++) {
      const low = sample.chain[2 * depth] - (depth > 0 ? 1 : 0);
      const symbol = this.kernelSymbols?.takeNew(low, sample.chain[2 * depth + 1]);
      if (symbol) this.writer.addEvent(symbol);
    }
    this.writer.addSample(sample);
  }
}
