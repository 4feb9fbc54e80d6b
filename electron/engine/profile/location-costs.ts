/** Costs by anything that a location belongs to, such as a module or a line. */
import type { Location } from '../symbols/location.ts';
import type { CallTree } from './call-tree.ts';
import { NO_PARENT } from './stack-profile.ts';

export interface Cost {
  self: number;
  /** With the key anywhere on the stack; a sample counts once however often it is there. */
  total: number;
}

interface Tally extends Cost {
  lastStack: number;
}

/** `keysOf` gives a location's keys innermost first; the first of the leaf's gets the self cost. */
export function costsBy<Key>(
  tree: CallTree,
  keysOf: (location: Location) => (Key | null)[],
): Map<Key, Cost> {
  const { profile, stacks } = tree;
  const { byStack } = tree.weights();
  const [parents, labels] = [stacks.parents.values, stacks.labels.values];
  const costs = new Map<Key, Tally>();
  const byLocation = new Map<number, (Tally | null)[]>();
  const costsAt = (id: number): (Tally | null)[] => {
    let found = byLocation.get(id);
    if (found === undefined) {
      found = (id < 0 ? [] : keysOf(profile.location(id))).map((key) => {
        if (key === null) return null;
        if (!costs.has(key)) costs.set(key, { self: 0, total: 0, lastStack: -1 });
        return costs.get(key) ?? null;
      });
      byLocation.set(id, found);
    }
    return found;
  };
  byStack.forEach((weight, leaf) => {
    if (weight === 0) return;
    const innermost = costsAt(labels[leaf]).at(0);
    if (innermost) innermost.self += weight;
    for (let stack = leaf; stack !== NO_PARENT; stack = parents[stack]) {
      for (const cost of costsAt(labels[stack])) {
        if (cost === null || cost.lastStack === leaf) continue;
        cost.lastStack = leaf;
        cost.total += weight;
      }
    }
  });
  return new Map(Array.from(costs, ([key, { self, total }]) => [key, { self, total }]));
}

/** The location that most of a node's weight passes through. */
export function heaviestLocation(tree: CallTree, node: number): Location | undefined {
  const { stacks } = tree;
  const through = tree.weights().byStack.slice();
  const byLocation = new Map<number, number>();
  for (let stack = through.length - 1; stack >= 0; stack--) {
    const [parent, id] = [stacks.parents.values[stack], stacks.labels.values[stack]];
    if (parent !== NO_PARENT) through[parent] += through[stack];
    const mayHold = id >= 0 && tree.nodeOf(parent) < node && node <= tree.nodeOf(stack);
    if (!mayHold || !tree.nodesOf(stack).includes(node)) continue;
    byLocation.set(id, (byLocation.get(id) ?? 0) + through[stack]);
  }
  const [heaviest] = [...byLocation].sort((a, b) => b[1] - a[1]).at(0) ?? [];
  return heaviest === undefined ? undefined : tree.profile.location(heaviest);
}
