import type { Capture } from '../capture/capture.ts';
import { rowWithoutTable } from '../tables/module-tables.ts';
import type { Row } from '../tables/unwind-table.ts';
import { Basis } from './frame-list.ts';
import type { Site, Sites } from './sites.ts';
import type { StopCode } from './stop-reasons.ts';
import { Walk } from './walk.ts';

/** Unwinds with the tables, and where allowed, with labelled guesses across their gaps. */
export class TableWalk extends Walk {
  private readonly mayGuess: boolean;
  private readonly generatedCodeRow: Row;

  constructor(capture: Capture, sites: Sites, mayGuess: boolean) {
    super(capture, sites);
    this.mayGuess = mayGuess;
    this.generatedCodeRow = rowWithoutTable('frame-pointer', 0, 0, capture.arch.framePointerRule);
  }

  protected advance(site: Site): StopCode | null {
    const root = this.rootProof(site);
    if (root) return root;
    const { row, module } = site;
    if (row?.rule.role === 'stack-switch') {
      this.trace?.useRow(row);
      return 'stack-switch';
    }
    if (row) return this.stepper.step(site, row) ?? this.addCaller(!row.rule.interruptsCaller);
    if (site.damage !== null) return 'bad-rule';
    if (this.mayGuess && site.guess?.rule.isRoot) {
      this.trace?.useRow(site.guess);
      this.hasGuess = true;
      return 'inferred-root';
    }
    const reason =
      module.unavailable?.code ?? (module.kind === 'file' ? 'no-rule' : 'generated-code');
    return this.mayGuess && this.guessCaller(site) ? null : reason;
  }

  private guessCaller(site: Site): boolean {
    const { machine } = this;
    const row = site.module.kind === 'anonymous' ? this.rowForGeneratedCode(site) : site.guess;
    if (row === null || this.stepper.step(site, row) !== null) return false;
    const caller = this.siteAt(machine.valueOf(machine.arch.pc), true);
    if (caller === undefined) return false;
    if (caller.followsCall === false && !caller.row?.rule.signalFrame) return false;
    this.addFrame(caller, Basis.guess);
    return (this.hasGuess = true);
  }

  /** JITs keep frame pointers, but a stub with its return address on top has set up none. */
  private rowForGeneratedCode(site: Site): Row | null {
    const { machine } = this;
    // Where there is a link register, a frame pointer does not give the caller's stack pointer.
    if (machine.arch.linkRegister !== null) return null;
    if (!site.isReturn && machine.readStack(machine.valueOf(machine.arch.sp)) === null) {
      if (this.siteAt(machine.word, true)?.followsCall) return null;
    }
    return this.generatedCodeRow;
  }
}
