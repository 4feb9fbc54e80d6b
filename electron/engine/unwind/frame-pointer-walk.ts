import type { Capture } from '../capture/capture.ts';
import { rowWithoutTable } from '../tables/module-tables.ts';
import type { Row } from '../tables/unwind-table.ts';
import type { Site, Sites } from './sites.ts';
import type { StopCode } from './stop-reasons.ts';
import { Walk } from './walk.ts';

/**
 * Follows the chain of frame records and nothing else, as a frame-pointer profiler does, mistakes
 * included. The tables only judge whether it has arrived at a root.
 */
export class FramePointerWalk extends Walk {
  private readonly row: Row;

  constructor(capture: Capture, sites: Sites) {
    super(capture, sites);
    this.row = rowWithoutTable('frame-pointer', 0, 0, capture.arch.framePointerRule);
  }

  protected advance(site: Site): StopCode | null {
    const root = this.rootProof(site);
    if (root) return root;
    const { machine } = this;
    const { sp, fp, linkRegister } = machine.arch;
    const pointer = machine.valueOf(fp);
    if (pointer === 0) return 'fp-null';
    // Go on arm64 keeps its frame record in the word below the stack pointer.
    const lowest = machine.valueOf(sp) - (linkRegister !== null && this.depth === 1 ? 8 : 0);
    if (pointer < lowest || pointer % 8 !== 0) return 'fp-invalid';
    const failure = this.stepper.step(site, this.row);
    if (failure === null) return this.addCaller(true);
    return failure === 'read-outside-stack' || failure === 'register-unknown'
      ? 'fp-invalid'
      : failure;
  }
}
