/**
 * Stacks as native/bulk/imports.h reads them. It numbers the distinct spellings of frames, which are
 * its words, so that an importer looks at each only once.
 */
import { Column } from '../../support/columns.ts';
import { bulk } from '../../support/native.ts';
import type { LentTree } from '../../support/prefix-tree.ts';
import type { ParsedProfile } from './parsed-profile.ts';

/** A table in native memory. */
export type Words = { readonly brand: 'words' };

export interface StackBatch {
  /** The words of each stack in turn, root first. */
  frames: Int32Array;
  /** Where each stack ends in `frames`. */
  ends: Int32Array;
  /** For each new word, its start and its end in the bytes that were read. */
  fresh: Uint32Array;
}

export interface SampleBatch extends StackBatch {
  values: Float64Array;
  /** By sample: the word that holds all its labels. */
  labels: Int32Array;
  freshLabels: Uint32Array;
}

interface ImportLoops {
  createWords(): Words;
  splitFolded(words: Words, text: Uint8Array): StackBatch;
  readPprofSamples(
    locations: Words,
    labels: Words,
    bytes: Uint8Array,
    ranges: Uint32Array,
    types: number,
  ): SampleBatch;
  addStacks(
    tree: LentTree,
    batch: StackBatch,
    meanings: { labels: Int32Array; costs: Int32Array },
    leaves: Int32Array,
  ): number;
}

export const importLoops = bulk<ImportLoops>;

/** A batch is of about this much input, or of one stack. */
export const BATCH_BYTES = 128 << 10;

export class WordStacks {
  readonly words = importLoops().createWords();
  private readonly profile: ParsedProfile;
  /** By word: its location, and how many frames that has. One of no frames is skipped. */
  private readonly labels = new Column(Int32Array);
  private readonly costs = new Column(Int32Array);

  constructor(profile: ParsedProfile) {
    this.profile = profile;
  }

  /** Returns each stack's leaf. `locationOf` is given each new word, and may find no frame in it. */
  add(
    batch: StackBatch,
    locationOf: (start: number, end: number) => number | undefined,
  ): Int32Array {
    const { profile, labels, costs } = this;
    const { frames, ends, fresh } = batch;
    for (let at = 0; at < fresh.length; at += 2) {
      const id = locationOf(fresh[at], fresh[at + 1]);
      labels.push(id ?? 0);
      costs.push(id === undefined ? 0 : profile.framesAt(id));
    }
    const leaves = new Int32Array(ends.length);
    const meanings = { labels: labels.view(), costs: costs.view() };
    profile.frames.spend(
      profile.stacks.lend(frames.length + 1, (tree) =>
        importLoops().addStacks(tree, batch, meanings, leaves),
      ),
    );
    return leaves;
  }
}
