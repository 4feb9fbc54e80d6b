/** Turns what a recording says of time off a CPU into samples with a state and a length. */
import type { SampledEvent } from '../../process/samples/events.ts';
import { Sample, type SampleStream } from '../../process/samples/sample.ts';
import { Column } from '../../support/columns.ts';
import { DEFERRED_CHAIN_LIMIT, isOffCpu, OFF_CPU_CHAIN_LIMIT } from './attributes.ts';
import type { SampleParser } from './sample-parser.ts';
import type { SampleStore } from './sample-store.ts';
import type { Scan } from './scan.ts';
import { NO_SAMPLE, type Wait } from './switch-log.ts';

const NO_STACK = { unit: 'nanoseconds', hasChain: false, stack: 'none', stackBytes: 0 } as const;
/** The kernel's timer fires no more often than this, whatever period its samples state. */
const SHORTEST_CLOCK_NS = 10_000;

function describe({ event, hasStack, registers }: SampleParser): SampledEvent {
  return {
    name: event.name,
    unit: event.countsNanoseconds || isOffCpu(event) ? 'nanoseconds' : 'count',
    hasChain: event.hasUserChain || isOffCpu(event),
    stack: hasStack ? 'copy' : 'none',
    stackBytes: event.stackBytes,
    registers,
    isPrecise: event.isPrecise,
    ...(event.defersChain && { chainLimit: DEFERRED_CHAIN_LIMIT }),
  };
}

const isClock = ({ event }: SampleParser): boolean =>
  event.countsNanoseconds && (event.frequency > 0 || event.period >= SHORTEST_CLOCK_NS);

/** The waits at which no sample was taken. */
class Gaps {
  readonly pids = new Column(Int32Array);
  readonly tids = new Column(Int32Array);
  readonly ends = new Column(Float64Array);
  readonly lengths = new Column(Float64Array);
  readonly arePreempted = new Column(Uint8Array);

  add({ pid, tid, from, isPreempted }: Wait, to: number): void {
    this.pids.push(pid);
    this.tids.push(tid);
    this.ends.push(to);
    this.lengths.push(to - from);
    this.arePreempted.push(isPreempted ? 1 : 0);
  }
}

export class Waits {
  /** The recording's own events come first, in their order. */
  readonly events: SampledEvent[];
  /** Where the lengths come from. Null if the recording holds none. */
  readonly source: 'off-cpu' | 'switches' | null = null;
  /** Those that are left out, as the recording lacks their end. */
  endless = 0;
  private readonly scan: Scan;
  private readonly store: SampleStore;
  private readonly gaps = new Gaps();
  /** The event whose samples are waits, and the second form that some of those take. */
  private readonly waiting: number;
  private readonly otherForm: number;
  private readonly firstGap: number;
  /** By stored sample. That of a thread that was preempted is negative. */
  private lengths = new Float64Array(0);

  constructor(scan: Scan, store: SampleStore) {
    [this.scan, this.store] = [scan, store];
    const parsers = scan.parsers.filter(Boolean);
    const events = (this.events = parsers.map(describe));
    const offCpu = parsers.findIndex(({ event }) => isOffCpu(event));
    const clock = parsers.findIndex(isClock);
    const partOf = offCpu >= 0 ? offCpu : parsers.findIndex((each) => each === scan.switchParser);
    this.waiting = partOf;
    this.otherForm = events.length;
    if (offCpu >= 0) {
      this.source = 'off-cpu';
      events[partOf] = { ...events[partOf], state: 'blocked', chainLimit: OFF_CPU_CHAIN_LIMIT };
      events.push({ ...events[partOf], partOf, placing: 'unknown' });
    } else if ((partOf >= 0 || clock >= 0) && this.pairSwitches()) {
      this.source = 'switches';
      if (partOf >= 0) {
        events[partOf] = { ...events[partOf], state: 'blocked', placing: 'after' };
        events.push({ ...events[partOf], partOf, state: 'runnable' });
      }
    }
    if (this.source !== null && clock >= 0) events[clock].state = 'running';
    this.firstGap = events.length;
    for (const state of this.gapCount > 0 ? (['blocked', 'runnable'] as const) : [])
      events.push({ ...NO_STACK, name: state, state, isGap: true });
  }

  /** False if the recording does not hold the length of its waits. */
  private pairSwitches(): boolean {
    const { switches, clock, switchParser } = this.scan;
    if (!switches.hasRecords && switchParser === undefined) return false;
    this.lengths = new Float64Array(this.store.count);
    const { ended, endless } = switches.pair(clock.earliest, clock.latest, (wait, to) => {
      if (wait.sample !== NO_SAMPLE)
        this.lengths[wait.sample] = (wait.isPreempted ? -1 : 1) * (to - wait.from);
      else if (to > wait.from && switches.hasRecords) this.gaps.add(wait, to);
    });
    this.endless = endless;
    // A tracepoint on some threads sees only the waits that end as another of those threads leaves.
    return switches.hasRecords || (ended > 0 && (endless === 0 || switches.hasIdleThread));
  }

  get gapCount(): number {
    return this.gaps.ends.length;
  }

  /** The gaps come last, so that the recording's own samples are numbered as perf lists them. */
  weigh(own: SampleStream): SampleStream {
    if (this.source === null) return own;
    const gap = new Sample();
    const { count } = this.store;
    return { at: (index) => (index < count ? this.amend(own.at(index)) : this.gapAt(index, gap)) };
  }

  private amend(sample: Sample): Sample {
    if (sample.event !== this.waiting) return sample;
    if (this.source === 'off-cpu') {
      // The BPF program of perf 6.16 and later writes the two ids the wrong way round.
      const { pids } = this.scan.timeline;
      if (!pids.has(sample.pid) && pids.has(sample.tid))
        [sample.pid, sample.tid] = [sample.tid, sample.pid];
      if (this.store.isUndated(sample.index)) sample.event = this.otherForm;
      return sample;
    }
    const length = this.lengths[this.store.storedAt(sample.index)];
    sample.period = Math.abs(length);
    if (length < 0) sample.event = this.otherForm;
    return sample;
  }

  private gapAt(index: number, sample: Sample): Sample {
    const [{ pids, tids, ends, lengths, arePreempted }, at] = [this.gaps, index - this.store.count];
    sample.index = index;
    sample.pid = pids.values[at];
    sample.tid = tids.values[at];
    sample.time = this.scan.clock.sinceStart(ends.values[at]);
    sample.period = lengths.values[at];
    sample.event = this.firstGap + arePreempted.values[at];
    return sample;
  }
}
