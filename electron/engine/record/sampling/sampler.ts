import type { ElfFile } from '../../elf/elf-file.ts';
import {
  fields,
  readTask,
  RecordType,
  type PerfRecord,
} from '../../formats/perf-events/records.ts';
import type { ReportedMapping } from '../../linux/mapped-paths.ts';
import { clockOffset, descendantsOf, threadsOf } from '../../linux/proc.ts';
import type { ReadProgram } from '../../process/runtime/read-program.ts';
import type { EventOf } from '../../process/samples/events.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { OutOfDescriptors, UserError } from '../../support/errors.ts';
import type { Target } from './target.ts';

/** A process that never stops making threads must not keep us attaching for ever. */
const MOST_ATTACH_ROUNDS = 5;

/** What all backends share: attaching to a tree, and yielding records once each, in order of time. */
export abstract class Sampler {
  /** So far, of those whose loss no record announces. */
  lostSamples = 0;
  /** Its own clock knows only the tasks that it has seen. */
  readonly missesBriefTasks: boolean = false;
  /** When the recording began, on CLOCK_MONOTONIC. */
  readonly epoch: bigint;
  /** The same moment on the clock that stamps records, which knows no time namespace. */
  protected readonly kernelEpoch: bigint;
  /** No record from before this time is still to be taken. */
  takenUntil = 0;
  /** Each thread that was given events of its own, with its process. */
  readonly attached = new Map<number, number>();
  /** Told of each as that happens. */
  onAttach: ((tid: number, atExec: boolean) => void) | undefined;
  /** Told of each that a read program sends, before any sample needs it. */
  onObject: ((event: EventOf<'runtime-object'>, pid: number) => void) | undefined;
  /** For a backend that has records which must not wait. */
  protected endPause: (() => void) | undefined;
  private waiting: PerfRecord[] = [];
  /** For each thread, on each CPU, the event whose samples count and the one whose other records do. */
  private readonly chosenEvents = new Map<number, number[]>();

  /** Why it has stopped by itself, as a sentence. */
  ending: string | undefined;

  constructor(epoch = process.hrtime.bigint()) {
    this.epoch = epoch;
    this.kernelEpoch = epoch - clockOffset();
  }

  /** False if the thread has gone. */
  protected abstract attachThread(
    pid: number,
    tid: number,
    atExec: boolean,
  ): boolean | Promise<boolean>;
  /** Adds the records that have arrived, and returns the time up to which none can be missing. */
  protected abstract collect(into: PerfRecord[]): number;
  abstract readSample(record: PerfRecord, sample: Sample): void;
  /** Stops sampling, and returns the kernel's count of lost records. */
  abstract disable(): number | Promise<number>;
  abstract close(): void;

  /** For a backend that can read its own events: see `CpuCounter`. */
  cpuTimes?(): number[];

  /** These five are for a backend that must know the processes as they are. It hears of their mappings between the first two. */
  open?(): Promise<void>;
  prepare?(target: Target, isHeld: boolean, stop: AbortSignal): Promise<void>;
  noteMapping?(mapping: ReportedMapping, elf: ElfFile | undefined): void;
  noteRecord?(record: PerfRecord): void;
  applyNotes?(): void;

  /** For a backend that can read more than the stack at a sample's instant. */
  setReadProgram?(pid: number, program: ReadProgram): void;

  /** Nanoseconds since the recording began. */
  now(): number {
    return Number(process.hrtime.bigint() - this.epoch);
  }

  /** Waits for more records, for at most this long. */
  async pause(milliseconds: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>(
      (resolve) => (timer = setTimeout((this.endPause = resolve), milliseconds)),
    );
    clearTimeout(timer);
  }

  async attachAtExec(pid: number): Promise<void> {
    await this.attach(pid, pid, true);
  }

  protected async attach(pid: number, tid: number, atExec: boolean): Promise<boolean> {
    if (!(await this.attachThread(pid, tid, atExec))) return false;
    this.attached.set(tid, pid);
    this.onAttach?.(tid, atExec);
    return true;
  }

  /** Attaches to a process and its descendants, and returns those that are now sampled. */
  async attachTree(root: number, onRefusal: (message: string) => void): Promise<number[]> {
    const sampled = new Set<number>();
    const refused = new Set<number>();
    const tried = new Set<number>();
    // A thread that we have not reached yet may make another, which then inherits nothing.
    for (let round = 0, before = -1; round < MOST_ATTACH_ROUNDS && before < tried.size; round++) {
      before = tried.size;
      for (const pid of [root, ...descendantsOf(root)].filter((id) => !refused.has(id))) {
        try {
          for (const tid of threadsOf(pid).filter((id) => !tried.has(id))) {
            tried.add(tid);
            if (await this.attach(pid, tid, false)) sampled.add(pid);
          }
        } catch (error) {
          if (pid === root || !(error instanceof UserError) || error instanceof OutOfDescriptors)
            throw error;
          refused.add(pid);
          onRefusal(`A child process is left out. ${error.message}`);
        }
      }
    }
    return [...sampled];
  }

  /** The records so far. Unless this is the last call, the newest wait for the other CPUs'. */
  take(isLast: boolean, latest = Infinity): PerfRecord[] {
    const records = this.waiting;
    const complete = this.collect(records);
    const horizon = (this.takenUntil = isLast ? Infinity : Math.min(complete, latest));
    records.sort((a, b) => a.time - b.time);
    this.waiting = records.filter((record) => record.time > horizon);
    return records.filter((record) => record.time <= horizon && this.isFirstCopy(record));
  }

  /** A thread born while we attach both inherits an event and gets its own, so reports twice. */
  private isFirstCopy(record: PerfRecord): boolean {
    const { type, tid, cpu, eventId } = record;
    if (type === RecordType.lost) return true;
    if (type === RecordType.exit || type === RecordType.fork) {
      this.chosenEvents.delete(readTask(fields(record)).tid);
      if (type === RecordType.exit) return true;
    }
    let chosen = this.chosenEvents.get(tid);
    if (chosen === undefined) this.chosenEvents.set(tid, (chosen = []));
    // They are chosen apart, as an event may have been inherited before it had its BPF program.
    return (chosen[2 * cpu + Number(type === RecordType.ebpfSample)] ??= eventId) === eventId;
  }
}
