import { Column } from '../../support/columns.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import { LabelSets } from '../model/label-sets.ts';
import {
  FIRST_GROUP,
  NO_PARENT,
  NO_VALUE,
  valuesOf,
  type StackProfile,
} from '../model/stack-profile.ts';

const SAMPLES_PER_STEP = 1024;

/** A profile's stacks, each under a frame `KEY=VALUE` for every key. It grows with the profile. */
export class LabelGroups {
  readonly stacks = new PrefixTree();
  /** By sample, its leaf in `stacks`. */
  readonly stack = new Column(Int32Array);
  private readonly profile: StackProfile;
  private readonly sets: LabelSets;
  private readonly keys: string[];
  private readonly names: string[] = [];
  private readonly ids = new Map<string, number>();
  /** By label set: the last of its frames. */
  private readonly groupOfSet = new Column(Int32Array);
  /** Numbers each pair of a group and a stack, which is then placed only once. */
  private readonly pairs = new PrefixTree();
  private readonly leafOfPair = new Column(Int32Array);

  constructor(profile: StackProfile, keys: string[]) {
    this.profile = profile;
    this.sets = LabelSets.of(profile);
    this.keys = keys;
  }

  /** For the stand-ins from FIRST_GROUP down. */
  nameOf(id: number): string {
    return this.names[FIRST_GROUP - id];
  }

  private idOf(name: string): number {
    let id = this.ids.get(name);
    if (id === undefined) this.ids.set(name, (id = FIRST_GROUP - (this.names.push(name) - 1)));
    return id;
  }

  private addGroup(): void {
    const labels = this.sets.labels(this.groupOfSet.length);
    let stack = NO_PARENT;
    for (const key of this.keys) {
      // pprof allows a key several values. The sample must still count only once.
      const values = valuesOf(labels, key);
      const value = values.length > 0 ? values.sort().join(',') : NO_VALUE;
      stack = this.stacks.child(stack, this.idOf(`${key}=${value}`));
    }
    this.groupOfSet.push(stack);
  }

  private place(sample: number): number {
    const { stacks, stack } = this.profile;
    const set = this.sets.set.values[sample];
    if (set === this.groupOfSet.length) this.addGroup();
    let leaf = this.groupOfSet.values[set];
    // Pairs are roots, as only a node may be a parent.
    const pair = this.pairs.child(~leaf, stack.values[sample]);
    if (pair < this.leafOfPair.length) return this.leafOfPair.values[pair];
    for (const each of stacks.pathTo(stack.values[sample])) {
      leaf = this.stacks.child(leaf, stacks.labels.values[each]);
    }
    this.leafOfPair.push(leaf);
    return leaf;
  }

  *catchUp(): Work<void> {
    const { set } = this.sets;
    yield* this.sets.catchUp();
    while (this.stack.length < set.length) {
      const sample = this.stack.push(this.place(this.stack.length));
      if (sample % SAMPLES_PER_STEP === 0) yield sample / set.length;
    }
  }
}
