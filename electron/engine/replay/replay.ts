import type { Capture } from '../process/capture.ts';
import type { Module } from '../process/modules/module.ts';
import type { Sample } from '../process/samples/sample.ts';
import { RUNTIMES } from '../runtimes/runtimes.ts';
import type { FrameList } from '../unwind/frame-list.ts';
import type { Place } from '../unwind/language.ts';
import type { Adviser } from '../unwind/runtime.ts';
import { Sites, type Site } from '../unwind/sites.ts';
import { CaptureCode } from './capture-code.ts';
import type { Joins } from './joins.ts';
import { GapTally } from './languages/gap-tally.ts';
import { hasOnlyCopies, NeighbourJoins } from './neighbour-joins.ts';
import { SampleThread } from './sample-thread.ts';
import { SurveyedJoins } from './surveyed-joins.ts';

/** What all the walks over one capture share, and all that they learn. The capture stays as it is. */
export class Replay {
  readonly capture: Capture;
  readonly sites = new Sites();
  readonly code: CaptureCode;
  readonly gaps = new GapTally();
  readonly placeSites = new WeakMap<Place, Map<Site | null, Site>>();
  /** Joins have `outlines`, for which batches may take the stacks that are cut. */
  readonly outlinesStacks: boolean;
  private madeJoins: Joins | undefined;
  private readonly threads: SampleThread[] = [];
  private readonly advisers = new Map(
    RUNTIMES.map((each) => [each, each.createAdviser?.((space) => this.code.keptIn(space))]),
  );

  /** Without `takesPlainSteps`, every step is the stepper's, as in a traced walk, and every join has its full survey. The results are the same. */
  constructor(capture: Capture, takesPlainSteps = true) {
    this.capture = capture;
    this.outlinesStacks = takesPlainSteps && hasOnlyCopies(capture);
    this.code = new CaptureCode(capture, this.sites, RUNTIMES, takesPlainSteps);
  }

  get sampleCount(): number {
    return this.capture.sampleCount;
  }

  get joins(): Joins {
    return (this.madeJoins ??= this.outlinesStacks
      ? new NeighbourJoins(this)
      : new SurveyedJoins(this));
  }

  /** Stacks were joined or left cut before all the samples that bear on that had been recorded. */
  get hasEarlyJoins(): boolean {
    return (this.madeJoins?.judgedEarlyAt ?? Infinity) < this.sampleCount;
  }

  /** Those that the walks so far have come to. */
  get neededModules(): Module[] {
    return [...new Set(this.sites.all.map(({ module }) => module))];
  }

  /** Valid until the next call. */
  threadOf(sample: Sample): SampleThread {
    const { capture, code } = this;
    const event = capture.sampled[sample.event];
    return (this.threads[sample.event] ??= new SampleThread(capture, event, code)).load(sample);
  }

  /** Those of the last thread's process. */
  get runningAdvisers(): Adviser[] {
    return this.code.running.flatMap((runtime) => this.advisers.get(runtime) ?? []);
  }

  /** Shows the last thread's stack to the runtimes of its process. */
  advise(stack: FrameList): void {
    const { running, cursor } = this.code;
    for (let index = 0; index < running.length; index++) {
      this.advisers.get(running[index])?.observe(cursor.space, stack);
    }
  }

  /** All that a reader of the profile should know. Modules speak once they have been used. */
  warnings(isRecording = false): string[] {
    return [
      ...this.capture.warnings(isRecording),
      ...this.gaps.warnings,
      ...[...this.advisers.values()].flatMap((adviser) => adviser?.warnings ?? []),
      ...this.capture.modules.all.flatMap((module) => module.warnings),
    ];
  }

  close(): void {
    this.capture.close();
  }
}
