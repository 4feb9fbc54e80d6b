/** A sample that the recorder has put together, with an event and a weight of its own. */
import { RecordType, type PerfRecord } from '../../formats/perf-events/records.ts';
import { RegisterAbi, type Sample } from '../../process/samples/sample.ts';

export type StackReader = (sample: Sample) => void;

export interface MadeSample extends PerfRecord {
  event: number;
  period: number;
  /** It stands for time on a CPU, at a known stack. */
  isCpuTime: boolean;
  readStack: StackReader | null;
}

const NOTHING = new DataView(new ArrayBuffer(0));

export function madeSample(
  { time, pid, tid }: Pick<PerfRecord, 'time' | 'pid' | 'tid'>,
  content: Pick<MadeSample, 'event' | 'period' | 'isCpuTime' | 'readStack'>,
): MadeSample {
  const type = RecordType.madeSample;
  return {
    type,
    misc: 0,
    time,
    pid,
    tid,
    cpu: 0,
    eventId: 0,
    batch: NOTHING,
    start: 0,
    end: 0,
    ...content,
  };
}

export const isMade = (record: PerfRecord): record is MadeSample =>
  record.type === RecordType.madeSample;

export function readMade(
  { time, pid, tid, event, period, readStack }: MadeSample,
  sample: Sample,
): void {
  sample.kernelDepth = sample.userDepth = sample.ebpfDepth = sample.ebpfStop = sample.labelSet = 0;
  sample.cpu = sample.stackOffset = sample.stackLength = 0;
  [sample.abi, sample.inKernel] = [RegisterAbi.none, false];
  sample.readings.clear();
  sample.runtimeWords.clear();
  readStack?.(sample);
  Object.assign(sample, { time, pid, tid, event, period, laterRead: null });
}

/** A record that is kept for long must not keep its whole batch alive. */
export function detached(record: PerfRecord): PerfRecord {
  const batch = new DataView(record.batch.buffer.slice(record.start, record.end));
  return { ...record, batch, start: 0, end: batch.byteLength };
}
