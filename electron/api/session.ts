import type { Module } from '../engine/capture/module.ts';
import { CallTree } from '../engine/profile/call-tree.ts';
import type { Naming } from '../engine/profile/functions.ts';
import { LabelCosts } from '../engine/profile/label-costs.ts';
import {
  chooseSampleType,
  type LabelFilter,
  type StackProfile,
} from '../engine/profile/stack-profile.ts';
import type { UnwinderName } from '../engine/unwind/unwinders.ts';
import type { BinaryHandle, CaptureStatus } from './contract.ts';
import type { Tasks } from './tasks.ts';

export interface View {
  unwinder: UnwinderName;
  sampleType?: string;
  inline?: boolean;
  labels?: LabelFilter;
  groupBy?: string[];
}

export type SessionStatus = Omit<CaptureStatus, 'inputId' | 'path' | 'isUnsaved'>;

/** Filters are without number. A tree that is made again has the same node numbers. */
const KEPT_TREES = 8;

let nextId = 1;

/** One reading of the open capture or profile, with a tree for each view lately asked for. */
export abstract class Session<P extends StackProfile = StackProfile> {
  readonly id = nextId++;
  protected readonly tasks: Tasks;
  private readonly trees = new Map<string, CallTree<P>>();
  private readonly labelCosts = new WeakMap<CallTree<P>, LabelCosts>();

  constructor(tasks: Tasks) {
    this.tasks = tasks;
  }

  /** By id. */
  abstract get modules(): Module[];
  /** Those whose files the stacks need. Undefined while more stacks are to come. */
  abstract get neededModules(): Module[] | undefined;
  abstract profile(unwinder: UnwinderName): P;
  abstract status(): SessionStatus;
  abstract close(): void;

  tree({
    unwinder,
    sampleType,
    inline = false,
    labels: filter = [],
    groupBy = [],
  }: View): CallTree<P> {
    const profile = this.profile(unwinder);
    const type = chooseSampleType(profile, sampleType);
    const key = JSON.stringify([unwinder, type, inline, filter, groupBy]);
    const tree =
      this.trees.get(key) ??
      new CallTree(profile, { unnamed: 'by-entry', inline, type, filter, groupBy });
    this.trees.delete(key);
    this.trees.set(key, tree);
    if (this.trees.size > KEPT_TREES) this.trees.delete([...this.trees.keys()][0]);
    return tree;
  }

  async countedLabels(view: View): Promise<LabelCosts> {
    const tree = this.tree(view);
    const costs = this.labelCosts.get(tree) ?? new LabelCosts(tree);
    this.labelCosts.set(tree, costs);
    await this.tasks.run('Counting labels', costs.catchUp());
    return costs;
  }

  /** The same, with the slow part done in slices. */
  async namedTree(view: View): Promise<CallTree<P>> {
    const tree = this.tree(view);
    await this.tasks.run('Naming', tree.catchUp());
    return tree;
  }

  /** A tree of all the samples, which the page's own may not have reached yet. */
  async exportTree(view: View, unnamed: Naming['unnamed']): Promise<CallTree<P>> {
    const shown = this.tree(view);
    await this.finishUnwinding(shown.profile);
    const tree = new CallTree(shown.profile, { ...shown.view, unnamed });
    await this.tasks.run('Naming', tree.catchUp());
    return tree;
  }

  protected abstract finishUnwinding(profile: P): Promise<void>;

  handleOf(moduleId: number): BinaryHandle | null {
    const module = this.modules.at(moduleId);
    return module?.binary
      ? { id: `${this.id}:${moduleId}`, name: module.name, path: module.path }
      : null;
  }
}
