import type { Sample, SampleStream } from '../process/samples/sample.ts';
import { Basis } from '../unwind/frame-list.ts';
import { isComplete } from '../unwind/stop-reasons.ts';
import type { Trace } from '../unwind/trace.ts';
import { CopyWalk, joinsCuts } from './copy-walk.ts';
import { evidenceOf, START_UP } from './join-words.ts';
import { JoinedSample } from './joined-sample.ts';
import { WovenStack } from './languages/woven-stack.ts';
import type { Join } from './neighbourhood.ts';
import { beginsWith } from './sightings.ts';

type Accepted = Exclude<Join, { kind: 'declined' }>;

const NO_LANGUAGES = [] as const;

/** One unwinder's walk over a capture's samples. Where a stack is cut, it joins the rest if it may. */
export class SampleWalk extends CopyWalk {
  /** For the last sample, if its stack was cut. */
  join: Join | null = null;
  /** The last sample, with any words that were joined to it. */
  walked!: Sample;
  readonly woven: WovenStack = new WovenStack(this.replay, this);
  /** Off for a walk that is only compared with another. */
  protected readonly weaves: boolean = true;
  private scratch:
    { joined: JoinedSample; neighbour: JoinedSample; stream: SampleStream } | undefined;

  override runOn(sample: Sample, trace?: Trace): void {
    this.join = null;
    super.runOn((this.walked = sample), trace);
    if (this.replay.outlinesStacks && joinsCuts(this.replay.capture, this.unwinder, this.event))
      this.replay.joins.outlines?.noteWalk(sample.index, sample.tid, this);
    if (this.mayJoin(this.stop)) this.joinRest(sample, trace);
    const isWoven = this.weaves && this.unwinder.follows === 'tables';
    this.woven.weave(sample, isWoven ? this.replay.code.languages : NO_LANGUAGES);
    this.replay.advise(this);
  }

  private runAgain(sample: Sample, trace: Trace | undefined): void {
    trace?.frames.splice(0);
    super.runOn((this.walked = sample), trace);
  }

  private joinRest(sample: Sample, trace: Trace | undefined): void {
    const own = this.frames.slice(0, this.depth);
    const join = (this.join = this.replay.joins.of(sample.index));
    const joined = join.kind === 'declined' ? undefined : this.joinedSample(sample, join);
    if (joined && join.kind !== 'declined') {
      this.runAgain(joined, trace);
      if (isComplete(this.stop) && beginsWith(this, own))
        return this.markJoined(joined, join, trace);
      this.join = { kind: 'declined', reason: 'no-root' };
    }
    // Judging it has walked other samples, with the same finder of code.
    if (joined) this.runAgain(sample, trace);
    else this.replay.threadOf(sample);
    if (this.firstJoined < this.depth) this.addStartUp(sample.tid);
  }

  private joinedSample(sample: Sample, join: Accepted): JoinedSample | undefined {
    const { capture } = this.replay;
    this.scratch ??= {
      joined: new JoinedSample(),
      neighbour: new JoinedSample(),
      stream: capture.samples(),
    };
    const { joined, neighbour, stream } = this.scratch;
    if (join.kind === 'later-read') return joined.withLaterRead(sample);
    const other = stream.at(join.after);
    const whole = join.usesRead ? neighbour.withLaterRead(other) : other;
    return whole && joined.withNeighbour(sample, whole, capture.arch);
  }

  private markJoined(sample: JoinedSample, join: Accepted, trace: Trace | undefined): void {
    const { slots, basis, depth } = this;
    const copyEnd = this.machine.stackStart + sample.ownLength;
    let first = 1;
    while (first < depth - 1 && !(slots[first] + 8 > copyEnd)) first++;
    [this.firstJoined, this.hasGuess] = [first, true];
    for (let frame = first; frame < depth; frame++)
      if (basis[frame] === Basis.table) basis[frame] = Basis.joined;
    if (trace === undefined) return;
    const [atFirst, later] = evidenceOf(join, sample);
    trace.frames.slice(first - 1, depth - 1).forEach((frame, step) => {
      const { sentence } = step === 0 ? atFirst : later;
      const own = frame.evidence ? ` ${frame.evidence.sentence}` : '';
      frame.evidence = {
        warning: frame.evidence?.warning,
        method: 'joined',
        sentence: sentence + own,
      };
    });
  }

  /** The kernel's chain stops in a C library that keeps no frame pointers, just short of the root. */
  private addStartUp(tid: number): void {
    const [first, ...outer] = this.replay.joins.startUpOf(tid);
    if (outer.length === 0 || first.address !== this.addresses[this.depth - 1]) return;
    this.stepper.returnSlot = NaN;
    for (const { site, address } of outer) {
      this.machine.storeValue(this.machine.arch.pc, address);
      this.restOn(START_UP);
      this.addFrame(site, Basis.joined);
    }
    this.stop = this.rootProof(this.frames[this.depth - 1]) ?? this.stop;
  }
}
