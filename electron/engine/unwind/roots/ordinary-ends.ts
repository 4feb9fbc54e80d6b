import { completedRow } from '../plain-rule.ts';
import type { Runtime } from '../runtime.ts';
import { SiteAnswers } from '../site-answers.ts';
import type { Site } from '../sites.ts';
import { isOrdinary } from './stack-end.ts';

const YES = new Int32Array(0);

/** Tells the sites at or just beyond which a stack that runs out of its copy can be nothing but cut. */
export class OrdinaryEnds {
  private readonly runtimes: readonly Runtime[];
  /** By a module's id. */
  private readonly kept = new Map<number, SiteAnswers | undefined>();

  constructor(runtimes: readonly Runtime[]) {
    this.runtimes = runtimes;
  }

  has(site: Site): boolean {
    const { id, binary } = site.module;
    if (!binary || !site.isReturn) return false;
    if (!this.kept.has(id)) {
      const cache = binary.cached('ends', binary.debugFile);
      this.kept.set(id, cache && new SiteAnswers(cache));
    }
    const kept = this.kept.get(id);
    if (kept?.get(site)) return true;
    const holds = isOrdinary(site) && completedRow(site, this.runtimes) === undefined;
    if (holds) kept?.add(site, YES);
    return holds;
  }
}
