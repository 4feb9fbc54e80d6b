import { Column } from '../support/columns.ts';
import { finish, type Work } from '../support/work.ts';
import { Functions, type Naming, type ProfileFunction } from './functions.ts';
import { LabelGroups } from './label-groups.ts';
import { PrefixTree } from './prefix-tree.ts';
import {
  FIRST_GROUP,
  NO_PARENT,
  passesFilter,
  type LabelFilter,
  type StackProfile,
} from './stack-profile.ts';

export interface TreeView extends Naming {
  /** The sample type that is summed; the profile's default if undefined. */
  type?: number;
  filter?: LabelFilter;
  /** Label keys, each of which gives every stack a first frame `KEY=VALUE`. */
  groupBy?: string[];
}

export interface Weights {
  /** By node: what ends there, and what passes through or ends there. */
  self: Float64Array;
  total: Float64Array;
  /** By node of `stacks`: what ends there. */
  byStack: Float64Array;
  sum: number;
}

const STACKS_PER_STEP = 64;

/** A profile's stacks merged by function. Node numbers stay the same as the profile grows. */
export class CallTree<P extends StackProfile = StackProfile> {
  readonly profile: P;
  readonly view: Required<TreeView>;
  readonly functions: Functions;
  /** Labelled with locations: the profile's own stacks, unless they are grouped. */
  readonly stacks: PrefixTree;
  readonly nodes = new PrefixTree();
  /** By node: 1 if the function was inlined there. */
  readonly inlined = new Column(Uint8Array);
  private readonly groups: LabelGroups | undefined;
  private readonly nodeOfStack = new Column(Int32Array);
  private counted: { samples: number; weights: Weights } | undefined;

  constructor(profile: P, view: TreeView) {
    const { type = profile.defaultType, filter = [], groupBy = [], ...naming } = view;
    this.profile = profile;
    this.view = { type, filter, groupBy, ...naming };
    this.functions = new Functions(profile, naming);
    if (groupBy.length > 0)
      this.groups = new LabelGroups(profile, groupBy, (sample) => this.includes(sample));
    this.stacks = (this.groups ?? profile).stacks;
  }

  /** Names the stacks that are new. This is where debug data is read. */
  *catchUp(): Work<void> {
    const { stacks, groups, functions } = this;
    if (groups) yield* groups.catchUp();
    while (this.nodeOfStack.length < stacks.size) {
      const stack = this.nodeOfStack.length;
      let node = this.nodeOf(stacks.parents.values[stack]);
      const id = stacks.labels.values[stack];
      const isGroup = groups && id <= FIRST_GROUP;
      const ids = isGroup ? [functions.idOfGroup(groups.nameOf(id))] : functions.idsOf(id);
      for (let depth = 0; depth < ids.length; depth++) {
        node = this.nodes.child(node, ids[depth]);
        if (node === this.inlined.length) this.inlined.push(depth > 0 ? 1 : 0);
      }
      this.nodeOfStack.push(node);
      if (stack % STACKS_PER_STEP === 0) yield stack / stacks.size;
    }
  }

  /** The innermost node of a stack. Valid after `weights`, as are the next three. */
  nodeOf(stack: number): number {
    return stack === NO_PARENT ? NO_PARENT : this.nodeOfStack.values[stack];
  }

  /** The nodes that a stack's last location gave, outermost first. */
  nodesOf(stack: number): number[] {
    const caller = this.nodeOf(this.stacks.parents.values[stack]);
    const nodes: number[] = [];
    for (let at = this.nodeOf(stack); at !== caller; at = this.nodes.parents.values[at]) {
      nodes.unshift(at);
    }
    return nodes;
  }

  /** A sample's leaf in `stacks`. Grouped, one that the filter leaves out has none. */
  stackOf(sample: number): number {
    return (this.groups ?? this.profile).stack.values[sample];
  }

  leafOf(sample: number): number {
    return this.nodeOf(this.stackOf(sample));
  }

  functionAt(node: number): ProfileFunction {
    return this.functions.all[this.nodes.labels.values[node]];
  }

  includes(sample: number): boolean {
    const { filter } = this.view;
    return filter.length === 0 || passesFilter(this.profile.labels(sample), filter);
  }

  weights(): Weights {
    const { profile } = this;
    const samples = profile.sampleCount;
    if (this.counted?.samples === samples) return this.counted.weights;
    finish(this.catchUp());
    const byStack = new Float64Array(this.stacks.size);
    byStack.set(this.counted?.weights.byStack ?? []);
    for (let sample = this.counted?.samples ?? 0; sample < samples; sample++) {
      if (!this.includes(sample)) continue;
      byStack[this.stackOf(sample)] += profile.value(sample, this.view.type);
    }
    const self = new Float64Array(this.nodes.size);
    byStack.forEach((weight, stack) => (self[this.nodeOf(stack)] += weight));
    const total = self.slice();
    const parents = this.nodes.parents.values;
    let sum = 0;
    for (let node = total.length - 1; node >= 0; node--) {
      if (parents[node] === NO_PARENT) sum += total[node];
      else total[parents[node]] += total[node];
    }
    this.counted = { samples, weights: { self, total, byStack, sum } };
    return this.counted.weights;
  }

  /** Marks the nodes at or below any that passes the test. Valid after `weights`. */
  markBelow(test: (node: number) => boolean): Uint8Array {
    const marked = new Uint8Array(this.nodes.size);
    const parents = this.nodes.parents.values;
    for (let node = 0; node < marked.length; node++) {
      if ((parents[node] !== NO_PARENT && marked[parents[node]]) || test(node)) marked[node] = 1;
    }
    return marked;
  }

  /** Each node's children as a linked list. Index `nodes.size` stands for the root of all. */
  children(): { first: Int32Array; next: Int32Array } {
    const { size, parents } = this.nodes;
    const first = new Int32Array(size + 1).fill(-1);
    const next = new Int32Array(size);
    for (let node = 0; node < size; node++) {
      const parent = parents.values[node] === NO_PARENT ? size : parents.values[node];
      next[node] = first[parent];
      first[parent] = node;
    }
    return { first, next };
  }
}
