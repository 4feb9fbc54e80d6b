/** What two runs must have in common to be set against each other. */
import { UserError } from '../../support/errors.ts';
import type { SampleType, StackProfile } from '../model/stack-profile.ts';
import type { CallTree } from './call-tree.ts';
import { hasNegative } from './function-tree.ts';

function findCounterpart(
  { name, unit }: SampleType,
  offered: SampleType[],
): SampleType | undefined {
  const alike = offered.filter((type) => type.unit === unit);
  return alike.find((type) => type.name === name) ?? (alike.length === 1 ? alike[0] : undefined);
}

/** The baseline's type of the same name, or else its only one of the same unit. */
export function counterpart(wanted: SampleType, offered: SampleType[]): string {
  const found = findCounterpart(wanted, offered);
  if (found) return found.name;
  throw new UserError(
    `The baseline has nothing to set against the sample type "${wanted.name}": it has ${offered.map((type) => type.name).join(', ')}.`,
    'Choose a type that both have, or another baseline.',
  );
}

/** Where the user chose none: the current run's default, unless the two share only another. */
export function commonSampleType(baseline: StackProfile, current: StackProfile): string {
  const usual = current.sampleTypes[current.defaultType];
  if (findCounterpart(usual, baseline.sampleTypes)) return usual.name;
  const isShared = (type: SampleType): boolean =>
    findCounterpart(type, baseline.sampleTypes)?.name === type.name;
  return (current.sampleTypes.find(isShared) ?? usual).name;
}

export function refuseDifferences(...trees: CallTree[]): void {
  if (!trees.some((tree) => hasNegative(tree.weights().ends.weights))) return;
  throw new UserError(
    'One of the profiles has negative values, so it is a difference already.',
    'Open the two that it was made from.',
  );
}
