import { stepInSlices, type Work } from '../support/work.ts';

const SLICE_MS = 50;
/** After a stop, work in hand has this long to end. */
const GRACE_MS = 400;
/** And this many steps, so that a busy machine alone never cuts a recording short. */
const GRACE_STEPS = 2000;

/** Runs the recorder's long work in slices, so that a stop is heard however much there is. */
export class Pacer {
  private readonly stop: AbortSignal;
  private stoppedAt: number | undefined;
  private stepsSinceStop = 0;

  constructor(stop: AbortSignal) {
    this.stop = stop;
  }

  private get isOverdue(): boolean {
    return this.isLate && this.stepsSinceStop >= GRACE_STEPS;
  }

  private get isLate(): boolean {
    return this.stoppedAt !== undefined && performance.now() - this.stoppedAt > GRACE_MS;
  }

  /** For work that can be done without, whose steps may be too long to count on. */
  async runUnlessStopped(work: Work<void>): Promise<void> {
    await this.run(work, () => this.isLate);
  }

  /** False if it was left unfinished: because a stop is overdue, or as `mustLeave` said. It can be run on. */
  async run(work: Work<void>, mustLeave = (): boolean => false): Promise<boolean> {
    const next = (): IteratorResult<number, void> => {
      if (this.stop.aborted) {
        this.stoppedAt ??= performance.now();
        this.stepsSinceStop++;
      }
      return work.next();
    };
    const last = await stepInSlices({ next }, () => !this.isOverdue && !mustLeave(), SLICE_MS);
    return last.done === true;
  }
}
