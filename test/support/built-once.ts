/** Many tests build the same subject in the same way, so a run builds it for the first of them. */
import { createHash } from 'node:crypto';
import { cpSync, existsSync, linkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt } from '../../electron/engine/support/errors.ts';
import { scratchPath } from './machine.ts';

/**
 * Makes the file `output`, by `build` or as a copy, which the caller is free to change.
 * `recipe` must hold all that the result depends on, but for the checkout and the machine.
 */
export function buildOnce(output, recipe, build) {
  const folder = process.env.UNSPOOL_TEST_SCRATCH;
  if (!folder) return void build();
  const hash = createHash('sha256').update(JSON.stringify([basename(output), recipe]));
  const kept = join(folder, `built-${hash.digest('hex')}`);
  if (existsSync(kept)) return cpSync(kept, output);
  build();
  // The other worker must never see half a file, and may have kept its own meanwhile.
  const copy = scratchPath('copy');
  cpSync(output, copy);
  attempt(() => linkSync(copy, kept));
}
