import { Column } from '../../support/columns.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import { FIRST_GROUP, NO_PARENT, type StackProfile } from '../model/stack-profile.ts';
import { viewLoops } from './bulk.ts';
import { ALL_HIDDEN_NAME } from './frame-choice.ts';
import { Functions, type Naming } from './functions.ts';
import { LabelGroups } from './label-groups.ts';

/**
 * A tree of functions without weights, which all filters and sample types share. Its node numbers
 * stay the same as the profile grows.
 */
export interface UnweightedTree {
  readonly named: NamedStacks;
  readonly nodes: PrefixTree;
  /** By node: 1 if the function was inlined there. */
  readonly inlined: Column<Uint8Array>;
  catchUp(): Work<void>;
  /** Where the weight of a stack goes. NO_PARENT if the stack is left out. */
  leafOf(stack: number): number;
  /** The nodes that show a stack's last location, outermost first. */
  nodesOf(stack: number): number[];
}

const STACKS_PER_STEP = 1 << 17;
const NAMES_PER_STEP = 64;
/** The tree's hash table is sized for the worst that one call could add. */
const NODES_PER_CALL = 1 << 14;

/** A profile's stacks merged by function. */
export class NamedStacks implements UnweightedTree {
  readonly named = this;
  readonly functions: Functions;
  /** Labelled with locations: the profile's own stacks, unless they are grouped. */
  readonly stacks: PrefixTree;
  /** By sample, its leaf in `stacks`. */
  readonly stack: Column<Int32Array>;
  readonly nodes = new PrefixTree();
  readonly inlined = new Column(Uint8Array);
  private readonly groups: LabelGroups | undefined;
  private readonly nodeOfStack = new Column(Int32Array);
  /** The function and the node for the stacks of which no frame is shown. */
  private allHiddenId = -1;
  private allHidden = NO_PARENT;

  constructor(profile: StackProfile, naming: Naming, groupBy: string[]) {
    this.functions = new Functions(profile, naming);
    if (groupBy.length > 0) this.groups = new LabelGroups(profile, groupBy);
    ({ stacks: this.stacks, stack: this.stack } = this.groups ?? profile);
  }

  /** Names the stacks that are new. This is where debug data is read. */
  *catchUp(): Work<void> {
    const { stacks, groups, functions, nodeOfStack } = this;
    if (groups) yield* groups.catchUp();
    while (nodeOfStack.length < stacks.size) {
      const start = nodeOfStack.length;
      const end = Math.min(stacks.size, start + STACKS_PER_STEP);
      const unnamed = viewLoops().stacksToName(stacks.view(end), start, functions.lists);
      for (let at = 0; at < unnamed.length; at += NAMES_PER_STEP) {
        this.name(unnamed.subarray(at, at + NAMES_PER_STEP));
        yield unnamed[at] / stacks.size;
      }
      this.mergeUpTo(end);
      yield end / stacks.size;
    }
  }

  private name(unnamed: Int32Array): void {
    const { groups, functions } = this;
    const { parents, labels } = this.stacks;
    for (let at = 0; at < unnamed.length; at++) {
      const stack = unnamed[at];
      const id = labels.values[stack];
      if (groups && id <= FIRST_GROUP)
        functions.lists.set(id, [functions.idOfGroup(groups.nameOf(id))]);
      else if (functions.holderOf(id) === undefined && parents.values[stack] === NO_PARENT)
        this.allHiddenId = functions.idOfGroup(ALL_HIDDEN_NAME);
    }
  }

  private mergeUpTo(end: number): void {
    const { stacks, functions, nodes, nodeOfStack, inlined } = this;
    const remaining = stacks.size - nodeOfStack.length;
    const room = Math.min(remaining, NODES_PER_CALL) + functions.lists.longest;
    nodeOfStack.reserve(remaining);
    nodes.reserve(remaining + room);
    while (nodeOfStack.length < end) {
      nodeOfStack.length = nodes.lend(room, (tree) => {
        inlined.reserve(tree.parents.length - inlined.length);
        return viewLoops().mergeStacks(
          stacks.view(end),
          nodeOfStack.length,
          functions.lists,
          tree,
          {
            nodeOfStack: nodeOfStack.values,
            inlined: inlined.values,
            allHidden: this.allHiddenId,
          },
        );
      });
      inlined.length = nodes.size;
    }
    if (this.allHiddenId < 0) return;
    this.allHidden = nodes.child(NO_PARENT, this.allHiddenId);
    if (this.allHidden === inlined.length) inlined.push(0);
  }

  private shownLeafOf(stack: number): number {
    return stack === NO_PARENT ? NO_PARENT : this.nodeOfStack.values[stack];
  }

  leafOf(stack: number): number {
    if (stack === NO_PARENT) return NO_PARENT;
    const node = this.nodeOfStack.values[stack];
    return node === NO_PARENT ? this.allHidden : node;
  }

  nodesOf(stack: number): number[] {
    const caller = this.shownLeafOf(this.stacks.parents.values[stack]);
    const nodes: number[] = [];
    for (let at = this.shownLeafOf(stack); at !== caller; at = this.nodes.parents.values[at]) {
      nodes.unshift(at);
    }
    return nodes;
  }
}
