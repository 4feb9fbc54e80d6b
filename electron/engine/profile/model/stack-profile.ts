/** What views and exports need of a profile, be it unwound by us or imported. */
import type { Location } from '../../process/modules/location.ts';
import type { Column } from '../../support/columns.ts';
import { UserError } from '../../support/errors.ts';
import type { PrefixTree } from '../../support/prefix-tree.ts';

export const NO_PARENT = -1;

/** Stands in for a location at the base of a stack that reached no root. */
export const INCOMPLETE = -1;
export const INCOMPLETE_NAME = '[incomplete]';
/** Stands in for the locations of an imported sample that has none. */
export const NO_STACK = -2;
export const NO_STACK_NAME = '[no stack]';
/** As our exports spell them. */
export const STAND_INS: ReadonlyMap<string, number> = new Map([
  [INCOMPLETE_NAME, INCOMPLETE],
  [NO_STACK_NAME, NO_STACK],
]);
/** From here down, the stand-ins for frames that name a label. */
export const FIRST_GROUP = -3;
/** In a group's name or a filter, the value of a key that a sample lacks. */
export const NO_VALUE = '(none)';

export interface SampleType {
  name: string;
  unit: string;
}

export interface Label {
  key: string;
  value: string | number;
  unit?: string;
}

export interface Program {
  path: string;
  buildId: string | null;
}

/** What pprof says about a profile as a whole. */
export interface ProfileFacts {
  periodType?: SampleType;
  period?: number;
  timeNanos?: bigint;
  durationNanos?: number;
  comments?: string[];
  dropFrames?: string;
  keepFrames?: string;
}

export interface StackProfile {
  /** Labelled with location ids, or one of the stand-ins above. */
  readonly stacks: PrefixTree;
  /** By sample, its leaf in `stacks`. */
  readonly stack: Column<Int32Array>;
  /** By sample, in nanoseconds since the recording began. */
  readonly time?: Column<Float64Array>;
  readonly sampleCount: number;
  readonly sampleTypes: SampleType[];
  /** An index into `sampleTypes`, like every `type`. */
  readonly defaultType: number;
  readonly facts: ProfileFacts;
  /** By path, as they are first named. All views of a capture share them, and so their colours. */
  readonly moduleRanks: Map<string, number>;
  location(id: number): Location;
  value(sample: number, type: number): number;
  /** A run of them, where that needs no look at each sample. The caller may not change it. */
  valuesAtOnce?(type: number, start: number, end: number): Float64Array | undefined;
  labels(sample: number): Label[];
  /** Far quicker than making them. It may say no of two that do. */
  haveSameLabels?(a: number, b: number): boolean;
  /** The main binary of a sample's process, if that is known. */
  programOf?(sample: number): Program | undefined;
  /** By sample, where it has threads. */
  readonly tid?: Column<Int32Array>;
}

export function chooseSampleType(profile: StackProfile, name: string | undefined): number {
  if (name === undefined) return profile.defaultType;
  const names = profile.sampleTypes.map((type) => type.name);
  if (names.includes(name)) return names.indexOf(name);
  throw new UserError(
    `The profile has no sample type "${name}".`,
    `Choose one of: ${names.join(', ')}.`,
  );
}

export type LabelFilter = [key: string, value: string][];

export function valuesOf(labels: Label[], key: string): string[] {
  return labels.filter((label) => label.key === key).map(({ value }) => String(value));
}

/** A sample must have every key of the filter, each with any one of its values. */
export function passesFilter(labels: Label[], filter: LabelFilter): boolean {
  const has = ([key, value]: LabelFilter[number]): boolean =>
    labels.some((label) => label.key === key && String(label.value) === value) ||
    (value === NO_VALUE && labels.every((label) => label.key !== key));
  return filter.every(([key]) => filter.some((pair) => pair[0] === key && has(pair)));
}
