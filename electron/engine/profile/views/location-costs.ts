/** Costs by anything that a location belongs to, such as a module or a line. */
import type { Hex } from '../../bytes/addresses.ts';
import type { Location } from '../../process/modules/location.ts';
import type { Module } from '../../process/modules/module.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import type { CallTree } from './call-tree.ts';
import { shownFor } from './frame-choice.ts';
import { LabelLists } from './label-lists.ts';

export interface Cost {
  self: number;
  /** With the key anywhere on the stack; a sample counts once however often it is there. */
  total: number;
}

const STACKS_PER_STEP = 8192;
/** In place of a location's own cost. */
const [NO_KEY, HIDDEN] = [-1, -2];

/** `keysOf` gives a location's keys innermost first; the first of the leaf's gets the self cost. */
export function* costsBy<Key>(
  tree: CallTree,
  keysOf: (location: Location) => (Key | null)[],
): Work<Map<Key, Cost>> {
  const { ends } = tree.stackWeights();
  const { through, isUsed } = tree.stackTotals();
  const { parents, labels } = tree.stacks.view();
  const numbers = new Map<Key, number>();
  const costs: Cost[] = [];
  /** By location: its distinct costs, and the one that takes the self cost. */
  const [distinct, own] = [new LabelLists(), new Map<number, number>()];

  function numberOf(key: Key | null): number {
    if (key === null) return NO_KEY;
    const number = numbers.get(key) ?? costs.push({ self: 0, total: 0 }) - 1;
    numbers.set(key, number);
    return number;
  }
  function lookUp(id: number): number {
    if (id < 0) return distinct.set(id, []);
    const shown = shownFor(tree.profile.location(id), tree.view.frames);
    const found = (shown ? keysOf(shown) : []).map(numberOf);
    own.set(id, shown ? (found.at(0) ?? NO_KEY) : HIDDEN);
    return distinct.set(
      id,
      found.filter((each, at) => each >= 0 && found.indexOf(each) === at),
    );
  }

  // By stack, the nearest frame at or above it that was the first on its path with some key.
  const lastNew = new Int32Array(through.length);
  const lastNewAbove = (stack: number): number =>
    parents[stack] === NO_PARENT ? NO_PARENT : lastNew[parents[stack]];
  function addTotals(from: number, to: number): void {
    for (let stack = from; stack < to; stack++) {
      if (isUsed[stack] === 0) continue;
      const start = distinct.startOf(labels[stack]) || lookUp(labels[stack]);
      const { values } = distinct.numbers;
      const above = (lastNew[stack] = lastNewAbove(stack));
      for (let each = start; each < start + values[start - 1]; each++) {
        let at = above;
        while (at !== NO_PARENT && !distinct.includes(distinct.startOf(labels[at]), values[each]))
          at = lastNewAbove(at);
        if (at !== NO_PARENT) continue;
        costs[values[each]].total += through[stack];
        lastNew[stack] = stack;
      }
    }
  }
  for (let stack = 0; stack < through.length; stack += STACKS_PER_STEP) {
    addTotals(stack, Math.min(through.length, stack + STACKS_PER_STEP));
    yield stack / through.length;
  }
  for (let at = 0; at < ends.nodes.length; at++) {
    // What a hidden frame costs goes to the nearest caller that is shown.
    let payer = ends.nodes[at];
    while (payer !== NO_PARENT && own.get(labels[payer]) === HIDDEN) payer = parents[payer];
    const paying = payer === NO_PARENT ? NO_KEY : (own.get(labels[payer]) ?? NO_KEY);
    if (paying >= 0) costs[paying].self += ends.weights[at];
    if (at % STACKS_PER_STEP === 0) yield 1;
  }
  return new Map(Array.from(numbers, ([key, number]) => [key, costs[number]]));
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
