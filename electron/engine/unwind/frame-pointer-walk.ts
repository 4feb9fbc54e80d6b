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
    const { sp, fp } = machine.arch;
    const unknown = machine.readRegister(fp);
    if (unknown) return unknown;
    const pointer = machine.word;
    if (pointer === 0) return 'fp-null';
    // Go can have half of a frame record below the stack pointer, where the copy does not reach.
    const lowest = machine.valueOf(sp) - (this.depth === 1 ? 8 : 0);
    if (pointer < lowest || pointer % 8 !== 0) return 'fp-invalid';
    const failure = this.stepper.step(site, this.row);
    return failure === 'read-outside-stack' ? 'fp-invalid' : (failure ?? this.addCaller(true));
  }
}
