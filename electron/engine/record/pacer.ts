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
    if (this.stoppedAt === undefined || this.stepsSinceStop < GRACE_STEPS) return false;
    return performance.now() - this.stoppedAt > GRACE_MS;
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
