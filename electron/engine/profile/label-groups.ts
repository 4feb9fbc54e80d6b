import { Column } from '../support/columns.ts';
import type { Work } from '../support/work.ts';
import { PrefixTree } from './prefix-tree.ts';
import { FIRST_GROUP, NO_PARENT, NO_VALUE, valuesOf, type StackProfile } from './stack-profile.ts';

const SAMPLES_PER_STEP = 1024;

/** A profile's stacks, each under a frame `KEY=VALUE` for every key. It grows with the profile. */
export class LabelGroups {
  readonly stacks = new PrefixTree();
  /** By sample, its leaf in `stacks`; NO_PARENT for one that is left out. */
  readonly stack = new Column(Int32Array);
  private readonly profile: StackProfile;
  private readonly keys: string[];
  private readonly includes: (sample: number) => boolean;
  private readonly names: string[] = [];
  private readonly ids = new Map<string, number>();

  constructor(profile: StackProfile, keys: string[], includes: LabelGroups['includes']) {
    this.profile = profile;
    this.keys = keys;
    this.includes = includes;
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

  private place(sample: number): number {
    const { profile, stacks } = this;
    const labels = profile.labels(sample);
    let stack = NO_PARENT;
    for (const key of this.keys) {
      // pprof allows a key several values. The sample must still count only once.
      const values = valuesOf(labels, key);
      const value = values.length > 0 ? values.sort().join(',') : NO_VALUE;
      stack = stacks.child(stack, this.idOf(`${key}=${value}`));
    }
    for (const each of profile.stacks.pathTo(profile.stack.values[sample])) {
      stack = stacks.child(stack, profile.stacks.labels.values[each]);
    }
    return stack;
  }

  *catchUp(): Work<void> {
    while (this.stack.length < this.profile.sampleCount) {
      const sample = this.stack.length;
      this.stack.push(this.includes(sample) ? this.place(sample) : NO_PARENT);
      if (sample % SAMPLES_PER_STEP === 0) yield sample / this.profile.sampleCount;
    }
  }
}
