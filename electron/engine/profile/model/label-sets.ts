import { Column } from '../../support/columns.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT, type Label, type StackProfile } from './stack-profile.ts';

const SAMPLES_PER_STEP = 1024;
const THREAD_SLOTS = 4096;

const ofProfile = new WeakMap<StackProfile, LabelSets>();

/** Numbers a profile's distinct sets of labels, so that a question is asked once of each. */
export class LabelSets {
  /** By sample. */
  readonly set = new Column(Int32Array);
  private readonly profile: StackProfile;
  /** By set. */
  private readonly firstSample = new Column(Int32Array);
  private readonly words = new Map<string | number, number>();
  /** A set is a path of keys and values. */
  private readonly paths = new PrefixTree();
  private readonly setOfPath = new Map<number, number>();
  /** By the low bits of a thread's id, its latest sample, whose labels the next one mostly has. */
  private readonly lastOfThread = new Int32Array(THREAD_SLOTS).fill(-1);

  private constructor(profile: StackProfile) {
    this.profile = profile;
  }

  static of(profile: StackProfile): LabelSets {
    const sets = ofProfile.get(profile) ?? new LabelSets(profile);
    ofProfile.set(profile, sets);
    return sets;
  }

  get size(): number {
    return this.firstSample.length;
  }

  labels(set: number): Label[] {
    return this.profile.labels(this.firstSample.values[set]);
  }

  private extend(path: number, word: string | number): number {
    let id = this.words.get(word);
    if (id === undefined) this.words.set(word, (id = this.words.size));
    return this.paths.child(path, id);
  }

  private setOf(sample: number): number {
    let path = NO_PARENT;
    for (const { key, value } of this.profile.labels(sample)) {
      path = this.extend(this.extend(path, key), value);
    }
    let set = this.setOfPath.get(path);
    if (set === undefined) this.setOfPath.set(path, (set = this.firstSample.push(sample)));
    return set;
  }

  private addUpTo(end: number): void {
    const { profile, set, lastOfThread } = this;
    for (let sample = set.length; sample < end; sample++) {
      const slot = (profile.tid?.values[sample] ?? 0) & (THREAD_SLOTS - 1);
      const last = lastOfThread[slot];
      const isAlike = last >= 0 && profile.haveSameLabels?.(last, sample);
      set.push(isAlike ? set.values[last] : this.setOf(sample));
      lastOfThread[slot] = sample;
    }
  }

  *catchUp(): Work<void> {
    const { profile, set } = this;
    while (set.length < profile.sampleCount) {
      set.reserve(profile.sampleCount - set.length);
      this.addUpTo(Math.min(profile.sampleCount, set.length + SAMPLES_PER_STEP));
      yield set.length / profile.sampleCount;
    }
  }
}
