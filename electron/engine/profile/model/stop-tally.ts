import { describeStop, type StopDescription } from '../../replay/describe-stop.ts';
import type { Join } from '../../replay/neighbourhood.ts';
import type { SampleWalk } from '../../replay/sample-walk.ts';
import type { StopCode } from '../../unwind/stop-reasons.ts';

/** The samples that ended for one reason. */
export interface StopGroup extends StopDescription {
  samples: number;
  userSamples: number;
  proven: number;
  /** The sample that `message` describes: the first, or the one that needed most stack. */
  example: number;
  /** How many user frames that sample has. */
  depth: number;
}

const wasNotRead = (join: Join | null): boolean =>
  join?.kind === 'declined' && join.reason === 'not-read';

/** Counts why stacks end, and keeps the best example of each reason. */
export class StopTally {
  readonly groups = new Map<StopCode, StopGroup>();
  private readonly unreadExamples = new Set<StopCode>();

  /** For the sample that the walk has just run on. */
  add(walk: SampleWalk, isProven: boolean): void {
    const { stop, walked } = walk;
    const isUnread = wasNotRead(walk.join);
    if (this.wouldShow(stop, walk.machine.needed, walk.join)) {
      if (isUnread) this.unreadExamples.add(stop);
      else this.unreadExamples.delete(stop);
      this.groups.set(stop, {
        samples: 0,
        userSamples: 0,
        proven: 0,
        ...this.groups.get(stop),
        ...describeStop(walk),
        example: walked.index,
        depth: walk.depth,
      });
    }
    this.count(stop, 1, isProven, walked.inKernel);
  }

  /** Whether a sample would be the example, for which it must be walked. */
  wouldShow(stop: StopCode, needed: number, join: Join | null): boolean {
    const group = this.groups.get(stop);
    const more = needed - (group?.needed ?? Infinity);
    // A thread's first deep samples have no read, which says little about the rest.
    const saysMore = more === 0 && !wasNotRead(join) && this.unreadExamples.has(stop);
    return group === undefined || more > 0 || saysMore;
  }

  /** For samples that would not. */
  count(stop: StopCode, samples: number, isProven: boolean, inKernel: boolean): void {
    const group = this.groups.get(stop);
    if (group === undefined) return;
    group.samples += samples;
    if (isProven) group.proven += samples;
    if (!inKernel) group.userSamples += samples;
  }
}
