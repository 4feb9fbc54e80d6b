import { expect, test } from 'vitest';
import { Cancelled, finishInSlices, stage } from '../../../electron/engine/support/work.ts';

test('cancelled work lets go of what it holds, within a stage too', async () => {
  let isReleased = false;
  function* endless() {
    try {
      for (;;) yield 0;
    } finally {
      isReleased = true;
    }
  }
  const work = finishInSlices(stage(endless(), 0, 1), { signal: AbortSignal.abort() });
  await expect(work).rejects.toThrow(Cancelled);
  expect(isReleased).toBe(true);
});
