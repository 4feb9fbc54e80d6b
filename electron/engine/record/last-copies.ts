/** Finishes the copies of binaries once sampling has ended, unless the user will not wait for that. */
import { Cancelled, finishInSlices } from '../support/work.ts';
import type { ImageKeeper } from './image-keeper.ts';
import type { Pacer } from './pacer.ts';

/** Copying that ends sooner goes unmentioned, and a signal that is delivered twice skips nothing. */
const QUIET_MS = 200;
const MOST_NAMED = 5;

/** Is told how large the files still to be copied are. Its signal skips them. */
export type CopyingHook = (bytes: number) => AbortSignal;

/** Returns a note for the capture, if anything was skipped. */
export async function makeLastCopies(
  images: ImageKeeper,
  pacer: Pacer,
  onCopying?: CopyingHook,
): Promise<string | undefined> {
  const skip = new AbortController();
  const timer = setTimeout(() => {
    const bytes = images.uncopied.reduce((sum, { source }) => sum + source.size, 0);
    onCopying?.(bytes).addEventListener('abort', () => skip.abort());
  }, QUIET_MS);
  try {
    await finishInSlices(images.copyRest(), { signal: skip.signal });
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    return skippedNote(images.uncopied.map(({ name }) => name));
  } finally {
    clearTimeout(timer);
  }
  await pacer.runUnlessStopped(images.hashRest());
  return undefined;
}

function skippedNote(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  const files = names.slice(0, MOST_NAMED).join(', ') + more || 'some debug files';
  return `Copying was interrupted, so the capture has no copy of ${files}. It needs the originals unchanged.`;
}
