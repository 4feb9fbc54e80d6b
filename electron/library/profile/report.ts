import { basename } from 'node:path';
import { foldedAsJson, foldStacks, type FoldedStack } from '../../engine/profile/export/folded.ts';
import {
  exportProfile,
  unnamedFor,
  type ExportFormat,
} from '../../engine/profile/export/formats.ts';
import { healthOf, type Health } from '../../engine/profile/model/health.ts';
import { Profile } from '../../engine/profile/model/profile.ts';
import type { SampleType } from '../../engine/profile/model/stack-profile.ts';
import type { CallTree } from '../../engine/profile/views/call-tree.ts';
import { functionCosts, type FunctionCost } from '../../engine/profile/views/top.ts';
import { UserError } from '../../engine/support/errors.ts';
import type { UnwinderName } from '../../engine/unwind/unwinders.ts';
import { doubts, mixedEvents, unnamedCosts } from './caveats.ts';
import type { OpenProfile } from './open-profile.ts';
import { nameSamples, type SampleChoice } from './sample-choice.ts';

export interface ReportChoice extends SampleChoice {
  format: 'top' | ExportFormat;
  inline: boolean;
}

/** Stacks that another tool unwound have no unwinder, and no health. */
export type Summary = (({ unwinder: UnwinderName } & Health) | { samples: number }) & {
  sampleTypes: SampleType[];
  sampleType: SampleType;
  total: number;
};

/** For the formats that cannot be grouped by label. */
export function refuseGrouping(format: string, { groupBy }: Pick<SampleChoice, 'groupBy'>): void {
  if (!groupBy || (format !== 'pprof' && format !== 'capture')) return;
  throw new UserError(
    `The ${format} format keeps labels as labels, and has no frames for them.`,
    'Give --group-by when you read it.',
  );
}

/** The chosen samples, named as one format needs them. */
export class Report {
  private readonly tree: CallTree;
  private readonly opened: OpenProfile;

  private constructor(tree: CallTree, opened: OpenProfile) {
    this.tree = tree;
    this.opened = opened;
  }

  static async of(opened: OpenProfile, choice: ReportChoice): Promise<Report> {
    const naming = { unnamed: unnamedFor(choice.format), inline: choice.inline };
    return new Report(await nameSamples(opened, choice, naming), opened);
  }

  summary(): Summary {
    const { profile, view } = this.tree;
    const origin =
      profile instanceof Profile
        ? { unwinder: profile.unwinder, ...healthOf(profile) }
        : { samples: profile.sampleCount };
    const { sampleTypes } = profile;
    const total = this.tree.weights().sum;
    return { ...origin, sampleTypes, sampleType: sampleTypes[view.type], total };
  }

  functions(): FunctionCost[] {
    return functionCosts(this.tree);
  }

  stacks(): FoldedStack[] {
    return foldStacks(this.tree);
  }

  /** The elements of `stacks`, in pieces. */
  stacksAsJson(quote: (name: string) => string): Iterable<Uint8Array> {
    return foldedAsJson(this.tree, quote);
  }

  /** The pieces of a file, each valid until the next is taken. */
  export(format: ExportFormat): Promise<Iterable<string | Uint8Array>> {
    return exportProfile(this.tree, format, basename(this.opened.name));
  }

  /** Why its figures may mislead. */
  caveats(): string[] {
    const { tree } = this;
    return [
      ...mixedEvents(tree),
      ...(tree.profile instanceof Profile ? doubts(healthOf(tree.profile)) : []),
      ...(this.opened.wantsNames ? unnamedCosts(tree) : []),
    ];
  }
}
