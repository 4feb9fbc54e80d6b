/** What a batch asks about the last callers of a stack that stops short. */
import { NOT_KEPT } from '../../support/kept-records.ts';
import { completedRow } from '../plain-rule.ts';
import type { Runtime } from '../runtime.ts';
import type { Site } from '../sites.ts';
import { isNoRoot, isOrdinary } from './stack-end.ts';

/** The sites that pass are kept for later runs. */
function passes(kind: string, site: Site, test: (site: Site) => boolean): boolean {
  const { binary } = site.module;
  if (!binary || !site.isReturn) return false;
  // Each test starts with this.
  if (!binary.hasSoughtDebugFile) binary.symbols.find(site.address);
  if ((binary.recordsSoFar(kind)?.find(site.key) ?? NOT_KEPT) !== NOT_KEPT) return true;
  const holds = test(site);
  if (holds) binary.recordsSoFar(kind)?.add(site.key, []);
  return holds;
}

/** Whether a stack that runs out of its copy at or just beyond this site can be nothing but cut. */
export function isOrdinaryEnd(site: Site, runtimes: readonly Runtime[]): boolean {
  return passes('ends', site, () => isOrdinary(site) && completedRow(site, runtimes) === undefined);
}

/** Whether a chain of frame pointers that ends at or just beyond this site has passed no root there. */
export function isChainEnd(site: Site): boolean {
  return passes('chain-ends', site, isNoRoot);
}
