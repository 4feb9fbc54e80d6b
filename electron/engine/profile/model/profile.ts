import type { Capture } from '../../process/capture.ts';
import { hasReadings } from '../../process/file/sample-layout.ts';
import type { Location } from '../../process/modules/location.ts';
import { GAP_CODES } from '../../process/runtime/faults.ts';
import type { Sample, SampleStream } from '../../process/samples/sample.ts';
import { describeStop } from '../../replay/describe-stop.ts';
import type { GapTally } from '../../replay/languages/gap-tally.ts';
import type { PlainRun, SampleColumns } from '../../replay/plain-stacks.ts';
import type { Replay } from '../../replay/replay.ts';
import { SampleWalk } from '../../replay/sample-walk.ts';
import { SiteLocations } from '../../replay/site-location.ts';
import { Column } from '../../support/columns.ts';
import type { Work } from '../../support/work.ts';
import type { Sites } from '../../unwind/sites.ts';
import { isComplete, STOP_CODES } from '../../unwind/stop-reasons.ts';
import { UNWINDER, type UnwinderName } from '../../unwind/unwinders.ts';
import { Batches } from './batches.ts';
import { EbpfTally } from './ebpf-health.ts';
import { isProven } from './proof.ts';
import { sampleTypesOf, type CaptureTypes } from './sample-types.ts';
import { SiteStacks } from './site-stacks.ts';
import {
  INCOMPLETE,
  NO_PARENT,
  type Label,
  type ProfileFacts,
  type Program,
  type SampleType,
  type StackProfile,
} from './stack-profile.ts';
import { StopTally, type StopGroup } from './stop-tally.ts';
import { verdictOf, type StackVerdict } from './stack-verdict.ts';

export const SampleMark = { inKernel: 1, guessed: 2, proven: 4, joined: 8 } as const;

export type { StopGroup };

/** A step ends after so many samples, or so many that were walked here and not in a batch. */
const SAMPLES_PER_STEP = 2048;
const WALKS_PER_STEP = 256;

let ones = new Float64Array(0);

/** Every filter asks for them again, and fresh memory would cost more than their sum. */
function onesFor(count: number): Float64Array {
  if (count > ones.length) ones = new Float64Array(count).fill(1);
  return ones.subarray(0, count);
}

/** A capture's samples as one unwinder sees them, in columns. */
export class Profile implements StackProfile {
  readonly capture: Capture;
  readonly sites: Sites;
  readonly unwinder: UnwinderName;
  private readonly siteStacks = new SiteStacks();
  readonly stacks = this.siteStacks.tree;
  readonly otherBases = this.siteStacks.otherBases;
  readonly stack = new Column(Int32Array);
  readonly time = new Column(Float64Array);
  readonly event = new Column(Int32Array);
  readonly period = new Column(Float64Array);
  readonly labelSet = new Column(Int32Array);
  readonly pid = new Column(Int32Array);
  readonly tid = new Column(Int32Array);
  /** Indexes into STOP_CODES. */
  readonly stop = new Column(Uint8Array);
  readonly marks = new Column(Uint8Array);
  /** Indexes into GAP_CODES, plus one. */
  private readonly gap = new Column(Uint8Array);
  readonly gaps: GapTally;
  private readonly stops = new StopTally();
  readonly stopGroups = this.stops.groups;
  readonly defaultType: number;
  /** Null unless the eBPF sampler took the samples, and they are walked by the tables, as it does. */
  readonly ebpf: EbpfTally | null;
  guessedSamples = 0;
  joinedSamples = 0;
  private readonly types: CaptureTypes;
  private readonly locations: SiteLocations;
  private readonly walk: SampleWalk;
  private readonly stream: SampleStream;
  private readonly batches: Batches;

  /** Without `readsBinaries`, frames in binaries stay addresses, to be named later. */
  constructor(replay: Replay, unwinder: UnwinderName, readsBinaries = true) {
    const { capture, sites } = replay;
    this.locations = new SiteLocations(sites, readsBinaries);
    this.capture = capture;
    this.types = sampleTypesOf(capture);
    this.defaultType = this.types.defaultType;
    this.sites = sites;
    this.gaps = replay.gaps;
    this.unwinder = unwinder;
    this.walk = new SampleWalk(replay, unwinder);
    this.stream = capture.samples();
    this.batches = new Batches(replay, UNWINDER[unwinder], this.stream, this.stacks);
    const usesTables = UNWINDER[unwinder].follows === 'tables';
    this.ebpf = hasReadings(capture.start) && usesTables ? new EbpfTally() : null;
  }

  get sampleCount(): number {
    return this.stack.length;
  }

  get sampleTypes(): SampleType[] {
    return this.types.all;
  }

