/** Where in the code a node's or a function's cost lies. */
import type { Hex } from '../../bytes/addresses.ts';
import type { Location } from '../../process/modules/location.ts';
import type { Module } from '../../process/modules/module.ts';
import type { Work } from '../../support/work.ts';
import type { CallTree } from './call-tree.ts';
import { shownFor } from './frame-choice.ts';
import { costsBy, type Cost } from './key-costs.ts';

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
