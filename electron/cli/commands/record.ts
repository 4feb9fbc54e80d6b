import type { Command } from 'commander';
import { counted, grouped } from '../../engine/support/text.ts';
import {
  conflictIn,
  COUNTED_EVENTS,
  type EventName,
  type RecordSettings,
} from '../../library/choices.ts';
import { recordHere } from '../../library/recording/record.ts';
import { tell, warn } from '../shared/output.ts';
import { StatusLine } from '../shared/status-line.ts';
import { STOP_SIGNALS } from '../shared/stop-signals.ts';
import { tuneForLongRun } from '../shared/v8-tuning.ts';

interface Flags {
  pid?: number;
  output: string;
  frequency: number;
  duration?: number;
  stackSize?: number;
  kernel: boolean;
  keepBinaries: boolean;
  terminate?: boolean;
  backend: RecordSettings['backend'];
  wall?: boolean;
  event?: EventName | 'cpu-clock';
  period?: number;
  tableBudget?: number;
  audit?: boolean;
}

export async function run(command: string[], flags: Flags, self: Command): Promise<void> {
  const { pid, output, terminate = false, backend, tableBudget, audit } = flags;
  if ((pid === undefined) === (command.length === 0)) {
    self.error('error: name either a process, with --pid PID, or a command, after --');
  }
  if (pid !== undefined && terminate) self.error('error: --terminate is for a launched command');
  if (backend !== 'ebpf' && (audit || tableBudget !== undefined)) {
    self.error('error: --audit and --table-budget are for --backend ebpf');
  }
  const { wall, period } = flags;
  const event = flags.event === 'cpu-clock' ? undefined : flags.event;
  const conflict = conflictIn({ event, period, wall, backend });
  if (conflict) self.error(`error: ${conflict}`);
  if (event && self.getOptionValueSource('frequency') === 'cli')
    self.error(`error: -F is for sampling on time. Set the rate of ${event} with -c`);
  const rate = event
    ? `once in ${grouped(period ?? COUNTED_EVENTS[event].period)} ${event}`
    : `at ${flags.frequency} Hz`;

  const stop = new AbortController();
  let skip: AbortController | undefined;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      skip?.abort();
      stop.abort(`Interrupted by ${signal === 'SIGINT' ? 'Ctrl-C' : signal}.`);
    });
  }
  const status = new StatusLine();
  const summary = await recordHere(
    {
      target: pid === undefined ? { command, stdio: 'inherit', terminate } : { pid },
      output,
      frequency: flags.frequency,
      stackBytes: flags.stackSize,
      kernel: flags.kernel,
      keepBinaries: flags.keepBinaries,
      seconds: flags.duration,
      backend,
      wall,
      event,
      period,
      tableBudget,
      audit,
    },
    {
      stop: stop.signal,
      onStart(id) {
        tuneForLongRun();
        tell(`Sampling process ${id} ${rate}. Ctrl-C stops.`);
      },
      onWait: () => tell(`Waiting for a reader of the pipe ${output}. Ctrl-C stops.`),
      onCopying(bytes) {
        status.clear();
        tell(
          `Sampling has ended. Keeping copies of ${grouped(Math.ceil(bytes / 1e6))} MB of binaries, so that the capture outlives them. Ctrl-C skips that, and keeps every sample.`,
        );
        return (skip = new AbortController()).signal;
      },
      onChoice: tell,
      onNote: (note) => warn([note]),
      onProgress(samples, lost) {
        // A launched command shares the terminal, and its output must not be overwritten.
        if (pid !== undefined) status.show(`${counted(samples, 'sample')}, ${grouped(lost)} lost`);
      },
    },
  ).finally(() => status.clear());

  const { reason, samples, lost, seconds, bytes } = summary;
  tell(
    `${reason} Wrote ${counted(samples, 'sample')} (${grouped(lost)} lost, ${seconds.toFixed(1)} s, ${counted(bytes, 'byte')}) to ${output}.`,
  );
  warn(summary.warnings);
  if (summary.leftRunning) {
    tell(
      `The command is still running, as process ${summary.pid}. --terminate would have ended it.`,
    );
  }
}
