/** What the flame graph, the call tree and the function table are drawn from. */
import type { Column } from '../../support/columns.ts';
import type { PrefixTree } from '../../support/prefix-tree.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import { viewLoops, type Children } from './bulk.ts';
import type { ProfileFunction } from './functions.ts';

export interface NodeWeights {
  /** By node: what ends there, and what passes through or ends there. */
  self: Float64Array;
  total: Float64Array;
  sum: number;
}

export interface FunctionTree {
  /** Labelled with indexes into `functions.all`. */
  readonly nodes: PrefixTree;
  /** By node: 1 if the function was inlined there. */
  readonly inlined: Column<Uint8Array>;
  readonly functions: { readonly all: ProfileFunction[] };
  weights(): NodeWeights;
}

export function sumTowardRoots(tree: PrefixTree, self: Float64Array): NodeWeights {
  const total = self.slice();
  return { self, total, sum: viewLoops().addToParents(tree.view(), total) };
}

/** As a difference of two profiles has. */
export function hasNegative(weights: Float64Array): boolean {
  for (let at = 0; at < weights.length; at++) if (weights[at] < 0) return true;
  return false;
}

/** Marks the nodes at or below any that passes the test. */
export function markBelow(tree: PrefixTree, test: (node: number) => boolean): Uint8Array {
  const marked = new Uint8Array(tree.size);
  const parents = tree.parents.values;
  for (let node = 0; node < marked.length; node++) {
    if ((parents[node] !== NO_PARENT && marked[parents[node]]) || test(node)) marked[node] = 1;
  }
  return marked;
}

const knownChildren = new WeakMap<PrefixTree, Children>();

export function childrenOf(tree: PrefixTree): Children {
  const { size } = tree;
  const known = knownChildren.get(tree);
  if (known?.next.length === size) return known;
  const children = { first: new Int32Array(size + 1), next: new Int32Array(size) };
  viewLoops().linkChildren(tree.view(), children);
  knownChildren.set(tree, children);
  return children;
}
