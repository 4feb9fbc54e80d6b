/** What each function costs, wherever it is called from. */
import { viewLoops, type Calls } from './bulk.ts';
import type { FunctionTree } from './function-tree.ts';

export interface FunctionCost {
  function: string;
  module: string;
  self: number;
  /** Samples with the function anywhere on the stack; a recursive one counts once. */
  total: number;
}

export interface FunctionRow extends FunctionCost {
  /** Belongs to one tree, as node numbers do. */
  id: number;
  /** The heaviest of the nodes that were counted. */
  node: number;
}

export interface Neighbours {
  /** Each one's `total` is of the stacks that hold that call, and `self` of those that end in it. */
  callers: FunctionRow[];
  callees: FunctionRow[];
}

const ALL_CALLS: Calls = { callersOf: -1, calleesOf: -1 };

function sumByFunction(tree: FunctionTree, calls: Calls): FunctionRow[] {
  const weights = tree.weights();
  const byNode = { self: weights.self, total: weights.total };
  const { all } = tree.functions;
  const [self, total] = [new Float64Array(all.length), new Float64Array(all.length)];
  const node = new Int32Array(all.length).fill(-1);
  const nodes = tree.nodes.view(byNode.total.length);
  viewLoops().sumByFunction(nodes, byNode, { self, total, node }, calls);
  const rows: FunctionRow[] = [];
  all.forEach(({ name, module }, id) => {
    if (total[id] !== 0 || self[id] !== 0)
      rows.push({ function: name, module, self: self[id], total: total[id], id, node: node[id] });
  });
  return rows;
}

const byName = (a: FunctionCost, b: FunctionCost): number =>
  (a.function === b.function ? a.module < b.module : a.function < b.function) ? -1 : 1;

export const FUNCTION_ORDERS = {
  self: (a: FunctionCost, b: FunctionCost) => b.self - a.self || b.total - a.total || byName(a, b),
  total: (a: FunctionCost, b: FunctionCost) => b.total - a.total || b.self - a.self || byName(a, b),
};

export function functionRows(
  tree: FunctionTree,
  order: keyof typeof FUNCTION_ORDERS,
): FunctionRow[] {
  return sumByFunction(tree, ALL_CALLS).sort(FUNCTION_ORDERS[order]);
}

/** Every function, by falling self cost. */
export function functionCosts(tree: FunctionTree): FunctionCost[] {
  return functionRows(tree, 'self').map(({ function: name, module, self, total }) => ({
    function: name,
    module,
    self,
    total,
  }));
}

export function neighboursOf(tree: FunctionTree, id: number): Neighbours {
  const across = (calls: Partial<Calls>): FunctionRow[] =>
    sumByFunction(tree, { ...ALL_CALLS, ...calls }).sort(FUNCTION_ORDERS.total);
  return { callers: across({ callersOf: id }), callees: across({ calleesOf: id }) };
}
