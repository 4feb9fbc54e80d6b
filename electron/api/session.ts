import type { Module } from '../engine/capture/module.ts';
import { CallTree } from '../engine/profile/call-tree.ts';
import type { Naming } from '../engine/profile/functions.ts';
import { chooseSampleType, type StackProfile } from '../engine/profile/stack-profile.ts';
import type { UnwinderName } from '../engine/unwind/unwinders.ts';
import type { BinaryHandle, CaptureStatus } from './contract.ts';
import type { Tasks } from './tasks.ts';

export interface View {
  unwinder: UnwinderName;
  sampleType?: string;
  inline?: boolean;
}

export type SessionStatus = Omit<CaptureStatus, 'inputId' | 'path' | 'isUnsaved'>;

let nextId = 1;

/** One reading of the open capture or profile, with a tree for each view that has been asked for. */
export abstract class Session<P extends StackProfile = StackProfile> {
  readonly id = nextId++;
  protected readonly tasks: Tasks;
  private readonly trees = new Map<string, CallTree<P>>();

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

  tree({ unwinder, sampleType, inline = false }: View): CallTree<P> {
    const profile = this.profile(unwinder);
    const type = chooseSampleType(profile, sampleType);
    const key = `${unwinder} ${type} ${inline}`;
    const tree =
      this.trees.get(key) ?? new CallTree(profile, { unnamed: 'by-entry', inline, type });
    this.trees.set(key, tree);
    return tree;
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
