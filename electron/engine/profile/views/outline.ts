/** The call tree as a list of rows that open and close, from the roots down or from the leaves up. */
import { PrefixTree } from '../../support/prefix-tree.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import type { CallTree } from './call-tree.ts';
import { childrenOf } from './function-tree.ts';
import { FUNCTION_ORDERS, type FunctionRow } from './top.ts';

export interface OutlineRow extends FunctionRow {
  /** Names the row's path of functions, and stays the same as the profile grows. */
  key: number;
  depth: number;
  /** Null if nothing lies under it. */
  isOpen: boolean | null;
}

export interface OutlineView {
  inverted: boolean;
  /** Keys. A row with no sibling starts open, and any other closed. */
  opened: number[];
  closed: number[];
}

interface Branch extends OutlineRow {
  /** The nodes that it stands for, and the weight that each brings. */
  nodes: number[];
  weights: number[];
}

const pathsOf = new WeakMap<PrefixTree, PrefixTree>();

export function outlineOf(tree: CallTree, view: OutlineView): OutlineRow[] {
  const { self, total, ends } = tree.weights();
  const { labels, parents, size } = tree.nodes;
  const { first, next } = childrenOf(tree.nodes);
  const [opened, closed] = [new Set(view.opened), new Set(view.closed)];
  const paths = pathsOf.get(tree.nodes) ?? new PrefixTree();
  pathsOf.set(tree.nodes, paths);

  type Visitor = (node: number, weight: number) => void;
  function visitCallees(branch: Branch | null, visit: Visitor): void {
    for (let node = first[branch?.node ?? size]; node >= 0; node = next[node])
      visit(node, total[node]);
  }
  function visitCallers(branch: Branch | null, visit: Visitor): void {
    if (branch === null) return ends.nodes.forEach((node, at) => visit(node, ends.weights[at]));
    branch.nodes.forEach((node, index) => {
      if (parents.values[node] !== NO_PARENT) visit(parents.values[node], branch.weights[index]);
    });
  }

  function branchesUnder(parent: Branch | null): Branch[] {
    const branches = new Map<number, Branch>();
    const heaviest = new Map<number, number>();
    (view.inverted ? visitCallers : visitCallees)(parent, (node, weight) => {
      if (weight === 0) return;
      const id = labels.values[node];
      let branch = branches.get(id);
      if (branch === undefined) {
        const { name, module } = tree.functionAt(node);
        const key = paths.child(parent?.key ?? NO_PARENT, id);
        const depth = parent ? parent.depth + 1 : 0;
        branch = {
          function: name,
          module,
          self: 0,
          total: 0,
          id,
          node,
          key,
          depth,
          isOpen: null,
          nodes: [],
          weights: [],
        };
        branches.set(id, branch);
      }
      if (weight > (heaviest.get(id) ?? -Infinity)) {
        heaviest.set(id, weight);
        branch.node = node;
      }
      branch.total += weight;
      if (!view.inverted || parent === null) branch.self += self[node];
      branch.nodes.push(node);
      branch.weights.push(weight);
    });
    const sorted = [...branches.values()].sort(FUNCTION_ORDERS.total);
    for (const branch of sorted) {
      const hasMore = view.inverted
        ? branch.nodes.some((node) => parents.values[node] !== NO_PARENT)
        : branch.total !== branch.self;
      if (hasMore)
        branch.isOpen = opened.has(branch.key) || (sorted.length === 1 && !closed.has(branch.key));
    }
    return sorted;
  }

  const rows: OutlineRow[] = [];
  const pending = branchesUnder(null).reverse();
  for (let branch = pending.pop(); branch; branch = pending.pop()) {
    const { function: name, module, self, total, id, node, key, depth, isOpen } = branch;
    rows.push({ function: name, module, self, total, id, node, key, depth, isOpen });
    if (isOpen) for (const under of branchesUnder(branch).reverse()) pending.push(under);
  }
  return rows;
}
