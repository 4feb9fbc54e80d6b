/** Costs by anything that a location belongs to, such as a module or a line. */
import type { Hex } from '../../bytes/addresses.ts';
import type { Location } from '../../process/modules/location.ts';
import type { Module } from '../../process/modules/module.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import type { CallTree } from './call-tree.ts';
import { shownFor } from './frame-choice.ts';

export interface Cost {
  self: number;
  /** With the key anywhere on the stack; a sample counts once however often it is there. */
  total: number;
}

const NO_COSTS: Cost[] = [];
const STACKS_PER_STEP = 8192;

/** `keysOf` gives a location's keys innermost first; the first of the leaf's gets the self cost. */
export function* costsBy<Key>(
  tree: CallTree,
  keysOf: (location: Location) => (Key | null)[],
): Work<Map<Key, Cost>> {
  const byStack = tree.stackWeights().self;
  const { through, isUsed } = tree.stackTotals();
  const [parents, labels] = [tree.stacks.parents.values, tree.stacks.labels.values];
  const costs = new Map<Key, Cost>();
  /** By location: its distinct costs, and the one that takes the self cost. */
  const known: (Cost[] | undefined)[] = [];
  const innermost: (Cost | undefined)[] = [];

  const hidden = new Set<number>();

  function costOf(key: Key): Cost {
    const cost = costs.get(key) ?? { self: 0, total: 0 };
    costs.set(key, cost);
    return cost;
  }
  function lookUp(id: number): Cost[] {
    while (known.length <= id) innermost[known.push(undefined) - 1] = undefined;
    const shown = shownFor(tree.profile.location(id), tree.view.frames);
    if (shown === undefined) hidden.add(id);
    const found = (shown ? keysOf(shown) : []).map((key) =>
      key === null ? undefined : costOf(key),
    );
    innermost[id] = found[0];
    return (known[id] = [...new Set(found.filter((cost) => cost !== undefined))]);
  }

  // By stack, the nearest frame at or above it that was the first on its path with some key.
  const lastNew = new Int32Array(byStack.length);
  function add(stack: number): void {
    const id = labels[stack];
    const above = parents[stack] === NO_PARENT ? NO_PARENT : lastNew[parents[stack]];
    const own = id < 0 ? NO_COSTS : (known[id] ?? lookUp(id));
    lastNew[stack] = above;
    // What a hidden frame costs goes to the nearest caller that is shown.
    let payer = stack;
    while (hidden.size > 0 && byStack[stack] !== 0 && hidden.has(labels[payer]))
      payer = parents[payer];
    const paying = payer === NO_PARENT || labels[payer] < 0 ? undefined : innermost[labels[payer]];
    if (paying) paying.self += byStack[stack];
    for (const cost of own) {
      let at = above;
      while (at !== NO_PARENT && !known[labels[at]]?.includes(cost))
        at = parents[at] === NO_PARENT ? NO_PARENT : lastNew[parents[at]];
      if (at !== NO_PARENT) continue;
      cost.total += through[stack];
      lastNew[stack] = stack;
    }
  }
  for (let stack = 0; stack < byStack.length; stack++) {
    if (isUsed[stack] !== 0) add(stack);
    if (stack % STACKS_PER_STEP === 0) yield stack / byStack.length;
  }
  return costs;
}

/** The location that most of a node's weight passes through. */
export function heaviestLocation(tree: CallTree, node: number): Location | undefined {
  const { through } = tree.stackTotals();
  const { stacks, functions, unweighted } = tree;
  const wanted = tree.nodes.labels.values[node];
  const byLocation = new Map<number, number>();
  for (let stack = 0; stack < through.length; stack++) {
    const id = stacks.labels.values[stack];
    const mayHold = id >= 0 && functions.isAt(id, wanted);
    if (!mayHold || !unweighted.nodesOf(stack).includes(node)) continue;
    byLocation.set(id, (byLocation.get(id) ?? 0) + through[stack]);
  }
  const [heaviest] = [...byLocation].sort((a, b) => b[1] - a[1]).at(0) ?? [];
  return heaviest === undefined
    ? undefined
    : shownFor(tree.profile.location(heaviest), tree.view.frames);
}

export interface InstructionCosts {
  /** By rising ELF address. A caller's lies within its call, and need not be where that starts. */
  addresses: (Cost & { address: Hex })[];
  /** What all stacks cost together. */
  sum: number;
}

/** `start` and `end` are offsets into the module. */
export function* instructionCosts(
  tree: CallTree,
  module: Module,
  start: number,
  end: number,
): Work<InstructionCosts> {
  const { sum } = tree.weights();
  const costs = yield* costsBy(tree, (at) => {
    const offset = at.module === module ? at.offset : null;
    return offset !== null && start <= offset && offset < end ? [offset] : [];
  });
  const hex = module.names?.hex ?? module.hex;
  return {
    addresses: [...costs]
      .sort(([a], [b]) => a - b)
      .map(([offset, cost]) => ({ address: hex(offset), ...cost })),
    sum,
  };
}
