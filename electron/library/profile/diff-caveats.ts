/** What can make two runs differ, though the program has not changed. */
import type { Module } from '../../engine/process/modules/module.ts';
import { Profile } from '../../engine/profile/model/profile.ts';
import { INCOMPLETE_NAME } from '../../engine/profile/model/stack-profile.ts';
import type { CallTree } from '../../engine/profile/views/call-tree.ts';
import { isWithinNoise, type FunctionChange } from '../../engine/profile/views/share-changes.ts';
import { percent } from '../../engine/support/text.ts';
import { leafWeights, mixedEvents } from './caveats.ts';

type Pair = [before: CallTree, after: CallTree];

const SIDES = ['Before', 'After'];
const NOTABLE_BROKEN_POINTS = 5;
const NOTABLE_UNNAMED_SHARE = 0.01;
/** Folded stacks have such names in place of addresses. */
const ADDRESS_NAME = /(^|\+)0x[0-9a-f]+(_\[k\])?$|^\[unknown\]$/;

function unlikeMeasures(trees: Pair): string[] {
  const [then, now] = trees.map(({ profile, view }) => profile.sampleTypes[view.type].name);
  if (then !== now) return [`The runs measure different things: ${then} before, and ${now} after.`];
  const [earlier, later] = trees.map(({ profile }) => profile.facts.periodType?.name);
  if (now !== 'samples' || !earlier || !later || earlier === later) return [];
  return [`The samples are of different events: ${earlier} before, and ${later} after.`];
}

function unlikeKernels(trees: Pair): string[] {
  const [then, now] = trees.map(({ profile }) =>
    profile instanceof Profile ? profile.capture.start.kernel : undefined,
  );
  if (then === undefined || now === undefined || then === now) return [];
  return [
    `Time in the kernel was sampled only ${then ? 'before' : 'after'}, which moves every share. Record both alike.`,
  ];
}

function unlikeBrokenShares(functions: FunctionChange[]): string[] {
  const broken = functions.find((row) => row.function === INCOMPLETE_NAME)?.total;
  if (!broken || Math.abs(broken.change) < NOTABLE_BROKEN_POINTS) return [];
  return [
    `${percent(broken.before, 100)} of the stacks are broken before, and ${percent(broken.after, 100)} after. Callers' totals differ for that alone; own shares do not.`,
  ];
}

/** By module: the weight of the leaves that have no name. */
function unnamedWeights(tree: CallTree): Map<Module, number> {
  return leafWeights(tree, ({ named }) => !named || ADDRESS_NAME.test(named.name));
}

/** An address stands for the same code only in the same build, and only if both runs lack its name. */
function unmatchableCode(tree: CallTree, other: CallTree): string[] {
  const { sum } = tree.weights();
  const theirs = [...unnamedWeights(other)];
  const isMatched = ({ buildId }: Module): boolean =>
    buildId !== null && theirs.some(([each, weight]) => each.buildId === buildId && weight > 0);
  const unmatched = [...unnamedWeights(tree)].filter(([each, own]) => own > 0 && !isMatched(each));
  const weight = unmatched.reduce((total, [, each]) => total + each, 0);
  if (weight < NOTABLE_UNNAMED_SHARE * sum) return [];
  const [{ name }] = unmatched.reduce((most, each) => (each[1] > most[1] ? each : most));
  return [
    `${percent(weight, sum)} is in code without a name${name && `, chiefly of ${name}`}. It is matched by address, so in another build it may seem new or gone. \`unspool modules\` says where names were sought.`,
  ];
}

export function diffCaveats(trees: Pair, functions: FunctionChange[]): string[] {
  const empty = SIDES.filter((_, side) => trees[side].weights().sum === 0);
  if (empty.length > 0)
    return empty.map((side) => `${side}: The run is empty, so it has no shares to compare.`);
  return [
    ...trees.flatMap((tree, side) =>
      [...mixedEvents(tree), ...unmatchableCode(tree, trees[1 - side])].map(
        (text) => `${SIDES[side]}: ${text}`,
      ),
    ),
    ...unlikeMeasures(trees),
    ...unlikeKernels(trees),
    ...unlikeBrokenShares(functions),
  ];
}

export function noiseCaveats(
  functions: FunctionChange[],
  exceeded: FunctionChange[],
  failAbove: number | null,
): string[] {
  const remedy = 'Record for longer, or at a higher frequency.';
  const doubtful = (exceeded.length > 0 ? exceeded : functions.slice(0, 1)).find(isWithinNoise);
  if (doubtful) {
    const { function: name, change, noise } = doubtful;
    return [
      `The change of ${change.toFixed(2)} points in ${name} is within the sampling noise of ${noise?.toFixed(2)}. ${remedy}`,
    ];
  }
  const most = functions.reduce((highest, { noise }) => Math.max(highest, noise ?? 0), 0);
  if (failAbove === null || exceeded.length > 0 || most <= failAbove) return [];
  return [
    `Sampling noise reaches ${most.toFixed(2)} points, so it could hide a growth of ${failAbove}. ${remedy}`,
  ];
}
