/** Changes to a tree's shape, each applied to what the one before has left. */
import { Column } from '../../support/columns.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import { NO_STACK_FUNCTION } from './functions.ts';
import type { NamedStacks, UnweightedTree } from './named-stacks.ts';

/**
 * - focus: only the stacks with the function, from its outermost call down
 * - merge: without its frames, whose cost goes to their callers
 * - drop: without the stacks that hold it
 * - collapse: what it calls counts as its own
 * - recursion: a call of it, however indirect, continues in its outermost frame
 */
export const FUNCTION_TRANSFORMS = ['focus', 'merge', 'drop', 'collapse', 'recursion'] as const;

/** Functions are known by name alone, so that a transform suits another build or profile too. */
export type Transform =
  | {
      kind: (typeof FUNCTION_TRANSFORMS)[number];
      function: string;
      /** Its other names, before or since a renaming. */
      alsoCalled?: string[];
    }
  /** Every run of one function's frames becomes one frame. */
  | { kind: 'direct-recursion' };

const NODES_PER_STEP = 4096;

export class TransformedTree implements UnweightedTree {
  readonly named: NamedStacks;
  readonly nodes = new PrefixTree();
  readonly inlined = new Column(Uint8Array);
  private readonly from: UnweightedTree;
  private readonly transform: Transform;
  private readonly names: Set<string>;
  /** By function: 1 if it has one of those names. */
  private readonly isNamed = new Column(Uint8Array);
  /** By node of `from`: where its callees go, where its own weight goes, and 1 at or under a match. */
  private readonly place = new Column(Int32Array);
  private readonly leaf = new Column(Int32Array);
  private readonly isUnderMatch = new Column(Uint8Array);

  constructor(from: UnweightedTree, transform: Transform) {
    this.from = from;
    this.named = from.named;
    this.transform = transform;
    this.names = new Set(
      'function' in transform ? [transform.function, ...(transform.alsoCalled ?? [])] : [],
    );
  }

  *catchUp(): Work<void> {
    const { from } = this;
    yield* from.catchUp();
    while (this.place.length < from.nodes.size) {
      this.addUpTo(Math.min(from.nodes.size, this.place.length + NODES_PER_STEP));
      yield this.place.length / from.nodes.size;
    }
  }

  private addUpTo(end: number): void {
    const { isNamed, place, nodes } = this;
    const { all } = this.named.functions;
    while (isNamed.length < all.length)
      isNamed.push(this.names.has(all[isNamed.length].name) ? 1 : 0);
    const remaining = this.from.nodes.size - place.length;
    for (const each of [place, this.leaf, this.isUnderMatch, this.inlined, nodes])
      each.reserve(remaining);
    while (place.length < end) this.add(place.length);
  }

  private skips(id: number, above: number, wasUnderMatch: boolean): boolean {
    const matches = this.isNamed.values[id] === 1;
    switch (this.transform.kind) {
      case 'focus':
        return !wasUnderMatch && !matches && this.named.functions.all[id].kind !== 'label';
      case 'merge':
        return matches;
      case 'drop':
        return wasUnderMatch || matches;
      case 'collapse':
        return wasUnderMatch;
      case 'recursion':
        return false;
      case 'direct-recursion':
        return above !== NO_PARENT && this.nodes.labels.values[above] === id;
    }
  }

  private child(parent: number, id: number, inlined: number): number {
    const node = this.nodes.child(parent, id);
    if (node === this.inlined.length) this.inlined.push(inlined);
    return node;
  }

  private add(node: number): void {
    const { from, transform, nodes } = this;
    const parent = from.nodes.parents.values[node];
    const id = from.nodes.labels.values[node];
    const above = parent === NO_PARENT ? NO_PARENT : this.place.values[parent];
    const wasUnderMatch = parent !== NO_PARENT && this.isUnderMatch.values[parent] === 1;
    const matches = this.isNamed.values[id] === 1;
    const isUnderMatch = wasUnderMatch || matches;
    const isSkipped = this.skips(id, above, wasUnderMatch);
    const earlier =
      transform.kind === 'recursion' && matches
        ? nodes.pathTo(above).find((each) => nodes.labels.values[each] === id)
        : undefined;
    const place = isSkipped ? above : (earlier ?? this.child(above, id, from.inlined.values[node]));
    const isLeftOut = transform.kind === (isUnderMatch ? 'drop' : 'focus');
    this.place.push(place);
    this.isUnderMatch.push(isUnderMatch ? 1 : 0);
    if (isLeftOut) this.leaf.push(NO_PARENT);
    // A merged root has no caller to take its cost.
    else if (place === NO_PARENT) this.leaf.push(this.child(place, NO_STACK_FUNCTION, 0));
    else this.leaf.push(place);
  }

  leafOf(stack: number): number {
    const node = this.from.leafOf(stack);
    return node === NO_PARENT ? NO_PARENT : this.leaf.values[node];
  }

  nodesOf(stack: number): number[] {
    const { from, nodes } = this;
    return from.nodesOf(stack).flatMap((node) => {
      const place = this.place.values[node];
      const isItself =
        place !== NO_PARENT && nodes.labels.values[place] === from.nodes.labels.values[node];
      return isItself ? [place] : [];
    });
  }
}