  get facts(): ProfileFacts {
    const { start, end, sampled } = this.capture;
    const startedAt = Date.parse(start.startedAt);
    const isWall = this.sampleTypes[1].name === 'wall';
    const isSwitch = sampled.at(this.event.values[0])?.placing === 'after';
    const firstPeriod = isSwitch ? 1 : this.period.view().at(0);
    return {
      periodType: this.sampleTypes[1],
      period: isWall && start.frequency > 0 ? Math.round(1e9 / start.frequency) : firstPeriod,
      timeNanos: Number.isNaN(startedAt) ? undefined : BigInt(startedAt) * 1_000_000n,
      durationNanos: end?.time,
    };
  }

  get moduleRanks(): Map<string, number> {
    return this.sites.moduleRanks;
  }

  location(id: number): Location {
    return this.locations.at(id);
  }

  value(sample: number, type: number): number {
    const share = this.types.shares[type][this.event.values[sample]];
    return share === 'period' ? this.period.values[sample] : share === 'one' ? 1 : 0;
  }

  valuesAtOnce(type: number, start: number, end: number): Float64Array | undefined {
    const shares = this.types.shares[type];
    if (shares.every((share) => share === 'one')) return onesFor(end - start);
    const arePeriods = shares.every((share) => share === 'period');
    return arePeriods ? this.period.values.subarray(start, end) : undefined;
  }

  /** For a sample with a state: the nanoseconds between which its period lies. */
  intervalOf(sample: number): [from: number, to: number] {
    const [time, period] = [this.time.values[sample], this.period.values[sample]];
    const { placing } = this.capture.sampled[this.event.values[sample]];
    if (placing === 'after') return [time, time + period];
    return [placing === 'unknown' ? Math.min(0, time - period) : time - period, time];
  }

  verdict(sample: number): StackVerdict {
    const holds = (this.marks.values[sample] & SampleMark.proven) !== 0;
    return verdictOf(holds || isComplete(STOP_CODES[this.stop.values[sample]]), holds);
  }

  /** The last four keep our doubts about a stack with it, in any tool that it is exported to. */
  labels(sample: number): Label[] {
    const tid = this.tid.values[sample];
    const stop = STOP_CODES[this.stop.values[sample]];
    const labels: Label[] = [
      { key: 'thread', value: this.capture.processes.threadName(tid, this.time.values[sample]) },
      { key: 'pid', value: String(this.pid.values[sample]) },
      { key: 'tid', value: String(tid) },
    ];
    const { sampled } = this.capture;
    const { name, state, isGap } = sampled[this.event.values[sample]];
    if (state) labels.push({ key: 'state', value: state });
    const { idleThreads } = this.capture;
    if (idleThreads)
      labels.push({ key: 'activity', value: idleThreads.has(tid) ? 'idle' : 'active' });
    if (this.types.hasManyEvents && !isGap) labels.push({ key: 'event', value: name });
    if (!isComplete(stop)) labels.push({ key: 'stop', value: stop });
    if (this.marks.values[sample] & SampleMark.guessed)
      labels.push({ key: 'guessed', value: 'true' });
    if (this.marks.values[sample] & SampleMark.joined)
      labels.push({ key: 'joined', value: 'true' });
    const gap = this.gap.values[sample];
    if (gap > 0) labels.push({ key: 'gap', value: GAP_CODES[gap - 1] });
    // The program's own labels are the ones that its users look for, so they win a clash of keys.
    const own = this.capture.labelSets.get(this.labelSet.values[sample]);
    if (own === undefined) return labels;
    const ours = labels.filter((label) => !own.some(([key]) => key === label.key));
    return [...own.map(([key, value]) => ({ key, value })), ...ours];
  }

  programOf(sample: number): Program | undefined {
    const { processes } = this.capture;
    return processes.spaceAt(this.pid.values[sample], this.time.values[sample])?.program;
  }

  haveSameLabels(a: number, b: number): boolean {
    const { pid, tid, event, stop, gap, labelSet, marks, time } = this;
    const { processes } = this.capture;
    const thread = tid.values[a];
    return (
      thread === tid.values[b] &&
      pid.values[a] === pid.values[b] &&
      event.values[a] === event.values[b] &&
      stop.values[a] === stop.values[b] &&
      gap.values[a] === gap.values[b] &&
      labelSet.values[a] === labelSet.values[b] &&
      ((marks.values[a] ^ marks.values[b]) & (SampleMark.guessed | SampleMark.joined)) === 0 &&
      processes.threadName(thread, time.values[a]) === processes.threadName(thread, time.values[b])
    );
  }

