import { setImmediate } from 'node:timers/promises';
import { UserError } from './errors.ts';

/** Long work, written as a generator that yields its progress (0 to 1) between small steps. */
export type Work<T> = Generator<number, T, void>;

export interface WorkOptions {
  signal?: AbortSignal;
  onProgress?: (fraction: number) => void;
}

const SLICE_MS = 20;

/** The first use of `performance` loads modules for some milliseconds. */
export const millisecondsNow = (): number => 1000 * process.uptime();

export class Cancelled extends UserError {
  constructor() {
    super('Cancelled.');
  }
}

export function finish<T>(work: Work<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Runs its `finally` blocks, so that it lets go of what it holds. */
function abandon(work: Work<unknown>): void {
  work.return(undefined);
}

/** Takes steps in slices, so that requests and signals are served in between. Returns the last step that it took. */
export async function stepInSlices<T>(
  work: Pick<Work<T>, 'next'>,
  goesOn: (progress: number) => boolean,
  sliceMs = SLICE_MS,
): Promise<IteratorResult<number, T>> {
  for (let deadline = millisecondsNow() + sliceMs; ;) {
    const step = work.next();
    if (step.done) return step;
    if (millisecondsNow() < deadline) continue;
    await setImmediate();
    if (!goesOn(step.value)) return step;
    deadline = millisecondsNow() + sliceMs;
  }
}

export async function finishInSlices<T>(work: Work<T>, options: WorkOptions = {}): Promise<T> {
  const last = await stepInSlices(work, (progress) => {
    options.onProgress?.(progress);
    return !options.signal?.aborted;
  });
  if (last.done) return last.value;
  abandon(work);
  throw new Cancelled();
}

/** Runs work as one part of something longer, between two points of its progress. */
export function* stage<T>(work: Work<T>, from: number, to: number): Work<T> {
  try {
    for (let reached = from; ;) {
      const step = work.next();
      if (step.done) return step.value;
      yield (reached = Math.max(reached, from + (to - from) * step.value));
    }
  } finally {
    abandon(work);
  }
}
