import type { Binary } from '../../binary/binary.ts';
import { KeptRecords, NOT_KEPT } from '../../support/kept-records.ts';
import { completedRow } from '../plain-rule.ts';
import type { Runtime } from '../runtime.ts';
import type { Site } from '../sites.ts';
import { isOrdinary } from './stack-end.ts';

/** Tells the sites at or just beyond which a stack that runs out of its copy can be nothing but cut. */
export class OrdinaryEnds {
  private readonly runtimes: readonly Runtime[];
  /** By a module's id, doubled, and one more once its debug file has been sought. */
  private readonly kept = new Map<number, KeptRecords | undefined>();

  constructor(runtimes: readonly Runtime[]) {
    this.runtimes = runtimes;
  }

  /** An answer may rest on names, and a kept one must neither miss a debug file nor start a search for one. */
  private recordsFor(id: number, binary: Binary): KeptRecords | undefined {
    const key = 2 * id + Number(binary.hasSoughtDebugFile);
    if (!this.kept.has(key)) {
      const entry = binary.hasSoughtDebugFile
        ? binary.cached('ends', binary.debugFile)
        : binary.cached('ends-alone');
      this.kept.set(key, KeptRecords.of(entry));
    }
    return this.kept.get(key);
  }

  has(site: Site): boolean {
    const { id, binary } = site.module;
    if (!binary || !site.isReturn) return false;
    // The test itself starts with this.
    if (!binary.hasSoughtDebugFile) binary.symbols.find(site.address);
    if ((this.recordsFor(id, binary)?.find(site.key) ?? NOT_KEPT) !== NOT_KEPT) return true;
    const holds = isOrdinary(site) && completedRow(site, this.runtimes) === undefined;
    if (holds) this.recordsFor(id, binary)?.add(site.key, []);
    return holds;
  }
}
