/** Time that goes unsampled without the kernel counting any loss. Each cause is told once. */
import {
  fields,
  readName,
  readTask,
  RecordType,
  type PerfRecord,
} from '../formats/perf-events/records.ts';
import { kernelSetting, onlineCpus } from '../linux/proc.ts';
import { typedCommand } from '../support/installation.ts';

export class BlindSpots {
  private readonly tell: (text: string) => void;
  private readonly told = new Set<string>();
  private readonly cpus = new Set(onlineCpus());
  /** The programs that processes have begun to exec, until their first mapping. */
  private readonly starting = new Map<number, string>();

  constructor(tell: BlindSpots['tell']) {
    this.tell = tell;
  }

  private once(cause: string, describe: () => string): void {
    if (this.told.has(cause)) return;
    this.told.add(cause);
    this.tell(describe());
  }

  examine(record: PerfRecord): void {
    switch (record.type) {
      case RecordType.comm: {
        const { pid, name, exec } = readName(fields(record), record.misc);
        if (exec) this.starting.set(pid, name);
        return;
      }
      case RecordType.mmap2:
        return void this.starting.delete(record.pid);
      case RecordType.lost:
        return this.starting.clear();
      case RecordType.exit:
        return this.examineExit(readTask(fields(record)).tid);
      case RecordType.throttle:
        return this.once('throttle', () => {
          const limit = kernelSetting('perf_event_max_sample_rate');
          return `The kernel throttled sampling, so some time is under-counted. Set -F well below kernel.perf_event_max_sample_rate, which is ${limit}.`;
        });
    }
  }

  /** The kernel takes its events off a program that gains privilege, and reports that as an exit. */
  private examineExit(tid: number): void {
    const name = this.starting.get(tid);
    if (name === undefined) return;
    this.starting.delete(tid);
    this.once(
      `exec ${name}`,
      () =>
        `The kernel stopped sampling process ${tid} when it ran ${name}, which is setuid or setgid, has capabilities or is unreadable. To sample it and its children, attach once it runs: sudo ${typedCommand()} record --pid PID`,
    );
  }

  /** Events are opened for each CPU, when a thread is attached. */
  checkCpus(): void {
    for (const cpu of onlineCpus().filter((each) => !this.cpus.has(each))) {
      this.once(
        `cpu ${cpu}`,
        () =>
          `CPU ${cpu} came online during the recording, and time on it is not sampled. Record again.`,
      );
    }
  }
}
