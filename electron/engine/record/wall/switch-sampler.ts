import {
  readSample,
  RecordType,
  splitRecords,
  type PerfRecord,
} from '../../formats/perf-events/records.ts';
import { onlineCpus } from '../../linux/proc.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { errorCode, errorText } from '../../support/errors.ts';
import { addon, type NativeSampler } from '../../support/native.ts';
import { grouped } from '../../support/text.ts';
import { eventOptions, hostArchitecture } from '../perf/access.ts';
import { COUNTED_EVENTS } from '../sampling/counted-events.ts';
import { Sampler } from '../sampling/sampler.ts';
import { SWITCH_STACK_BYTES } from './wall-events.ts';

/** A copy at each switch would slow a program that switches more often than this, each second. */
const HIGHEST_RATE = 20_000;
const SHORTEST_RATE_NS = 50e6;

/** Has the kernel copy a thread's stack whenever that leaves a CPU. It gives up, and says so, rather than fail. */
export class SwitchSampler extends Sampler {
  private native: NativeSampler | undefined;
  private readonly arch = hostArchitecture();
  private readonly note: (text: string) => void;
  private collectedAt = 0;

  constructor(epoch: bigint, note: (text: string) => void) {
    super(epoch);
    this.note = note;
    const { type, config } = COUNTED_EVENTS['context-switches'];
    const options = {
      ...eventOptions(1, SWITCH_STACK_BYTES, true),
      type,
      config,
      period: 1,
      switches: true,
    };
    this.trying(() => (this.native = new (addon().Sampler)(options, onlineCpus())));
  }

  get isOn(): boolean {
    return this.native !== undefined;
  }

  private trying(action: () => void): void {
    try {
      action();
    } catch (error) {
      if (errorCode(error) === undefined) throw error;
      if (errorCode(error) !== 'ESRCH') this.giveUp(`the kernel refused (${errorText(error)})`);
    }
  }

  giveUp(cause: string): void {
    this.close();
    this.note(
      `Stacks are no longer taken at context switches, as ${cause}. Waits are sampled at intervals instead.`,
    );
  }

  protected attachThread(_pid: number, tid: number, atExec: boolean): boolean {
    this.trying(() => this.native?.attach(tid, atExec));
    return true;
  }

  protected collect(into: PerfRecord[]): number {
    const [now, first] = [this.now(), into.length];
    if (this.native) splitRecords(this.native.take(), this.kernelEpoch, into);
    const types = into.slice(first).map(({ type }) => type);
    const count = types.filter((type) => type === RecordType.sample).length;
    const rate = (1e9 * count) / Math.max(SHORTEST_RATE_NS, now - this.collectedAt);
    this.collectedAt = now;
    if (rate > HIGHEST_RATE) this.giveUp(`the target makes over ${grouped(HIGHEST_RATE)} a second`);
    else if (types.includes(RecordType.lost))
      this.giveUp('they came faster than they could be read');
    return now;
  }

  /** A sample ends with the count of bytes that the kernel copied. */
  isCut({ batch, end }: PerfRecord): boolean {
    return batch.getUint32(end - 8, true) >= SWITCH_STACK_BYTES;
  }

  readSample(record: PerfRecord, sample: Sample): void {
    readSample(record, this.arch, sample);
    sample.inKernel = false;
  }

  disable(): number {
    this.native?.disable();
    return 0;
  }

  close(): void {
    this.native?.close();
    this.native = undefined;
  }
}
