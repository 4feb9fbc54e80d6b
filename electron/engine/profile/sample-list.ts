import { depthWithinMain } from '../diagnose/compare/start-up.ts';
import { Column } from '../support/columns.ts';
import { isComplete, STOP_CODES, type StopCode } from '../unwind/stop-reasons.ts';
import type { CallTree } from './call-tree.ts';
import { SampleMark, type Profile } from './profile.ts';
import { INCOMPLETE, NO_PARENT } from './stack-profile.ts';

export const SAMPLE_FILTERS = ['all', 'incomplete', 'guessed', 'diverging'] as const;

export interface SampleRow {
  index: number;
  seconds: number;
  tid: number;
  thread: string;
  leaf: string;
  inKernel: boolean;
  stop: StopCode;
  complete: boolean;
  guessed: boolean;
  /** User frames in the table walk, and how many of them the frame-pointer walk shares. */
  depth: number;
  agreed: number;
  diverges: boolean;
  /** The user frame, counted from the leaf, that the chosen node stands for. */
  frame: number;
}

export interface SampleQuery {
  tree: CallTree<Profile>;
  /** Only samples that pass through this node. */
  node: number | null;
  filter: (typeof SAMPLE_FILTERS)[number];
  tables: Profile;
  pointers: Profile;
}

/** The site ids of a sample's user frames, leaf first. */
function userFrames(profile: Profile, sample: number): number[] {
  const { parents, labels } = profile.stacks;
  const frames: number[] = [];
  for (let at = profile.stack.values[sample]; at !== NO_PARENT; at = parents.values[at]) {
    const site = labels.values[at];
    if (site !== INCOMPLETE && profile.sites.all[site].module.kind !== 'kernel') frames.push(site);
  }
  return frames;
}

function stopOf(profile: Profile, sample: number): StopCode {
  return STOP_CODES[profile.stop.values[sample]];
}

/** The samples that meet a query. It extends itself as its profiles grow. */
export class SampleList {
  private readonly query: SampleQuery;
  private readonly matches = new Column(Uint32Array);
  private examined = 0;

  constructor(query: SampleQuery) {
    this.query = query;
  }

  private compare(sample: number): Pick<SampleRow, 'depth' | 'agreed' | 'diverges'> {
    const { tables, pointers } = this.query;
    const [truth, chain] = [userFrames(tables, sample), userFrames(pointers, sample)];
    let agreed = 0;
    while (agreed < truth.length && truth[agreed] === chain[agreed]) agreed++;
    const sites = truth.map((id) => tables.sites.all[id]);
    const within = isComplete(stopOf(tables, sample))
      ? depthWithinMain(sites, sites.length)
      : sites.length;
    return { depth: truth.length, agreed, diverges: agreed < within };
  }

  private passes(sample: number): boolean {
    const { filter, tree } = this.query;
    if (filter === 'incomplete') return !isComplete(stopOf(tree.profile, sample));
    if (filter === 'guessed') return (tree.profile.marks.values[sample] & SampleMark.guessed) !== 0;
    return filter === 'all' || this.compare(sample).diverges;
  }

  private catchUp(): void {
    const { tree, node, tables, pointers } = this.query;
    const ready = Math.min(...[tree.profile, tables, pointers].map((each) => each.sampleCount));
    if (this.examined === ready) return;
    tree.weights();
    const below = node === null ? null : tree.markBelow((each) => each === node);
    for (; this.examined < ready; this.examined++) {
      const sample = this.examined;
      if (!tree.includes(sample)) continue;
      if ((!below || below[tree.leafOf(sample)]) && this.passes(sample)) this.matches.push(sample);
    }
  }

  page(offset: number, limit: number): { total: number; rows: SampleRow[] } {
    this.catchUp();
    const samples = this.matches.view().subarray(offset, offset + limit);
    return { total: this.matches.length, rows: Array.from(samples, (index) => this.row(index)) };
  }

  private row(index: number): SampleRow {
    const { tree, node } = this.query;
    const { profile } = tree;
    const [time, tid, marks] = [profile.time, profile.tid, profile.marks].map(
      (c) => c.values[index],
    );
    const userPath = userNodes(tree, index);
    const stop = stopOf(profile, index);
    return {
      index,
      seconds: time / 1e9,
      tid,
      thread: profile.capture.processes.threadName(tid, time),
      leaf: tree.functionAt(userPath.at(0)?.[0] ?? tree.leafOf(index)).name,
      inKernel: (marks & SampleMark.inKernel) !== 0,
      stop,
      complete: isComplete(stop),
      guessed: (marks & SampleMark.guessed) !== 0,
      ...this.compare(index),
      frame:
        node !== null && ['incomplete', 'label'].includes(tree.functionAt(node).kind)
          ? Math.max(0, userPath.length - 1)
          : Math.max(
              0,
              userPath.findIndex((nodes) => nodes.includes(node ?? NO_PARENT)),
            ),
    };
  }
}

/** The tree's nodes for each of a sample's user frames, leaf first: its own, then those inlined. */
export function userNodes(tree: CallTree, sample: number): number[][] {
  tree.weights();
  return tree.stacks
    .pathTo(tree.stackOf(sample))
    .map((each) => tree.nodesOf(each))
    .filter(([node]) => !['kernel', 'incomplete', 'label'].includes(tree.functionAt(node).kind))
    .reverse();
}
