import type { Capture } from '../capture/capture.ts';
import type { SampleStream } from '../capture/file/sample-stream.ts';
import type { Sample } from '../capture/sample.ts';
import { Column } from '../support/columns.ts';
import type { Work } from '../support/work.ts';
import { createWalk } from '../unwind/create-walk.ts';
import { describeStop, type StopDescription } from '../unwind/describe-stop.ts';
import type { Sites } from '../unwind/sites.ts';
import { isComplete, STOP_CODES, type StopCode } from '../unwind/stop-reasons.ts';
import type { UnwinderName } from '../unwind/unwinders.ts';
import type { Walk } from '../unwind/walk.ts';
import { PrefixTree } from './prefix-tree.ts';

/** Stands in for a site at the base of a stack that reached no root. */
export const INCOMPLETE = -1;
export const INCOMPLETE_NAME = '[incomplete]';
export const NO_PARENT = -1;

export const SampleMark = { inKernel: 1, guessed: 2 } as const;

/** The samples that ended for one reason. */
export interface StopGroup extends StopDescription {
  samples: number;
  userSamples: number;
  /** The sample that `message` describes: the first, or the one that needed most stack. */
  example: number;
}

const SAMPLES_PER_STEP = 256;

/** A capture's samples as one unwinder sees them, in columns. */
export class Profile {
  readonly capture: Capture;
  readonly sites: Sites;
  readonly unwinder: UnwinderName;
  /** Labelled with site ids, kernel frames included. */
  readonly stacks = new PrefixTree();
  readonly stack = new Column(Int32Array);
  readonly time = new Column(Float64Array);
  readonly tid = new Column(Int32Array);
  /** Indexes into STOP_CODES. */
  readonly stop = new Column(Uint8Array);
  readonly marks = new Column(Uint8Array);
  readonly stopGroups = new Map<StopCode, StopGroup>();
  guessedSamples = 0;
  private readonly walk: Walk;
  private readonly stream: SampleStream;

  constructor(capture: Capture, sites: Sites, unwinder: UnwinderName) {
    this.capture = capture;
    this.sites = sites;
    this.unwinder = unwinder;
    this.walk = createWalk(unwinder, capture, sites);
    this.stream = capture.samples();
  }

  get sampleCount(): number {
    return this.stack.length;
  }

  /** Unwinds the samples that the capture has and the profile does not yet. */
  *catchUp(limit = this.capture.sampleCount): Work<void> {
    while (this.sampleCount < limit) {
      this.add(this.stream.at(this.sampleCount));
      if (this.sampleCount % SAMPLES_PER_STEP === 0) yield this.sampleCount / limit;
    }
  }

  private add(sample: Sample): void {
    const { walk, stacks } = this;
    walk.run(sample);
    let stack = isComplete(walk.stop) ? NO_PARENT : stacks.child(NO_PARENT, INCOMPLETE);
    for (let depth = walk.depth - 1; depth >= 0; depth--) {
      stack = stacks.child(stack, walk.frames[depth].id);
    }
    for (let depth = sample.kernelDepth - 1; depth >= 0; depth--) {
      stack = stacks.child(stack, walk.kernelSite(sample, depth).id);
    }
    this.stack.push(stack);
    this.time.push(sample.time);
    this.tid.push(sample.tid);
    this.stop.push(STOP_CODES.indexOf(walk.stop));
    this.marks.push(
      (sample.inKernel ? SampleMark.inKernel : 0) | (walk.hasGuess ? SampleMark.guessed : 0),
    );
    if (walk.hasGuess) this.guessedSamples++;
    this.countStop(sample);
  }

  private countStop(sample: Sample): void {
    const { walk } = this;
    let group = this.stopGroups.get(walk.stop);
    if (group === undefined || walk.machine.needed > (group.needed ?? Infinity)) {
      group = {
        samples: 0,
        userSamples: 0,
        ...group,
        ...describeStop(walk),
        example: sample.index,
      };
      this.stopGroups.set(walk.stop, group);
    }
    group.samples++;
    if (!sample.inKernel) group.userSamples++;
  }
}
