import {
  fields,
  readTask,
  RecordType,
  type PerfRecord,
} from '../../formats/perf-events/records.ts';
import { kernelSetting, onlineCpus, threadsOf } from '../../linux/proc.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import type { EventOf } from '../../process/samples/events.ts';
import { isMade } from '../sampling/made-sample.ts';
import type { Sampler } from '../sampling/sampler.ts';
import { EventClock } from './event-clock.ts';
import { ProcClock, TICK_NS, type Launched } from './proc-clock.ts';
import { SleepWatch } from './sleep-watch.ts';

const INTERVAL_NS = 500e6;
/** Measuring takes at most this share of the time, however many threads there are. */
const LARGEST_EFFORT = 0.005;
const GLANCE_EFFORT = 0.02;
/** /proc rounds each of its figures down to a tick. */
const ROUNDING_NS = 3 * TICK_NS;

type Totals = EventOf<'cpu-time'>;
type Measure = Pick<Totals, 'time' | 'used' | 'followed' | 'system' | 'asleep'>;

/** Writes to the capture how much CPU time has been used so far, beside how much was sampled. */
export class TimeKeeper {
  private readonly sampler: Sampler;
  private readonly writer: CaptureWriter;
  private readonly period: number;
  private readonly events: EventClock;
  private readonly machine = {
    cpus: onlineCpus().length,
    highestRate: kernelSetting('perf_event_max_sample_rate'),
  };
  private proc: ProcClock | undefined;
  private sleep: SleepWatch | undefined;
  /** The living threads, each with its process. */
  private threads = new Map<number, number>();
  private tasks = 0;
  /** The CPU time that the samples so far stand for. */
  private sampled = 0;
  private isOneProcess = true;
  private wasThrottled = false;
  private nextMeasure = INTERVAL_NS;
  /** The time of brief children goes with an attached process as it ends, so /proc is read more often. */
  private nextGlance = Infinity;
  private glanced = 0;
  private last: Measure = { time: 0, used: 0, followed: 0, system: 0, asleep: 0 };
  /** The last measure waits for the samples that were taken before it. */
  private isPending = false;

  constructor(sampler: Sampler, writer: CaptureWriter, frequency: number) {
    this.sampler = sampler;
    this.writer = writer;
    this.period = Math.round(1e9 / frequency);
    this.events = new EventClock(sampler);
  }

  /** Call it once the sampler is attached. A wall-clock profile has no need to watch for sleep. */
  begin(target: number, launched: Launched | undefined, watchesSleep: boolean): void {
    this.proc = new ProcClock(target, launched);
    if (launched === undefined && this.sampler.missesBriefTasks) this.nextGlance = 0;
    if (watchesSleep) this.sleep = new SleepWatch(() => this.sampler.now());
    this.threads = new Map(this.sampler.attached);
    this.tasks = this.threads.size;
    this.isOneProcess = this.proc.firstCount === 1;
  }

  examine(record: PerfRecord): void {
    if (this.isPending && record.time > this.last.time) this.write();
    if (isMade(record) && record.isCpuTime) this.sampled += record.period;
    switch (record.type) {
      case RecordType.sample:
      case RecordType.ebpfSample:
        this.sampled += this.period;
        return;
      case RecordType.fork: {
        const { pid, tid, parentPid } = readTask(fields(record));
        this.tasks++;
        this.isOneProcess &&= pid === parentPid;
        this.threads.set(tid, pid);
        this.events.noteBirth(tid, record.time);
        return this.sleep?.noteBirth(record.time);
      }
      case RecordType.exit:
        return void this.threads.delete(readTask(fields(record)).tid);
      case RecordType.throttle:
        this.wasThrottled = true;
    }
  }

  /** Call it after each batch of records. */
  catchUp(): void {
    this.sleep?.look(this.threads.keys(), this.sampled);
    const time = this.sampler.now();
    if (time >= this.nextGlance) this.glance(time);
    if (time < this.nextMeasure) return;
    if (this.isPending) this.write();
    this.measure();
    this.isPending = true;
    this.nextMeasure = time + Math.max(INTERVAL_NS, (this.sampler.now() - time) / LARGEST_EFFORT);
  }

  private glance(time: number): void {
    const used = this.proc?.read(new Set(this.threads.values())).used ?? 0;
    this.glanced = Math.max(this.glanced, used);
    this.nextGlance = time + (this.sampler.now() - time) / GLANCE_EFFORT;
  }

  measure(): void {
    // The record of an exit may have been lost, and a thread that execs takes its leader's id.
    const living = new Set([...new Set(this.threads.values())].flatMap(threadsOf));
    for (const tid of this.threads.keys()) if (!living.has(tid)) this.threads.delete(tid);
    const proc = this.proc?.read(new Set(this.threads.values()));
    if (proc === undefined) return;
    const counted = this.events.read() ?? proc.used;
    // The events also count time that a hypervisor gave to others, so /proc is right if it is whole.
    const isWhole = this.isOneProcess && proc.hasTarget;
    const excess = proc.used - counted;
    const isProcBetter = excess > ROUNDING_NS || (isWhole && excess < -ROUNDING_NS);
    const used = Math.max(this.last.used, this.glanced, isProcBetter ? proc.used : counted);
    this.last = {
      time: this.sampler.now(),
      used,
      followed: Math.max(0, Math.min(used, counted)),
      system: Math.max(this.last.system, proc.system),
      asleep: Math.max(0, this.sleep?.asleep ?? 0),
    };
    this.isPending = false;
  }

  private write(): Totals {
    const { last, tasks, wasThrottled, machine, sampled } = this;
    const totals: Totals = { type: 'cpu-time', ...last, sampled, tasks, wasThrottled, ...machine };
    this.writer.addEvent(totals);
    this.isPending = false;
    return totals;
  }

  /** Call it after a last `measure`, and the last records. */
  finish(): Totals {
    return this.write();
  }

  close(): void {
    this.events.close();
  }
}
