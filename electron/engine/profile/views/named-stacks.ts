import { Column } from '../../support/columns.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import { FIRST_GROUP, NO_PARENT, type StackProfile } from '../model/stack-profile.ts';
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

const STACKS_PER_STEP = 64;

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
  /** The node for the stacks of which no frame is shown. */
  private allHidden = NO_PARENT;

  constructor(profile: StackProfile, naming: Naming, groupBy: string[]) {
    this.functions = new Functions(profile, naming);
    if (groupBy.length > 0) this.groups = new LabelGroups(profile, groupBy);
    ({ stacks: this.stacks, stack: this.stack } = this.groups ?? profile);
  }

  /** Names the stacks that are new. This is where debug data is read. */
  *catchUp(): Work<void> {
    const { stacks, groups, functions } = this;
    if (groups) yield* groups.catchUp();
    while (this.nodeOfStack.length < stacks.size) {
      const stack = this.nodeOfStack.length;
      let node = this.shownLeafOf(stacks.parents.values[stack]);
      const id = stacks.labels.values[stack];
      const isGroup = groups && id <= FIRST_GROUP;
      const ids = isGroup ? [functions.idOfGroup(groups.nameOf(id))] : functions.idsOf(id);
      for (let depth = 0; depth < ids.length; depth++) {
        node = this.nodes.child(node, ids[depth]);
        if (node === this.inlined.length) this.inlined.push(depth > 0 ? 1 : 0);
      }
      if (node === NO_PARENT && this.allHidden === NO_PARENT) {
        this.allHidden = this.nodes.child(NO_PARENT, functions.idOfGroup(ALL_HIDDEN_NAME));
        this.inlined.push(0);
      }
      this.nodeOfStack.push(node);
      if (stack % STACKS_PER_STEP === 0) yield stack / stacks.size;
    }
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
