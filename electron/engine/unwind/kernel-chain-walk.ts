import type { Sample } from '../capture/sample.ts';
import type { Site } from './sites.ts';
import type { StopCode } from './stop-reasons.ts';
import { Walk, type ChainUse } from './walk.ts';

/** Replays the frame-pointer walk that the kernel made when it took the sample. */
export class KernelChainWalk extends Walk {
  override chainUse: ChainUse = 'always';

  protected advance(site: Site, sample: Sample): StopCode | null {
    return this.followChain(site, sample);
  }
}
