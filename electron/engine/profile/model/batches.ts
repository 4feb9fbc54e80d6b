import { BLOCK } from '../../replay/joins.ts';
import { PlainStacks, type PlainRun, type SampleColumns } from '../../replay/plain-stacks.ts';
import type { Replay } from '../../replay/replay.ts';
import type { SampleStream } from '../../process/samples/sample.ts';
import type { PrefixTree } from '../../support/prefix-tree.ts';
import type { Unwinder } from '../../unwind/unwinders.ts';

const SURVEY_REACH = 2 * BLOCK;

/** Has native code take what it can of a profile's samples, and hands its runs out in order. */
export class Batches {
  /** They go ahead of the profile, so that joins know which later samples are cut without walking them again. */
  readonly looksAhead: boolean;
  private readonly replay: Replay;
  private readonly plain: PlainStacks;
  private readonly tree: PrefixTree;
  private runs: PlainRun[] = [];
  private handedOut = 0;
  /** The first sample that no batch has come to. */
  private reached = 0;

  constructor(replay: Replay, unwinder: Unwinder, stream: SampleStream, tree: PrefixTree) {
    this.looksAhead = unwinder.guesses && replay.outlinesStacks;
    const own = this.looksAhead ? replay.capture.samples() : stream;
    this.plain = new PlainStacks(replay, unwinder, own, this.looksAhead);
    [this.replay, this.tree] = [replay, tree];
  }

  private takeBatch(end: number, columns: SampleColumns): void {
    const { plain, reached: first } = this;
    const runs = plain.intern(first, end, columns, this.tree);
    if (this.looksAhead) this.replay.joins.outlines?.noteBatch(runs, plain.edges);
    this.runs.push(...runs);
    this.reached = Math.min(end, plain.resumeAfter(first, runs.at(-1)?.to ?? first));
  }

  /** The run that starts at a sample, if any does. The columns have room for all samples. */
  runAt(index: number, end: number, columns: SampleColumns): PlainRun | undefined {
    const { sampleCount } = this.replay;
    if (this.reached < Math.min(sampleCount, index + (this.looksAhead ? SURVEY_REACH : 1))) {
      [this.runs, this.handedOut] = [this.runs.slice(this.handedOut), 0];
      const limit = Math.min(sampleCount, end + SURVEY_REACH);
      if (!this.looksAhead) this.takeBatch(end, columns);
      while (this.looksAhead && this.reached < limit) this.takeBatch(limit, columns);
    }
    return this.runs.at(this.handedOut)?.from === index ? this.runs[this.handedOut++] : undefined;
  }
}
