import type { Row } from '../tables/rows/unwind-table.ts';
import { rejoinTables, stepThroughGenerated } from './generated-steps.ts';
import { leaveMissingVdso } from './missing-vdso.ts';
import { completedRow } from './plain-rule.ts';
import type { RuntimeSteps } from './runtime.ts';
import type { Site } from './sites.ts';
import type { StopCode } from './stop-reasons.ts';
import { stepWithSpared, stepWithUnwritten } from './unwritten-registers.ts';
import { stepWithoutFramePointer } from './unseen-frame-pointer.ts';
import type { Walk } from './walk.ts';

/** Unwinds with the tables, and where allowed, with labelled guesses across their gaps. */
export class TableSteps {
  private readonly walk: Walk;
  private readonly runtimes: RuntimeSteps[];

  constructor(walk: Walk) {
    this.walk = walk;
    this.runtimes = walk.runtimes.map((runtime) => runtime.createSteps(walk));
  }

  reset(): void {
    for (let index = 0; index < this.runtimes.length; index++) this.runtimes[index].reset?.();
  }

  /** Adds at least the caller of the last frame, or says why not. */
  advance(from: Site): StopCode | null {
    const { walk, runtimes } = this;
    const { guesses } = walk.unwinder;
    const site = walk.trace ? from : (walk.thread.code.plainSteps?.take(walk, from) ?? from);
    const root = walk.rootProof(site);
    if (root) return root;
    for (let index = 0; guesses && index < runtimes.length; index++) {
      const outcome = runtimes[index].advance(site);
      if (outcome !== undefined) return outcome;
    }
    if (site.row) return this.followRow(site, site.row);
    if (!guesses || site.damage !== null) return site.lackOfRow;
    if (leaveMissingVdso(walk, site)) return null;
    return site.module.kind === 'anonymous'
      ? stepThroughGenerated(walk, site)
      : this.followInferred(site);
  }

  private followRow(site: Site, row: Row): StopCode | null {
    const { walk } = this;
    const { machine } = walk;
    if (row.rule.role === 'stack-switch') {
      walk.trace?.useRow(row);
      return 'stack-switch';
    }
    const { sp } = machine.arch;
    if (row.rule.cfaRegister === sp && !machine.isKnown(sp) && walk.unwinder.guesses) {
      const rejoined = rejoinTables(walk, site);
      if (rejoined !== undefined) return rejoined;
    }
    site.rowToApply ??= completedRow(site, walk.runtimes)?.row ?? row;
    let failure = walk.stepper.step(site, site.rowToApply);
    if (failure === 'register-unknown') failure = stepWithUnwritten(walk, site, site.rowToApply);
    if (failure === 'register-unknown' && stepWithoutFramePointer(walk, site, row)) return null;
    walk.trace?.useRow(row);
    return failure ?? walk.addCaller(!row.rule.interruptsCaller);
  }

  private followInferred(site: Site): StopCode | null {
    const { walk } = this;
    const { inferredRow } = site;
    if (inferredRow === null) return site.lackOfRow;
    if (inferredRow.rule.isRoot) {
      walk.trace?.useRow(inferredRow);
      walk.hasGuess = true;
      return 'inferred-root';
    }
    let failure = walk.stepper.step(site, inferredRow);
    if (failure === 'register-unknown') failure = stepWithSpared(walk, site, inferredRow);
    if (failure === 'stack-copy-too-small' || failure === 'stack-page-missing') return failure;
    return failure === null && walk.addGuessedCaller() ? null : site.lackOfRow;
  }
}
