/** The views' loops over nodes. See naming.h and sums.h in native/bulk. */
import { bulk } from '../../support/native.ts';
import type { LentTree, TreeNodes } from '../../support/prefix-tree.ts';
import type { LabelLists } from './label-lists.ts';

/** The nodes at which something ends, and the weight of each. */
export interface Ends {
  nodes: Int32Array;
  weights: Float64Array;
  /** If it is given, only those count that have a 1 here. */
  chosen?: Uint8Array;
}

/** Each node's children as a linked list. Index `size` of `first` stands for the root of all. */
export interface Children {
  first: Int32Array;
  next: Int32Array;
}

interface Sums {
  self: Float64Array;
  total: Float64Array;
}

/** Counts only the calls of a function, by caller, or only its own calls. -1 names none. */
export interface Calls {
  callersOf: number;
  calleesOf: number;
}

interface ViewLoops {
  stacksToName(stacks: TreeNodes, start: number, lists: LabelLists): Int32Array;
  mergeStacks(
    stacks: TreeNodes,
    start: number,
    lists: LabelLists,
    nodes: LentTree,
    into: { nodeOfStack: Int32Array; inlined: Uint8Array; allHidden: number },
  ): number;
  /** The result has each node once, in rising order. */
  sumByNode(size: number, ...parts: Ends[]): Ends;
  addToParents(nodes: TreeNodes, weights: Float64Array): number;
  linkChildren(nodes: TreeNodes, into: Children): void;
  /** `node` starts as -1, and becomes each function's heaviest. */
  sumByFunction(
    nodes: TreeNodes,
    byNode: Sums,
    into: Sums & { node: Int32Array },
    calls: Calls,
  ): void;
}

export const viewLoops = bulk<ViewLoops>;
