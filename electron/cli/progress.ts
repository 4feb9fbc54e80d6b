import { finishInSlices, type Work } from '../engine/support/work.ts';
import { StatusLine } from './status-line.ts';

/** Runs long work, showing how far it has come. Ctrl-C ends it like any command. */
export async function withProgress<T>(label: string, work: Work<T>): Promise<T> {
  const status = new StatusLine();
  const onProgress = (fraction: number): void =>
    status.show(`${label}: ${Math.floor(100 * fraction)}%`);
  try {
    return await finishInSlices(work, { onProgress });
  } finally {
    status.clear();
  }
}