  /** Why one sample's stack ended, as the example of a group. */
  stopOf(sample: number): Omit<StopGroup, 'samples' | 'userSamples' | 'proven'> {
    const { walk } = this;
    walk.runOn(this.capture.sampleAt(sample));
    return { ...describeStop(walk), example: sample, depth: walk.depth };
  }

  /** Unwinds the samples that the capture has and the profile does not yet. */
  *catchUp(limit = this.capture.sampleCount): Work<void> {
    while (this.sampleCount < limit) {
      this.addUpTo(Math.min(limit, this.sampleCount + SAMPLES_PER_STEP));
      yield this.sampleCount / limit;
    }
  }

  private addUpTo(end: number): void {
    const { stack, time, event, period, labelSet, pid, tid, stop, marks, gap } = this;
    const columns = [stack, time, event, period, labelSet, pid, tid, stop, marks, gap];
    for (const column of columns) column.reserve(this.capture.sampleCount - column.length);
    const lent: SampleColumns = {
      ...{ incomplete: INCOMPLETE, noParent: NO_PARENT },
      ...{ stack: stack.values, event: event.values, labelSet: labelSet.values },
      ...{ pid: pid.values, tid: tid.values, time: time.values, period: period.values },
    };
    let done = this.sampleCount;
    try {
      for (let walks = 0; done < end && walks < WALKS_PER_STEP;) {
        const run = this.batches.runAt(done, end, lent);
        if (run) this.addRun(run);
        else this.fill(done, this.stream.at(done));
        walks += run ? 0 : 1;
        done = run?.to ?? done + 1;
      }
    } finally {
      for (const column of columns) column.length = done;
    }
  }

  /** A sample that is joined, or must be described, is walked after all. */
  private addRun(run: PlainRun): void {
    const { stops, batches } = this;
    const { replay } = this.walk;
    const { needed, stop } = run;
    const joins = needed > 0 && batches.looksAhead ? replay.joins : undefined;
    let { from } = run;
    for (let row = from; row < (joins ? run.to : run.from + 1); row++) {
      const join = joins?.of(row) ?? null;
      if ((join === null || join.kind === 'declined') && !stops.wouldShow(stop, needed, join))
        continue;
      if (from < row) this.addPlain(run, from, row);
      this.fill(row, batches.looksAhead ? this.stream.at(row) : this.capture.sampleAt(row));
      from = row + 1;
    }
    if (from < run.to) this.addPlain(run, from, run.to);
  }

  /** The batch has filled the other columns. */
  private addPlain(run: PlainRun, from: number, to: number): void {
    const { stops, capture } = this;
    const { process, stop, inKernel, hasHost, isProven: holds } = run;
    const { space, advisers, unread } = process;
    const lack = hasHost ? unread?.lackIn({ event: this.event.values[from] }, capture) : undefined;
    if (unread && lack) this.gaps.add(from, unread.language, unread.layout, lack, to - from);
    for (const adviser of advisers) adviser.observePlain?.(space, to - from);
    stops.count(stop, to - from, holds, inKernel);
    const marks = (inKernel ? SampleMark.inKernel : 0) | (holds ? SampleMark.proven : 0);
    this.marks.values.fill(marks, from, to);
    this.stop.values.fill(STOP_CODES.indexOf(stop), from, to);
    this.gap.values.fill(lack ? GAP_CODES.indexOf(lack.code) + 1 : 0, from, to);
  }

  private fill(row: number, sample: Sample): void {
    const { walk } = this;
    walk.runOn(sample);
    this.stack.values[row] = this.siteStacks.add(walk, sample);
    this.time.values[row] = sample.time;
    this.event.values[row] = sample.event;
    this.period.values[row] = sample.period;
    this.labelSet.values[row] = sample.labelSet;
    if (walk.event.stack === 'readings' && !walk.event.isBorrowed) this.ebpf?.add(sample, walk);
    this.pid.values[row] = sample.pid;
    this.tid.values[row] = sample.tid;
    this.stop.values[row] = STOP_CODES.indexOf(walk.stop);
    const { gap } = walk.woven;
    this.gap.values[row] = gap ? GAP_CODES.indexOf(gap.code) + 1 : 0;
    const holds = isProven(walk);
    const isJoined = walk.firstJoined < walk.depth;
    this.marks.values[row] =
      (sample.inKernel ? SampleMark.inKernel : 0) |
      (walk.hasGuess ? SampleMark.guessed : 0) |
      (holds ? SampleMark.proven : 0) |
      (isJoined ? SampleMark.joined : 0);
    if (isJoined) this.joinedSamples++;
    if (walk.hasGuess) this.guessedSamples++;
    if (!walk.event.isGap) this.stops.add(walk, holds);
  }
}
