/** Costs by anything that a location belongs to, such as a module or a line. */
import type { Location } from '../../process/modules/location.ts';
import { Column } from '../../support/columns.ts';
import type { TreeNodes } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import type { Ends } from './bulk.ts';
import type { CallTree, StackTotals } from './call-tree.ts';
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

/** A location's keys, innermost first. The first of the leaf's gets the self cost. */
type KeysOf<Key> = (location: Location) => (Key | null)[];

/** A class, as V8 would compile loops that lie in closures again for every count. */
class KeyCosts<Key> {
  private readonly tree: CallTree;
  private readonly keysOf: KeysOf<Key>;
  private readonly stacks: TreeNodes;
  private readonly totals: StackTotals;
  private readonly numbers = new Map<Key, number>();
  private readonly selves = new Column(Float64Array);
  private readonly sums = new Column(Float64Array);
  /** By location: its distinct keys, and the one that takes the self cost. */
  private readonly distinct = new LabelLists();
  private readonly own = new Map<number, number>();
  /** By stack, the nearest frame at or above it that was the first on its path with some key. */
  private readonly lastNew: Int32Array;

  constructor(tree: CallTree, keysOf: KeysOf<Key>) {
    [this.tree, this.keysOf] = [tree, keysOf];
    this.totals = tree.stackTotals();
    this.stacks = tree.stacks.view();
    this.lastNew = new Int32Array(this.totals.through.length);
  }

  private numberOf(key: Key | null): number {
    if (key === null) return NO_KEY;
    let number = this.numbers.get(key);
    if (number === undefined) {
      this.selves.push(0);
      this.numbers.set(key, (number = this.sums.push(0)));
    }
    return number;
  }

  private lookUp(id: number): number {
    const { tree, distinct } = this;
    if (id < 0) return distinct.set(id, []);
    const shown = shownFor(tree.profile.location(id), tree.view.frames);
    const found: number[] = [];
    let first: number | undefined;
    for (const key of shown ? this.keysOf(shown) : []) {
      const number = this.numberOf(key);
      first ??= number;
      if (number >= 0 && !found.includes(number)) found.push(number);
    }
    this.own.set(id, shown ? (first ?? NO_KEY) : HIDDEN);
    return distinct.set(id, found);
  }

  private lastNewAbove(stack: number): number {
    const parent = this.stacks.parents[stack];
    return parent === NO_PARENT ? NO_PARENT : this.lastNew[parent];
  }

  addTotals(from: number, to: number): void {
    const { distinct, lastNew, sums } = this;
    const { through, isUsed } = this.totals;
    const { labels } = this.stacks;
    for (let stack = from; stack < to; stack++) {
      if (isUsed[stack] === 0) continue;
      const start = distinct.startOf(labels[stack]) || this.lookUp(labels[stack]);
      const { values } = distinct.numbers;
      const above = (lastNew[stack] = this.lastNewAbove(stack));
      for (let each = start; each < start + values[start - 1]; each++) {
        let at = above;
        while (at !== NO_PARENT && !distinct.includes(distinct.startOf(labels[at]), values[each]))
          at = this.lastNewAbove(at);
        if (at !== NO_PARENT) continue;
        sums.values[values[each]] += through[stack];
        lastNew[stack] = stack;
      }
    }
  }

  addSelves({ nodes, weights }: Ends, from: number, to: number): void {
    const { own, selves } = this;
    const { parents, labels } = this.stacks;
    for (let at = from; at < to; at++) {
      // What a hidden frame costs goes to the nearest caller that is shown.
      let payer = nodes[at];
      while (payer !== NO_PARENT && own.get(labels[payer]) === HIDDEN) payer = parents[payer];
      const paying = payer === NO_PARENT ? NO_KEY : (own.get(labels[payer]) ?? NO_KEY);
      if (paying >= 0) selves.values[paying] += weights[at];
    }
  }

  get byKey(): Map<Key, Cost> {
    const [selves, sums] = [this.selves.values, this.sums.values];
    return new Map(
      Array.from(this.numbers, ([key, at]) => [key, { self: selves[at], total: sums[at] }]),
    );
  }
}

export function* costsBy<Key>(tree: CallTree, keysOf: KeysOf<Key>): Work<Map<Key, Cost>> {
  const { ends } = tree.stackWeights();
  const stackCount = tree.stackTotals().through.length;
  const costs = new KeyCosts(tree, keysOf);
  for (let stack = 0; stack < stackCount; stack += STACKS_PER_STEP) {
    costs.addTotals(stack, Math.min(stackCount, stack + STACKS_PER_STEP));
    yield stack / stackCount;
  }
  for (let at = 0; at < ends.nodes.length; at += STACKS_PER_STEP) {
    costs.addSelves(ends, at, Math.min(ends.nodes.length, at + STACKS_PER_STEP));
    yield 1;
  }
  return costs.byKey;
}
