import type { Capture } from '../../process/capture.ts';
import type { SampleStream } from '../../process/samples/sample.ts';
import { ourRecorder } from '../../replay/remedies/controls.ts';
import type { Replay } from '../../replay/replay.ts';
import { UserError } from '../../support/errors.ts';
import { forSurface } from '../../support/surface.ts';
import type { Work } from '../../support/work.ts';
import type { PointerWalkName } from '../../unwind/unwinders.ts';
import { Cures } from './cures.ts';
import { Judge } from './judge.ts';
import { Ledger, type Verdicts } from './ledger.ts';
import { NamedSites } from './named-sites.ts';
import { PairedStacks } from './paired-stacks.ts';

const SAMPLES_PER_STEP = 128;

function requireBothWalks({ sampled, reader }: Capture, against: PointerWalkName): void {
  const withStack = sampled.filter(({ stack }) => stack !== 'none');
  if (sampled.length > 0 && withStack.length === 0) {
    throw new UserError(
      `${reader.path} holds no registers and no stack for the tables to unwind, so there is nothing to compare with.`,
      `Record with ${ourRecorder()}, or with \`perf record --call-graph dwarf\`.`,
    );
  }
  if (
    against === 'kernel-fp' &&
    withStack.length > 0 &&
    !withStack.some(({ hasChain }) => hasChain)
  ) {
    throw new UserError(
      `${reader.path} holds no frame-pointer chains from the kernel.`,
      `${forSurface({ command: 'Compare against fp', window: 'Choose Frame pointers' })}, or record with ${ourRecorder()}.`,
    );
  }
}

/** A capture's frame-pointer walk against its tables, sample by sample. */
export class Comparison {
  readonly stacks: PairedStacks;
  private readonly judge: Judge;
  private readonly ledger: Ledger;
  private readonly stream: SampleStream;
  private done = 0;

  private constructor(replay: Replay, judge: Judge) {
    const { capture, sites } = replay;
    this.stacks = new PairedStacks(sites);
    this.judge = judge;
    this.ledger = new Ledger(new Cures(judge.habits, replay));
    this.stream = capture.samples();
  }

  static async open(replay: Replay, against: PointerWalkName): Promise<Comparison> {
    requireBothWalks(replay.capture, against);
    return new Comparison(replay, await Judge.open(replay, 'auto', against));
  }

  *catchUp(limit: number, includes: (sample: number) => boolean = () => true): Work<void> {
    const { judge } = this;
    const end = Math.min(limit, judge.tables.replay.capture.takenCount);
    while (this.done < end) {
      if (includes(this.done)) {
        judge.run(this.stream.at(this.done));
        const names = new NamedSites(judge.tables);
        this.ledger.add(judge, this.done, names);
        this.stacks.add(judge, this.done, names);
      }
      if (++this.done % SAMPLES_PER_STEP === 0) yield this.done / end;
    }
  }

  get verdicts(): Verdicts {
    return this.ledger.verdicts;
  }
}
