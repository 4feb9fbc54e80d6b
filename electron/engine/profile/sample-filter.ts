import { Column } from '../support/columns.ts';
import { UserError } from '../support/errors.ts';
import type { Work } from '../support/work.ts';
import { LabelSets } from './label-sets.ts';
import { passesFilter, type LabelFilter, type StackProfile } from './stack-profile.ts';

/** In seconds since the recording began; the end is exclusive. */
export type TimeRange = [from: number, to: number];

const SETS_PER_STEP = 1024;

/** Chooses samples by their labels and their time. */
export class SampleFilter {
  private readonly labels: LabelFilter;
  private readonly sets: LabelSets | undefined;
  private readonly time: Column<Float64Array> | undefined;
  private readonly from: number;
  private readonly to: number;
  /** By label set. */
  private readonly verdicts = new Column(Uint8Array);

  constructor(profile: StackProfile, labels: LabelFilter, range: TimeRange | null) {
    if (range && !profile.time) {
      throw new UserError(
        'This profile does not say when its samples were taken.',
        'Give no range.',
      );
    }
    this.labels = labels;
    this.sets = labels.length > 0 ? LabelSets.of(profile) : undefined;
    this.time = range ? profile.time : undefined;
    [this.from, this.to] = (range ?? [0, 0]).map((seconds) => seconds * 1e9);
  }

  *catchUp(): Work<void> {
    const { sets, verdicts } = this;
    if (sets === undefined) return;
    yield* sets.catchUp();
    while (verdicts.length < sets.size) {
      const set = verdicts.push(passesFilter(sets.labels(verdicts.length), this.labels) ? 1 : 0);
      if (set % SETS_PER_STEP === 0) yield set / sets.size;
    }
  }

  /** Valid after `catchUp`. */
  passes(sample: number): boolean {
    const { sets, time } = this;
    if (time && !(time.values[sample] >= this.from && time.values[sample] < this.to)) return false;
    return sets === undefined || this.verdicts.values[sets.set.values[sample]] === 1;
  }
}
