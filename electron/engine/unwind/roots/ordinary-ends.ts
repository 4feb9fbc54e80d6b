import { NOT_KEPT } from '../../support/kept-records.ts';
import { completedRow } from '../plain-rule.ts';
import type { Runtime } from '../runtime.ts';
import type { Site } from '../sites.ts';
import { isOrdinary } from './stack-end.ts';

/** Whether a stack that runs out of its copy at or just beyond this site can be nothing but cut. */
export function isOrdinaryEnd(site: Site, runtimes: readonly Runtime[]): boolean {
  const { binary } = site.module;
  if (!binary || !site.isReturn) return false;
  // The test itself starts with this.
  if (!binary.hasSoughtDebugFile) binary.symbols.find(site.address);
  if ((binary.recordsSoFar('ends')?.find(site.key) ?? NOT_KEPT) !== NOT_KEPT) return true;
  const holds = isOrdinary(site) && completedRow(site, runtimes) === undefined;
  if (holds) binary.recordsSoFar('ends')?.add(site.key, []);
  return holds;
}
