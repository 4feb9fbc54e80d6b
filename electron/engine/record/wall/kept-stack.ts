import type { PerfRecord } from '../../formats/perf-events/records.ts';
import { Sample } from '../../process/samples/sample.ts';
import { madeSample, readMade } from '../sampling/made-sample.ts';
import type { Sampler } from '../sampling/sampler.ts';
import type { NewCode } from './new-code.ts';
import type { Stack } from './wall-events.ts';

let scratch: Sample | undefined;

/** A stack that is read from a record, which may be kept long after its batch. */
export class KeptStack implements Stack {
  readonly source: Stack['source'];
  isCut?: boolean;
  isPaused?: boolean;
  record: PerfRecord;
  readonly read: Stack['read'];
  /** The last time at which the thread is known to have had this stack. */
  heldAt: number;

  constructor(source: Stack['source'], record: PerfRecord, reader: Pick<Sampler, 'readSample'>) {
    [this.source, this.record, this.heldAt] = [source, record, record.time];
    this.read = (sample) => reader.readSample(this.record, sample);
  }

  /** Written now, it could be given the names of another library. */
  isOutdatedBy(code: NewCode): boolean {
    return code.outdates(() => {
      const content = { event: 0, period: 0, isCpuTime: false, readStack: this.read };
      readMade(madeSample(this.record, content), (scratch ??= new Sample()));
      return scratch;
    }, this.heldAt);
  }
}
