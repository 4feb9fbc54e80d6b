import { Column } from '../../support/columns.ts';
import type { Work } from '../../support/work.ts';
import { isComplete, STOP_CODES, type StopCode } from '../../unwind/stop-reasons.ts';
import { SampleMark, type Profile } from '../model/profile.ts';
import { INCOMPLETE, NO_PARENT } from '../model/stack-profile.ts';
import type { StackVerdict } from '../model/stack-verdict.ts';
import type { CallTree } from './call-tree.ts';
import { ALL_HIDDEN_NAME } from './frame-choice.ts';

/** The three verdicts are `proven`, `complete-guessed` and `incomplete`. `guessed` takes any guess. */
export const SAMPLE_FILTERS = [
  'all',
  'proven',
  'complete-guessed',
  'incomplete',
  'guessed',
  'diverging',
] as const;

const SAMPLES_PER_STEP = 4096;
const JUDGED_PER_STEP = 128;

/** What is made of one sample's frame-pointer walk, against its walk by the tables. */
export interface Judgement {
  outcome: 'agree' | 'wrong' | 'undecided';
  /** The cause, or why it is undecided. */
  reason: string | null;
  message: string | null;
  /** User frames in the table walk, and how many of them the frame-pointer walk shares. */
  depth: number;
  agreed: number;
}

export interface SampleRow extends Judgement {
  index: number;
  seconds: number;
  tid: number;
  thread: string;
  leaf: string;
  inKernel: boolean;
  stop: StopCode;
  complete: boolean;
  guessed: boolean;
  verdict: StackVerdict;
  diverges: boolean;
  /** The user frame, counted from the leaf, that the chosen node stands for. */
  frame: number;
}

export interface SampleQuery {
  tree: CallTree<Profile>;
  /** Only samples that pass through this node. */
  node: number | null;
  filter: (typeof SAMPLE_FILTERS)[number];
  judge: (sample: number) => Judgement;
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

/** What the tree calls the function that holds each of those frames. */
export function userFunctions({ profile, functions }: CallTree<Profile>, sample: number): string[] {
  return userFrames(profile, sample).map((site) => {
    const id = functions.holderOf(site);
    return id === undefined ? profile.sites.all[site].name : functions.all[id].name;
  });
}

function stopOf(profile: Profile, sample: number): StopCode {
  return STOP_CODES[profile.stop.values[sample]];
}

/** The samples that meet a query. It extends itself as its profile grows. */
export class SampleList {
  private readonly query: SampleQuery;
  private readonly matches = new Column(Uint32Array);
  private examined = 0;

  constructor(query: SampleQuery) {
    this.query = query;
  }

  private passes(sample: number): boolean {
    const { filter, tree } = this.query;
    if (filter === 'proven') return tree.profile.verdict(sample) === 'proven';
    if (filter === 'complete-guessed') return tree.profile.verdict(sample) === 'guessed';
    if (filter === 'incomplete') return tree.profile.verdict(sample) === 'broken';
    if (filter === 'guessed') return (tree.profile.marks.values[sample] & SampleMark.guessed) !== 0;
    return this.query.judge(sample).outcome === 'wrong';
  }

  /** It may stop once it has found `enough`. */
  *catchUp(enough = Infinity): Work<void> {
    const { tree, node, filter } = this.query;
    const ready = tree.profile.sampleCount;
    const step = filter === 'diverging' ? JUDGED_PER_STEP : SAMPLES_PER_STEP;
    if (this.examined >= ready || this.matches.length >= enough) return;
    yield* tree.catchUp();
    const start = Math.min(this.examined, ready);
    const chosen = tree.samplesThrough(node, start, ready);
    if (enough === Infinity) this.matches.reserve(chosen.length);
    // Another request may be doing the same, between the same slices.
    while (this.examined < ready && this.matches.length < enough) {
      const end = Math.min(ready, this.examined + step);
      this.examine(chosen.subarray(this.examined - start, end - start), filter === 'all');
      yield end / ready;
    }
  }

  private examine(chosen: Uint8Array, allPass: boolean): void {
    const { matches, examined } = this;
    matches.reserve(chosen.length);
    const { values } = matches;
    let { length } = matches;
    for (let at = 0; at < chosen.length; at++) {
      if (chosen[at] === 1 && (allPass || this.passes(examined + at)))
        values[length++] = examined + at;
    }
    matches.length = length;
    this.examined += chosen.length;
  }

  /** Judging a row reads its sample again, which takes a while if the rows lie far apart. */
  *page(offset: number, limit: number): Work<{ total: number; rows: SampleRow[] }> {
    const samples = this.matches.view().slice(offset, offset + limit);
    const rows: SampleRow[] = [];
    for (const index of samples) {
      if (rows.length > 0) yield rows.length / samples.length;
      rows.push(this.row(index));
    }
    return { total: this.matches.length, rows };
  }

  private row(index: number): SampleRow {
    const { tree, node } = this.query;
    const { profile } = tree;
    const [time, tid, marks] = [profile.time, profile.tid, profile.marks].map(
      (c) => c.values[index],
    );
    const userPath = userNodes(tree, index);
    const leaf = [
      ...userFrames(profile, index),
      profile.stacks.labels.values[profile.stack.values[index]],
    ]
      .map((site) => tree.functions.holderOf(site))
      .find((id) => id !== undefined);
    const stop = stopOf(profile, index);
    const judgement = this.query.judge(index);
    return {
      index,
      seconds: time / 1e9,
      tid,
      thread: profile.capture.processes.threadName(tid, time),
      leaf: leaf === undefined ? ALL_HIDDEN_NAME : tree.functions.all[leaf].name,
      inKernel: (marks & SampleMark.inKernel) !== 0,
      stop,
      complete: isComplete(stop),
      guessed: (marks & SampleMark.guessed) !== 0,
      verdict: profile.verdict(index),
      ...judgement,
      diverges: judgement.outcome === 'wrong',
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

/**
 * The tree's nodes for each of a sample's user frames, leaf first: its own, then those inlined. A
 * transform can leave a frame with none.
 */
export function userNodes(tree: CallTree, sample: number): number[][] {
  const { stacks, profile } = tree;
  tree.weights();
  return stacks
    .pathTo(tree.stackOf(sample))
    .filter((each) => {
      const id = stacks.labels.values[each];
      return id >= 0 && profile.location(id).module.kind !== 'kernel';
    })
    .map((each) => tree.unweighted.nodesOf(each))
    .reverse();
}
