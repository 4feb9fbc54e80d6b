/** A stop that comes before sampling has begun. */
import { UserError } from '../support/errors.ts';

export function stoppedEarly(stop: AbortSignal): UserError {
  return new UserError(`${String(stop.reason)} It was still attaching, so nothing was recorded.`);
}

/** Fails as soon as there is a stop, without waiting for the preparation. */
export function unlessStopped(preparation: Promise<void>, stop: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(stoppedEarly(stop));
    if (stop.aborted) fail();
    stop.addEventListener('abort', fail);
    preparation.finally(() => stop.removeEventListener('abort', fail)).then(resolve, reject);
  });
}
