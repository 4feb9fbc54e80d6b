import type { Sample } from '../../process/samples/sample.ts';
import type { SampleWalk } from '../../replay/sample-walk.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import { Basis } from '../../unwind/frame-list.ts';
import { isComplete } from '../../unwind/stop-reasons.ts';
import { INCOMPLETE, NO_PARENT } from './stack-profile.ts';

/** Interns the stacks that walks find. */
export class SiteStacks {
  /** Labelled with site ids, kernel frames included. */
  readonly tree = new PrefixTree();
  /** By node, where a step to that frame's caller rested on no table: a bit for each `Basis` that did. */
  readonly otherBases = new Map<number, number>();
  /** The node last used at each level from the root. Most of a stack is the last one's. */
  private readonly lastPath: number[] = [];

  /** Returns the innermost node of the sample that the walk has just run on. */
  add(walk: SampleWalk, sample: Sample): number {
    const { tree, lastPath } = this;
    const woven = walk.woven.frames;
    const frames = woven.length > 0 ? woven.map(({ site }) => site) : walk.frames;
    const depth = woven.length || walk.depth;
    const parents = tree.parents.values;
    const labels = tree.labels.values;
    let node = isComplete(walk.stop) ? NO_PARENT : tree.child(NO_PARENT, INCOMPLETE);
    for (let level = 0; level < depth; level++) {
      const { id } = frames[depth - 1 - level];
      const last = level < lastPath.length ? lastPath[level] : -1;
      if (last >= 0 && labels[last] === id && parents[last] === node) node = last;
      else lastPath[level] = node = tree.child(node, id);
    }
    if (walk.hasGuess) this.noteBases(walk);
    for (let index = sample.kernelDepth - 1; index >= 0; index--) {
      node = tree.child(node, walk.replay.code.kernelSite(sample, index).id);
    }
    return node;
  }

  private noteBases({ basis, depth, woven }: SampleWalk): void {
    const shown = woven.frames.length || depth;
    for (let frame = 0; frame < shown; frame++) {
      const { native = frame, runtime } = woven.frames.at(frame) ?? {};
      const caller = native + 1;
      if (runtime?.isInside || caller >= depth || basis[caller] === Basis.table) continue;
      const node = this.lastPath[shown - 1 - frame];
      this.otherBases.set(node, (this.otherBases.get(node) ?? 0) | (1 << basis[caller]));
    }
  }
}
