/** What an export says of itself, as it will be seen by people who did not make it. */
import { Profile } from '../model/profile.ts';
import type { CallTree } from '../views/call-tree.ts';
import type { Transform } from '../views/transforms.ts';

/** Names that we made up: for a recording in the workbench's cache, and for a pipe. */
const OWN_NAME = /^(\d{4}-\d\d-\d\dT[\d.-]+Z_.*\.unspool|Standard input)$/;

const TRANSFORM_WORDS: Record<Transform['kind'], string> = {
  focus: 'Focus',
  merge: 'Merge',
  drop: 'Drop',
  collapse: 'Collapse',
  recursion: 'No recursion',
  'direct-recursion': 'No direct recursion',
};

export function titleOf({ profile }: CallTree, name: string): string {
  const command = profile instanceof Profile ? profile.capture.start.command.join(' ') : '';
  return OWN_NAME.test(name) && command !== '' ? command : name;
}

function describeTransform(transform: Transform): string {
  const word = TRANSFORM_WORDS[transform.kind];
  return 'function' in transform ? `${word}: ${transform.function}` : word;
}

const seconds = (time: number): string => `${Number(time.toFixed(6))} s`;

/** All that sets the tree apart from the whole profile, with transforms in their order. */
export function describeView({ profile, view }: CallTree, keepsStacksWhole = false): string[] {
  const { filter, range, groupBy, transforms, inline, frames } = view;
  const reshaping = keepsStacksWhole
    ? transforms
        .filter(({ kind }) => kind === 'focus' || kind === 'drop')
        .map((each) => `Samples chosen by ${describeTransform(each)}`)
    : [...groupBy.map((key) => `Grouped by: ${key}`), ...transforms.map(describeTransform)];
  return [
    ...(profile instanceof Profile ? [`Unwinder: ${profile.unwinder}`] : []),
    ...(filter.length > 0 ? [`Labels: ${filter.map((pair) => pair.join('=')).join(', ')}`] : []),
    ...(range ? [`Time: ${seconds(range[0])} to ${seconds(range[1])}`] : []),
    ...(frames === 'all' ? [] : [`Only ${frames} frames`]),
    ...(inline ? [] : ['No inlined frames']),
    ...reshaping,
  ];
}
