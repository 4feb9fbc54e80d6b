import type { Column } from '../../support/columns.ts';
import type { PrefixTree } from '../../support/prefix-tree.ts';
import { finish, type Work } from '../../support/work.ts';
import { NO_PARENT, type LabelFilter, type StackProfile } from '../model/stack-profile.ts';
import { hasNegative, markBelow, sumTowardRoots, type FunctionTree } from './function-tree.ts';
import type { Functions, Naming, ProfileFunction } from './functions.ts';
import { NamedStacks, type UnweightedTree } from './named-stacks.ts';
import { SampleFilter, type TimeRange } from './sample-filter.ts';
import { TransformedTree, type Transform } from './transforms.ts';
import { Weights } from './weights.ts';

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

interface Count {
  samples: number;
  byStack: Weights;
  byNode: Weights;
  totals?: StackTotals;
}

const SAMPLES_AT_ONCE = 1 << 20;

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
  private counted: Count | undefined;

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
  private valuesIn(start: number, end: number): Float64Array {
    const { profile } = this;
    const { type } = this.view;
    const ready = profile.valuesAtOnce?.(type, start, end);
    if (ready) return ready;
    const passes = this.filter.passes.values;
    const weights = new Float64Array(end - start);
    for (let sample = start; sample < end; sample++) {
      if (passes[sample] === 1) weights[sample - start] = profile.value(sample, type);
    }
    return weights;
  }

  private count(): Count {
    const { profile, unweighted, stacks, counted } = this;
    const samples = profile.sampleCount;
    if (counted?.samples === samples) return counted;
    finish(this.catchUp());
    let byStack = counted?.byStack ?? new Weights(stacks);
    for (let start = counted?.samples ?? 0; start < samples; start += SAMPLES_AT_ONCE) {
      const end = Math.min(samples, start + SAMPLES_AT_ONCE);
      const added = {
        nodes: this.stack.values.subarray(start, end),
        weights: this.valuesIn(start, end),
        chosen: this.filter.passes.values.subarray(start, end),
      };
      byStack = new Weights(stacks, byStack.ends, added);
    }
    const { nodes, weights } = byStack.ends;
    const leaves = nodes.map((stack) => unweighted.leafOf(stack));
    if (leaves.includes(NO_PARENT)) {
      const kept = nodes.map((stack, at) => (leaves[at] === NO_PARENT ? NO_PARENT : stack));
      byStack = new Weights(stacks, { nodes: kept, weights });
    }
    const byNode = new Weights(this.nodes, { nodes: leaves, weights });
    return (this.counted = { samples, byStack, byNode });
  }

  weights(): Weights {
    return this.count().byNode;
  }

  /** The same, by node of `stacks`. */
  stackWeights(): Weights {
    return this.count().byStack;
  }

  stackTotals(): StackTotals {
    const count = this.count();
    if (count.totals) return count.totals;
    const { byStack } = count;
    const isUsed = hasNegative(byStack.ends.weights)
      ? sumTowardRoots(this.stacks, byStack.self.map(Math.abs)).total
      : byStack.total;
    return (count.totals = { through: byStack.total, isUsed });
  }
}
