/** The keys and values of a profile's labels, with what each weighs. */
import type { Work } from '../support/work.ts';
import type { CallTree } from './call-tree.ts';

/** `weight` is of the tree's sample type. */
interface Share {
  samples: number;
  weight: number;
}

export interface LabelValue extends Share {
  value: string;
}

export interface LabelKey extends Share {
  key: string;
  /** How many values it has, and how many of them the search found. */
  distinct: number;
  matching: number;
  /** Heaviest first. */
  values: LabelValue[];
}

export interface LabelListing {
  /** The weight of all samples, labelled or not. */
  total: number;
  keys: LabelKey[];
}

interface Tally extends Share {
  lastSample: number;
}

const SAMPLES_PER_STEP = 1024;

function count(tally: Tally, sample: number, weight: number): void {
  if (tally.lastSample === sample) return;
  tally.lastSample = sample;
  tally.samples++;
  tally.weight += weight;
}

const emptyTally = (): Tally => ({ samples: 0, weight: 0, lastSample: -1 });

/** Counts the samples that a tree includes, and extends itself as the profile grows. */
export class LabelCosts {
  private readonly tree: CallTree;
  private readonly keys = new Map<string, Tally & { values: Map<string, Tally> }>();
  private examined = 0;
  private total = 0;

  constructor(tree: CallTree) {
    this.tree = tree;
  }

  private add(sample: number): void {
    const { profile, view } = this.tree;
    const weight = profile.value(sample, view.type);
    this.total += weight;
    for (const label of profile.labels(sample)) {
      let key = this.keys.get(label.key);
      if (!key) this.keys.set(label.key, (key = { ...emptyTally(), values: new Map() }));
      let value = key.values.get(String(label.value));
      if (!value) key.values.set(String(label.value), (value = emptyTally()));
      count(key, sample, weight);
      count(value, sample, weight);
    }
  }

  *catchUp(): Work<void> {
    const { profile } = this.tree;
    while (this.examined < profile.sampleCount) {
      const sample = this.examined++;
      if (this.tree.includes(sample)) this.add(sample);
      if (sample % SAMPLES_PER_STEP === 0) yield sample / profile.sampleCount;
    }
  }

  /** Every key, by name, each with up to `limit` values whose `KEY=VALUE` contains the search. */
  list(limit = Infinity, search = ''): LabelListing {
    const wanted = search.toLowerCase();
    const keys = Array.from(this.keys, ([key, { samples, weight, values }]): LabelKey => {
      const found: LabelValue[] = [];
      for (const [value, tally] of values) {
        if (wanted === '' || `${key}=${value}`.toLowerCase().includes(wanted))
          found.push({ value, samples: tally.samples, weight: tally.weight });
      }
      if (limit > 0) found.sort((a, b) => b.weight - a.weight || (a.value < b.value ? -1 : 1));
      const [distinct, matching] = [values.size, found.length];
      return { key, samples, weight, distinct, matching, values: found.slice(0, limit) };
    });
    return { total: this.total, keys: keys.sort((a, b) => (a.key < b.key ? -1 : 1)) };
  }
}
