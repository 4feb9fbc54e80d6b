import { chooseSampleType, type LabelFilter } from '../../engine/profile/model/stack-profile.ts';
import { CallTree } from '../../engine/profile/views/call-tree.ts';
import type { FrameChoice } from '../../engine/profile/views/frame-choice.ts';
import type { Naming } from '../../engine/profile/views/functions.ts';
import type { UnwinderName } from '../../engine/unwind/unwinders.ts';
import type { OpenProfile } from './open-profile.ts';

/** Which samples a question is about, and how they are added up. */
export interface SampleChoice {
  unwinder: UnwinderName;
  sampleType?: string;
  label?: LabelFilter;
  groupBy?: string[];
  frames?: FrameChoice;
}

const LISTED_LABELS = 12;

function unmatchedFilter(tree: CallTree): string[] {
  const { profile } = tree;
  const known = new Set<string>();
  for (let sample = 0; sample < profile.sampleCount; sample++) {
    if (tree.includes(sample)) return [];
    for (const { key, value } of profile.labels(sample)) {
      if (known.size < LISTED_LABELS) known.add(`${key}=${value}`);
    }
  }
  const hint = known.size > 0 ? `Its labels include ${[...known].join(', ')}.` : 'It has none.';
  return tree.view.filter.length > 0 ? [`No sample of the profile has those labels. ${hint}`] : [];
}

function unknownKeys({ profile }: CallTree, keys: string[]): string[] {
  const known = new Set<string>();
  const isUnknown = (key: string): boolean => !known.has(key);
  for (let sample = 0; sample < profile.sampleCount && keys.some(isUnknown); sample++) {
    for (const { key } of profile.labels(sample)) known.add(key);
  }
  const listed = [...known].slice(0, LISTED_LABELS).join(', ');
  const hint = known.size > 0 ? `Its keys include ${listed}.` : 'It has no labels.';
  return keys
    .filter(isUnknown)
    .map((key) => `No sample of the profile has the label ${key}. ${hint}`);
}

/** `keys` are the labels that the question names, besides those of the filter. */
export async function chooseSamples(
  opened: OpenProfile,
  { unwinder, sampleType, label: filter, groupBy, frames }: SampleChoice,
  naming: Naming,
  keys = groupBy ?? [],
): Promise<CallTree> {
  const profile = await opened.stacks(unwinder);
  const type = chooseSampleType(profile, sampleType);
  const tree = new CallTree(profile, { ...naming, type, filter, groupBy, frames });
  await opened.run('Choosing samples', tree.choose());
  // A mistyped label must not pass for an empty profile, or for one without that label.
  for (const text of [...unmatchedFilter(tree), ...unknownKeys(tree, keys)])
    opened.remarks.add(text);
  return tree;
}

export async function nameSamples(
  opened: OpenProfile,
  choice: SampleChoice,
  naming: Naming,
): Promise<CallTree> {
  const tree = await chooseSamples(opened, choice, naming);
  await opened.run('Naming', tree.catchUp());
  return tree;
}
