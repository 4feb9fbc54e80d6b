import { SampleWalk } from '../../replay/sample-walk.ts';
import type { Row, RuleSource } from '../../tables/rows/unwind-table.ts';
import { Basis } from '../../unwind/frame-list.ts';
import type { Site } from '../../unwind/sites.ts';
import { Stepper } from '../../unwind/stepper.ts';
import type { StopCode } from '../../unwind/stop-reasons.ts';

class NotingStepper extends Stepper {
  /** Of the last row that was applied. */
  source: RuleSource | undefined;

  override step(site: Site, row: Row): StopCode | null {
    this.source = row.source;
    return super.step(site, row);
  }
}

/** A walk by the tables that knows which of its steps were taken by the frame pointer after all. */
export class TableWalk extends SampleWalk {
  override readonly stepper: NotingStepper = new NotingStepper(this.machine);
  protected override readonly weaves = false;
  /** By frame. It holds only for those that a guess found. */
  private readonly guessedFrom: (RuleSource | undefined)[] = [];

  override addFrame(site: Site, basis: Basis = Basis.table): void {
    if (basis === Basis.guess) this.guessedFrom[this.depth] = this.stepper.source;
    this.stepper.source = undefined;
    super.addFrame(site, basis);
  }

  /**
   * The first frame, before `end`, that was found by a frame pointer, and not by a table or by a
   * rule read off the code. A frame-pointer walk that finds the same one has confirmed nothing.
   */
  firstByPointer(end: number): number | undefined {
    for (let frame = 1; this.hasGuess && frame < end; frame++) {
      if (this.basis[frame] === Basis.table) continue;
      const source = this.basis[frame] === Basis.guess ? this.guessedFrom[frame] : undefined;
      if (source === undefined || source === 'frame-pointer') return frame;
    }
    return undefined;
  }
}
