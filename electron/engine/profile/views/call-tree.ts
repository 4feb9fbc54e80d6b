import type { Column } from '../../support/columns.ts';
import type { PrefixTree } from '../../support/prefix-tree.ts';
import { finish, type Work } from '../../support/work.ts';
import { NO_PARENT, type LabelFilter, type StackProfile } from '../model/stack-profile.ts';
import {
  hasNegative,
  markBelow,
  sumTowardRoots,
  type FunctionTree,
  type NodeWeights,
} from './function-tree.ts';
import type { Functions, Naming, ProfileFunction } from './functions.ts';
import { NamedStacks, type UnweightedTree } from './named-stacks.ts';
import { SampleFilter, type TimeRange } from './sample-filter.ts';
import { TransformedTree, type Transform } from './transforms.ts';

export interface UnweightedView extends Naming {
  /** Label keys, each of which gives every stack a first frame `KEY=VALUE`. */
  groupBy?: string[];
  transforms?: Transform[];
}

export interface TreeView extends UnweightedView {
  /** The sample type that is summed; the profile's default if undefined. */
  type?: number;
  filter?: LabelFilter;
  range?: TimeRange | null;
}

export interface Weights extends NodeWeights {
  /** By node of `stacks`: what ends there. */
  byStack: Float64Array;
}

/** By node of `stacks`. */
export interface StackTotals {
  through: Float64Array;
  /** Zero where nothing passes through. `through` cannot tell, as values of both signs cancel. */
  isUsed: Float64Array;
}

/** `find` may answer with one that was made before, for the view without its last transform. */
export function unweightedTreeOf(
  profile: StackProfile,
  view: UnweightedView,
  find = (shorter: UnweightedView): UnweightedTree => unweightedTreeOf(profile, shorter),
): UnweightedTree {
  const { unnamed, inline, frames, groupBy = [], transforms = [] } = view;
  const last = transforms.at(-1);
  if (last === undefined) return new NamedStacks(profile, { unnamed, inline, frames }, groupBy);
  return new TransformedTree(find({ ...view, transforms: transforms.slice(0, -1) }), last);
}

/** A tree, weighed by the samples that a view includes. */
export class CallTree<P extends StackProfile = StackProfile> implements FunctionTree {
  readonly profile: P;
  readonly view: Required<TreeView>;
  readonly unweighted: UnweightedTree;
  readonly functions: Functions;
  /** Labelled with locations: the profile's own stacks, unless they are grouped. */
  readonly stacks: PrefixTree;
  readonly nodes: PrefixTree;
  readonly inlined: Column<Uint8Array>;
  private readonly stack: Column<Int32Array>;
  private readonly filter: SampleFilter;
  private counted: { samples: number; weights: Weights; totals?: StackTotals } | undefined;

  constructor(profile: P, view: TreeView, unweighted = unweightedTreeOf(profile, view)) {
    const { type = profile.defaultType, filter = [], range = null, unnamed, inline } = view;
    const { groupBy = [], transforms = [], frames = 'all' } = view;
    this.profile = profile;
    this.view = { type, filter, range, groupBy, transforms, unnamed, inline, frames };
    this.unweighted = unweighted;
    ({ nodes: this.nodes, inlined: this.inlined } = unweighted);
    ({ functions: this.functions, stacks: this.stacks, stack: this.stack } = unweighted.named);
    this.filter = new SampleFilter(profile, filter, range);
  }

  *catchUp(): Work<void> {
    yield* this.filter.catchUp();
    yield* this.unweighted.catchUp();
  }

  /** All that `includes` needs, which is no name unless a transform is to find one. */
  choose(): Work<void> {
    return this.view.transforms.length > 0 ? this.catchUp() : this.filter.catchUp();
  }

  /** A sample's leaf in `stacks`. Valid after `catchUp`, as are the next four. */
  stackOf(sample: number): number {
    return this.stack.values[sample];
  }

  leafOf(sample: number): number {
    return this.unweighted.leafOf(this.stack.values[sample]);
  }

  includes(sample: number): boolean {
    if (this.filter.passes.values[sample] === 0) return false;
    return this.view.transforms.length === 0 || this.leafOf(sample) !== NO_PARENT;
  }

  /** By sample, from `start` up to `end`: 1 if it is included and passes through the node. */
  samplesThrough(node: number | null, start: number, end: number): Uint8Array {
    const { unweighted, nodes, stacks } = this;
    const chosen = this.filter.passes.values.slice(start, end);
    if (node === null && this.view.transforms.length === 0) return chosen;
    const below = markBelow(nodes, (each) => node === null || each === node);
    const byStack = new Uint8Array(stacks.size);
    for (let stack = 0; stack < byStack.length; stack++) {
      const leaf = unweighted.leafOf(stack);
      if (leaf >= 0) byStack[stack] = below[leaf];
    }
    const stackOf = this.stack.values;
    for (let at = 0; at < chosen.length; at++) chosen[at] &= byStack[stackOf[start + at]];
    return chosen;
  }

  functionAt(node: number): ProfileFunction {
    return this.functions.all[this.nodes.labels.values[node]];
  }

  /** A function of its own, so that it stays optimized from one view to the next. */
  private addSamples(byStack: Float64Array, start: number, end: number): void {
    const { profile } = this;
    const { type } = this.view;
    const stackOf = this.stack.values;
    const passes = this.filter.passes.values;
    for (let sample = start; sample < end; sample++) {
      if (passes[sample] === 1) byStack[stackOf[sample]] += profile.value(sample, type);
    }
  }

  weights(): Weights {
    const { profile, unweighted } = this;
    const samples = profile.sampleCount;
    if (this.counted?.samples === samples) return this.counted.weights;
    finish(this.catchUp());
    const byStack = new Float64Array(this.stacks.size);
    byStack.set(this.counted?.weights.byStack ?? []);
    this.addSamples(byStack, this.counted?.samples ?? 0, samples);
    const self = new Float64Array(this.nodes.size);
    for (let stack = 0; stack < byStack.length; stack++) {
      if (byStack[stack] === 0) continue;
      const leaf = unweighted.leafOf(stack);
      if (leaf === NO_PARENT) byStack[stack] = 0;
      else self[leaf] += byStack[stack];
    }
    this.counted = { samples, weights: { ...sumTowardRoots(this.nodes, self), byStack } };
    return this.counted.weights;
  }

  stackTotals(): StackTotals {
    const { byStack } = this.weights();
    if (this.counted?.totals) return this.counted.totals;
    const through = sumTowardRoots(this.stacks, byStack).total;
    const isUsed = hasNegative(byStack)
      ? sumTowardRoots(this.stacks, byStack.map(Math.abs)).total
      : through;
    if (this.counted) this.counted.totals = { through, isUsed };
    return { through, isUsed };
  }
}
