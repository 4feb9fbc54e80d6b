/**
 * Writes folded stacks: a line of `root;…;leaf WEIGHT` for each.
 *
 * The format is defined by what flamegraph.pl reads:
 * https://github.com/brendangregg/FlameGraph/blob/master/flamegraph.pl
 */
import { printable } from '../../support/text.ts';
import type { CallTree } from '../views/call-tree.ts';
import { childrenOf } from '../views/function-tree.ts';

export interface FoldedStack {
  /** Root first. */
  frames: string[];
  samples: number;
}

/** A semicolon separates frames, so one within a name, as in Rust's `[u8; 4]`, cannot stay. */
function foldedName(name: string): string {
  return printable(name).replaceAll(';', ':');
}

/** The nodes that have one path of names. Their own line sorts by that name, and their callees' with a semicolon after it. */
interface Branch {
  key: string;
  nodes: number[];
  isLine: boolean;
  depth: number;
}

/**
 * The distinct stacks by name, in the order of their lines, with no line ever made. `path` has a node
 * for each frame, and is valid until the next.
 */
function* distinctStacks(
  tree: CallTree,
  names: string[],
): Generator<{ path: number[]; samples: number }> {
  const { self } = tree.weights();
  const { first, next } = childrenOf(tree.nodes);
  const labels = tree.nodes.labels.values;
  const [path, pending]: [number[], Branch[]] = [[], []];

  function branchOut(parents: number[]): void {
    const byName = new Map<string, number[]>();
    for (const parent of parents) {
      for (let node = first[parent]; node >= 0; node = next[node])
        if (!byName.get(names[labels[node]])?.push(node)) byName.set(names[labels[node]], [node]);
    }
    const [branches, depth] = [[] as Branch[], path.length];
    for (const [key, nodes] of byName) {
      if (nodes.some((node) => self[node] !== 0))
        branches.push({ key, nodes, isLine: true, depth });
      if (nodes.some((node) => first[node] >= 0))
        branches.push({ key: `${key};`, nodes, isLine: false, depth });
    }
    for (const branch of branches.sort((a, b) => (a.key < b.key ? 1 : -1))) pending.push(branch);
  }

  branchOut([tree.nodes.size]);
  for (let branch = pending.pop(); branch; branch = pending.pop()) {
    const { nodes } = branch;
    path.length = branch.depth;
    if (branch.isLine) {
      path.push(nodes.find((node) => self[node] !== 0) ?? nodes[0]);
      yield { path, samples: nodes.reduce((sum, node) => sum + self[node], 0) };
      continue;
    }
    path.push(nodes[0]);
    // Most of a large tree is runs of only children.
    let last = nodes[0];
    for (
      let only;
      nodes.length === 1 && next[(only = first[last])] < 0 && self[only] === 0 && first[only] >= 0;
    )
      path.push((last = only));
    branchOut(nodes.length === 1 ? [last] : nodes);
  }
}

const foldedNames = (tree: CallTree): string[] =>
  tree.functions.all.map(({ name }) => foldedName(name));

export function foldStacks(tree: CallTree): FoldedStack[] {
  return Array.from(distinctStacks(tree, foldedNames(tree)), ({ path, samples }) => ({
    frames: path.map((node) => tree.functionAt(node).name),
    samples,
  }));
}

export function* exportFolded(tree: CallTree): Generator<string> {
  const names = foldedNames(tree);
  for (const { path, samples } of distinctStacks(tree, names)) {
    const labels = tree.nodes.labels.values;
    yield `${path.map((node) => names[labels[node]]).join(';')} ${samples}\n`;
  }
}
