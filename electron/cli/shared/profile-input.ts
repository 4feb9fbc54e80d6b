import type { UnwinderName } from '../../library/choices.ts';
import type { InputOptions } from '../../library/opening/input.ts';
import { OpenProfile } from '../../library/profile/open-profile.ts';
import type { SampleChoice } from '../../library/profile/sample-choice.ts';
import type { LookupFlags } from './arguments.ts';
import { fileFinder } from './inputs.ts';
import { tuneForShortRun } from './v8-tuning.ts';

export interface InputFlags extends LookupFlags, InputOptions {
  unwinder: UnwinderName;
}

export type ViewFlags = InputFlags & SampleChoice;

/** Opens a command's INPUT. */
export function openProfile(
  given: string,
  flags: Omit<InputFlags, 'unwinder'>,
): Promise<OpenProfile> {
  tuneForShortRun();
  return OpenProfile.open(given, flags, fileFinder(flags));
}

/** Opens the runs that a command compares: two inputs, or one that holds both. */
export async function openRuns(
  before: string,
  after: string | undefined,
  flags: Omit<InputFlags, 'unwinder'>,
): Promise<[before: OpenProfile, after: OpenProfile]> {
  if (after !== undefined)
    return [await openProfile(before, flags), await openProfile(after, flags)];
  tuneForShortRun();
  return OpenProfile.openPair(before, flags, fileFinder(flags));
}
