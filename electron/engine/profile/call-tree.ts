import { Column } from '../support/columns.ts';
import { Functions, type ProfileFunction, type Unnamed } from './functions.ts';
import { PrefixTree } from './prefix-tree.ts';
import { NO_PARENT, type Profile } from './profile.ts';

export interface Weights {
  /** By node: the samples that end there, and those that pass through or end there. */
  self: Float64Array;
  total: Float64Array;
}

/** A profile's stacks merged by function. Node numbers stay the same as the profile grows. */
export class CallTree {
  readonly profile: Profile;
  readonly functions: Functions;
  readonly nodes = new PrefixTree();
  private readonly nodeOfStack = new Column(Int32Array);
  private counted: { samples: number; weights: Weights } | undefined;

  constructor(profile: Profile, unnamed: Unnamed) {
    this.profile = profile;
    this.functions = new Functions(profile.sites, unnamed);
  }

  private catchUp(): void {
    const { parents, labels, size } = this.profile.stacks;
    for (let stack = this.nodeOfStack.length; stack < size; stack++) {
      const prefix = parents.values[stack];
      const parent = prefix === NO_PARENT ? NO_PARENT : this.nodeOfStack.values[prefix];
      this.nodeOfStack.push(this.nodes.child(parent, this.functions.idOf(labels.values[stack])));
    }
  }

  /** Valid after `weights`. */
  leafOf(sample: number): number {
    return this.nodeOfStack.values[this.profile.stack.values[sample]];
  }

  functionAt(node: number): ProfileFunction {
    return this.functions.all[this.nodes.labels.values[node]];
  }

  weights(): Weights {
    const samples = this.profile.sampleCount;
    if (this.counted?.samples === samples) return this.counted.weights;
    this.catchUp();
    const self = new Float64Array(this.nodes.size);
    self.set(this.counted?.weights.self ?? []);
    for (let sample = this.counted?.samples ?? 0; sample < samples; sample++) {
      self[this.leafOf(sample)]++;
    }
    const total = self.slice();
    const parents = this.nodes.parents.values;
    for (let node = total.length - 1; node >= 0; node--) {
      if (parents[node] !== NO_PARENT) total[parents[node]] += total[node];
    }
    this.counted = { samples, weights: { self, total } };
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
