import type { BinaryHandle, CaptureStatus } from '../contract/contract.ts';
import type { Module } from '../engine/process/modules/module.ts';
import {
  chooseSampleType,
  type LabelFilter,
  type StackProfile,
} from '../engine/profile/model/stack-profile.ts';
import {
  CallTree,
  unweightedTreeOf,
  type UnweightedView,
} from '../engine/profile/views/call-tree.ts';
import type { FrameChoice } from '../engine/profile/views/frame-choice.ts';
import type { Naming } from '../engine/profile/views/functions.ts';
import { LabelCosts } from '../engine/profile/views/label-costs.ts';
import type { UnweightedTree } from '../engine/profile/views/named-stacks.ts';
import type { LaterNames, Renamings } from '../engine/profile/views/renamings.ts';
import type { TimeRange } from '../engine/profile/views/sample-filter.ts';
import type { Transform } from '../engine/profile/views/transforms.ts';
import { Cancelled } from '../engine/support/work.ts';
import type { UnwinderName } from '../engine/unwind/unwinders.ts';
import type { Calls } from './calls.ts';
import { derived, LruCache } from './lru-cache.ts';
import type { ModuleHandles } from './module-handles.ts';
import type { Tasks } from './tasks.ts';

export interface View {
  unwinder: UnwinderName;
  sampleType?: string;
  inline?: boolean;
  frames?: FrameChoice;
  labels?: LabelFilter;
  groupBy?: string[];
  range?: TimeRange;
  transforms?: Transform[];
}

export type SessionStatus = Omit<CaptureStatus, 'inputId' | 'path' | 'isUnsaved' | 'run'>;

/** What all readings of one document share. */
export interface SessionHost {
  tasks: Tasks;
  calls: Calls;
  handles: ModuleHandles;
  renamings: Renamings;
  /** By the renamings of either run, as a transform applies to both. */
  laterNames: LaterNames;
}

/** Filters are without number. A tree that is made again has the same node numbers. */
const KEPT_TREES = 8;

let nextId = 1;

/** One reading of the open capture or profile, with a tree for each view lately asked for. */
export abstract class Session<P extends StackProfile = StackProfile> {
  readonly id = nextId++;
  protected readonly host: SessionHost;
  protected readonly tasks: Tasks;
  private readonly trees = new LruCache<CallTree<P>>(KEPT_TREES);
  private readonly unweightedTrees = new LruCache<UnweightedTree>(KEPT_TREES);

  constructor(host: SessionHost) {
    this.host = host;
    this.tasks = host.tasks;
  }

  /** By id. */
  abstract get modules(): Module[];
  /** Those whose files the stacks need. Undefined while more stacks are to come. */
  abstract get neededModules(): Module[] | undefined;
  abstract profile(unwinder: UnwinderName): P;
  abstract status(): SessionStatus;
  /** Calls that are under way can still use it. */
  abstract close(): void;
  /** The unwinders that have been asked for. */
  protected abstract get unwinders(): UnwinderName[];

  /** Learns what the fresh reading calls each function, so that a view of this one holds for that. */
  async handOver(fresh: Session): Promise<void> {
    try {
      for (const unwinder of this.unwinders) {
        const [before, after] = [this.profile(unwinder), fresh.profile(unwinder)];
        await fresh.finishUnwinding(after);
        await this.tasks.run('Naming', this.host.renamings.learn(before, after));
      }
    } catch (error) {
      if (!(error instanceof Cancelled)) throw error;
    }
  }

  private withPresentNames(transform: Transform): Transform {
    if (!('function' in transform)) return transform;
    const names = [transform.function, ...this.host.laterNames(transform.function)];
    if (names.length === 1) return transform;
    const [present] = names.splice(names.length === 2 ? 1 : 0, 1);
    return { kind: transform.kind, function: present, alsoCalled: names };
  }

  private unweighted(unwinder: UnwinderName, view: UnweightedView): UnweightedTree {
    return this.unweightedTrees.get(
      [unwinder, view.inline, view.frames, view.groupBy, view.transforms],
      () =>
        unweightedTreeOf(this.profile(unwinder), view, (shorter) =>
          this.unweighted(unwinder, shorter),
        ),
    );
  }

  tree(asked: View): CallTree<P> {
    const { unwinder, inline = false, labels: filter = [], groupBy = [] } = asked;
    const transforms = (asked.transforms ?? []).map((each) => this.withPresentNames(each));
    const profile = this.profile(unwinder);
    const type = chooseSampleType(profile, asked.sampleType);
    const naming = { unnamed: 'by-entry', inline, frames: asked.frames ?? 'all' } as const;
    const view = { ...naming, type, filter, groupBy, transforms, range: asked.range };
    return this.trees.get(
      [unwinder, view],
      () => new CallTree(profile, view, this.unweighted(unwinder, view)),
    );
  }

  /** The same, with the slow part done in slices. */
  async namedTree(view: View): Promise<CallTree<P>> {
    const tree = this.tree(view);
    await this.tasks.run('Naming', tree.catchUp());
    return tree;
  }

  async countedLabels(view: View): Promise<LabelCosts> {
    const tree = this.tree(view);
    const costs = derived(tree, 'labels', () => new LabelCosts(tree));
    await this.tasks.run('Counting labels', costs.catchUp());
    return costs;
  }

  /** A tree of all the samples, which the page's own may not have reached yet. */
  async exportTree(view: View, unnamed: Naming['unnamed']): Promise<CallTree<P>> {
    const shown = this.tree(view);
    await this.finishUnwinding(shown.profile);
    // A transform may name unnamed code, as the page does: by its unwind entry.
    const isTransformed = shown.view.transforms.length > 0;
    const tree = isTransformed ? shown : new CallTree(shown.profile, { ...shown.view, unnamed });
    await this.tasks.run('Naming', tree.catchUp());
    return tree;
  }

  protected abstract finishUnwinding(profile: P): Promise<void>;

  handleOf(moduleId: number): BinaryHandle | null {
    return this.host.handles.handleOf(this.modules, moduleId);
  }
}
