/** What makes a report's figures less than they seem. */
import type { Location } from '../../engine/process/modules/location.ts';
import type { Module } from '../../engine/process/modules/module.ts';
import { ImportedProfile } from '../../engine/profile/import/imported-profile.ts';
import type { Health } from '../../engine/profile/model/health.ts';
import { Profile } from '../../engine/profile/model/profile.ts';
import type { CallTree } from '../../engine/profile/views/call-tree.ts';
import { counted, percent } from '../../engine/support/text.ts';

/** A module that is missing a few names is not worth a warning. */
const NOTABLE_SHARE = 0.05;

export function doubts({
  samples,
  complete,
  proven,
  guessed,
  joined,
  stops,
  ebpf,
}: Health): string[] {
  const share = (count: number): string =>
    `${counted(count, 'stack')} (${percent(count, samples)})`;
  const lines = stops
    .filter((group) => !group.complete)
    .map(
      ({ samples, code, example, message, remedy }) =>
        `${share(samples)} incomplete [${code}], such as sample ${example}. ${message} ${remedy}`,
    );
  if (joined > 0) {
    lines.push(
      `${share(joined)} joined, as they go on beyond the stack copy. \`unspool explain\` gives the evidence, and --unwinder dwarf joins none.`,
    );
  }
  if (guessed > joined) {
    lines.push(
      `${share(guessed - joined)} with a guessed step, which no table bears out. --unwinder dwarf makes no guess.`,
    );
  }
  // Only a walk by frame pointers leaves a stack unproven with no guess.
  if (guessed === 0 && proven < complete) {
    lines.push(
      `${share(complete - proven)} guessed: the frame pointers reach a root, but no table shows that they skip no frame.`,
    );
  }
  if (ebpf?.finishedLater) {
    lines.push(
      `${share(ebpf.finishedLater)} finished in user space, where the eBPF program stopped. \`unspool health\` says why.`,
    );
  }
  return lines;
}

export function unnamedCosts(tree: CallTree): string[] {
  const unnamed = leafWeights(tree, ({ module, named }) => module.kind === 'file' && !named);
  if (unnamed.size === 0) return [];
  const { sum } = tree.weights();
  return [...unnamed]
    .filter(([, weight]) => weight > NOTABLE_SHARE * Math.abs(sum))
    .sort(([, a], [, b]) => b - a)
    .map(
      ([{ name }, weight]) =>
        `${percent(weight, sum)} of the profile is in code of ${name} that has no name. \`unspool modules\` says where names were sought.`,
    );
}

export function mixedEvents({ profile, view }: CallTree): string[] {
  if (view.type !== 0) return [];
  const { capture } = profile instanceof Profile ? profile : {};
  const hasStates = capture?.hasStates ?? false;
  const imported = profile instanceof ImportedProfile ? profile.parsed.mixedEvents : undefined;
  const events = capture?.events.map(({ name }) => name) ?? imported ?? [];
  if (hasStates && profile.defaultType !== 0)
    return [
      'These samples stand for unequal times, so their counts mislead. Use --sample-type wall.',
    ];
  const isMixed = events.length > 1 && !view.filter.some(([key]) => key === 'event');
  const names = events.join(' and ');
  return [
    isMixed && `The samples of ${names} are counted together. Choose one with --sample-type.`,
    hasStates && 'This counts samples. For the time that threads waited, use --sample-type wall.',
  ].filter((text) => text !== false);
}

/** By module, the weight of the stacks whose innermost frame is chosen. */
export function leafWeights(
  tree: CallTree,
  isChosen: (leaf: Location) => boolean,
): Map<Module, number> {
  const { nodes, weights } = tree.stackWeights().ends;
  const sums = new Map<Module, number>();
  weights.forEach((weight, at) => {
    const id = tree.stacks.labels.values[nodes[at]];
    const leaf = id < 0 ? undefined : tree.profile.location(id);
    if (leaf && isChosen(leaf)) sums.set(leaf.module, (sums.get(leaf.module) ?? 0) + weight);
  });
  return sums;
}
