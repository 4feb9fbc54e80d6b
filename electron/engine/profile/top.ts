import type { CallTree } from './call-tree.ts';

export interface FunctionCost {
  function: string;
  module: string;
  self: number;
  /** Samples with the function anywhere on the stack; a recursive one counts once. */
  total: number;
}

/** Every function, by falling self cost. */
export function functionCosts(tree: CallTree): FunctionCost[] {
  const { self, total } = tree.weights();
  const costs = tree.functions.all.map(({ name, module }) => ({
    function: name,
    module,
    self: 0,
    total: 0,
  }));
  const { first, next } = tree.children();
  const onPath = new Int32Array(costs.length);
  // A node is pushed to be entered, and its complement to be left.
  const pending = first[tree.nodes.size] < 0 ? [] : [first[tree.nodes.size]];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    const id = tree.nodes.labels.values[node < 0 ? ~node : node];
    if (node < 0) {
      onPath[id]--;
      continue;
    }
    costs[id].self += self[node];
    if (onPath[id]++ === 0) costs[id].total += total[node];
    if (next[node] >= 0) pending.push(next[node]);
    pending.push(~node);
    if (first[node] >= 0) pending.push(first[node]);
  }
  return costs
    .filter((cost) => cost.total !== 0 || cost.self !== 0)
    .sort((a, b) => b.self - a.self || b.total - a.total || (a.function < b.function ? -1 : 1));
}
