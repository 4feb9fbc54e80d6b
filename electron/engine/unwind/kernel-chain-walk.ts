import type { Sample } from '../capture/sample.ts';
import type { Site } from './sites.ts';
import type { StopCode } from './stop-reasons.ts';
import { Walk } from './walk.ts';

/** Replays the frame-pointer walk that the kernel made when it took the sample. */
export class KernelChainWalk extends Walk {
  protected override get knowsRegisters(): boolean {
    return false;
  }

  protected advance(site: Site, { chain, kernelDepth, userDepth }: Sample): StopCode | null {
    if (site.isRoot) return 'root';
    if (this.depth >= userDepth) {
      const isAtLimit = kernelDepth + userDepth >= this.capture.start.chainLimit;
      return isAtLimit ? 'kernel-depth-limit' : 'kernel-chain-ended';
    }
    const { machine } = this;
    machine.low = chain[2 * (kernelDepth + this.depth)];
    machine.high = chain[2 * (kernelDepth + this.depth) + 1];
    machine.storeWord(machine.arch.pc);
    return this.addCaller(true);
  }
}
