/** Costs by anything that a location belongs to, such as a module or a line. */
import type { Hex } from '../binary/addresses.ts';
import type { Module } from '../capture/module.ts';
import type { Location } from '../symbols/location.ts';
import type { CallTree } from './call-tree.ts';
import { sumTowardRoots, walkDepthFirst } from './function-tree.ts';

export interface Cost {
  self: number;
  /** With the key anywhere on the stack; a sample counts once however often it is there. */
  total: number;
}

interface Tally extends Cost {
  onPath: number;
}

const NO_TALLIES: Tally[] = [];

/** `keysOf` gives a location's keys innermost first; the first of the leaf's gets the self cost. */
export function costsBy<Key>(
  tree: CallTree,
  keysOf: (location: Location) => (Key | null)[],
): Map<Key, Cost> {
  const { byStack } = tree.weights();
  const { profile, stacks } = tree;
  const through = sumTowardRoots(stacks, byStack).total;
  // Values of both signs can cancel, so it takes their sizes to tell where there is nothing.
  const present = byStack.some((weight) => weight < 0)
    ? sumTowardRoots(stacks, byStack.map(Math.abs)).total
    : through;
  const labels = stacks.labels.values;
  const costs = new Map<Key, Tally>();
  const byLocation: ((Tally | null)[] | undefined)[] = [];

  function tallyOf(key: Key | null): Tally | null {
    if (key === null) return null;
    const tally = costs.get(key) ?? { self: 0, total: 0, onPath: 0 };
    costs.set(key, tally);
    return tally;
  }
  function talliesAt(stack: number): (Tally | null)[] {
    const id = labels[stack];
    if (id < 0) return NO_TALLIES;
    while (byLocation.length <= id) byLocation.push(undefined);
    return (byLocation[id] ??= keysOf(profile.location(id)).map(tallyOf));
  }
  function enter(stack: number): boolean {
    if (present[stack] === 0) return false;
    const tallies = talliesAt(stack);
    if (tallies[0]) tallies[0].self += byStack[stack];
    for (const tally of tallies) if (tally && tally.onPath++ === 0) tally.total += through[stack];
    return true;
  }
  walkDepthFirst(stacks, enter, (stack) => {
    for (const tally of talliesAt(stack)) if (tally) tally.onPath--;
  });
  return new Map(Array.from(costs, ([key, { self, total }]) => [key, { self, total }]));
}

/** The location that most of a node's weight passes through. */
export function heaviestLocation(tree: CallTree, node: number): Location | undefined {
  const { byStack } = tree.weights();
  const { stacks, functions, shape } = tree;
  const through = sumTowardRoots(stacks, byStack).total;
  const wanted = tree.nodes.labels.values[node];
  const byLocation = new Map<number, number>();
  for (let stack = 0; stack < through.length; stack++) {
    const id = stacks.labels.values[stack];
    const mayHold = id >= 0 && functions.idsOf(id).includes(wanted);
    if (!mayHold || !shape.nodesOf(stack).includes(node)) continue;
    byLocation.set(id, (byLocation.get(id) ?? 0) + through[stack]);
  }
  const [heaviest] = [...byLocation].sort((a, b) => b[1] - a[1]).at(0) ?? [];
  return heaviest === undefined ? undefined : tree.profile.location(heaviest);
}

export interface InstructionCosts {
  /** By rising ELF address. A caller's lies within its call, and need not be where that starts. */
  addresses: (Cost & { address: Hex })[];
  /** What all stacks cost together. */
  sum: number;
}

/** `start` and `end` are offsets into the module. */
export function instructionCosts(
  tree: CallTree,
  module: Module,
  start: number,
  end: number,
): InstructionCosts {
  const costs = costsBy(tree, (at) => {
    const offset = at.module === module ? at.offset : null;
    return offset !== null && start <= offset && offset < end ? [offset] : [];
  });
  const hex = module.names?.hex ?? module.hex;
  return {
    addresses: [...costs]
      .sort(([a], [b]) => a - b)
      .map(([offset, cost]) => ({ address: hex(offset), ...cost })),
    sum: tree.weights().sum,
  };
}
