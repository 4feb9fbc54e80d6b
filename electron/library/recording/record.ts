import { lostSamplesWarning } from '../../engine/process/capture.ts';
import { chooseSampler } from '../../engine/record/choose-sampler.ts';
import { record, type RecordHooks, type RecordSummary } from '../../engine/record/recorder.ts';
import { conflictIn, type RecordSettings } from '../../engine/record/sampling/settings.ts';
import { describeFailure, UserError } from '../../engine/support/errors.ts';
import { QueuedPipe } from '../../engine/support/queued-pipe.ts';
import { statusOf } from '../../engine/support/replaced-file.ts';
import { refuseToReplaceTarget, takesStandardOutput } from './output-checks.ts';

export interface Recorded extends RecordSummary {
  /** About the outcome. Those known at the start have gone to `onNote`. */
  warnings: string[];
}

export type Ending = { recorded: Recorded } | { failure: string };

export type Recorder = (settings: RecordSettings, hooks: Hooks) => Promise<Recorded>;

export interface Hooks extends RecordHooks {
  /** The output is a pipe, and nothing begins until it has a reader. */
  onWait?(): void;
  /** Says which sampler `auto` has chosen, and why. */
  onChoice?(text: string): void;
}

function withOwnOutput(settings: RecordSettings, hooks: Hooks): RecordSettings {
  const { target, output } = settings;
  const isTaken = takesStandardOutput(output);
  if (!isTaken || !('command' in target) || target.stdio !== 'inherit') return settings;
  hooks.onNote?.(
    "The capture goes to standard output, so the command's output goes to standard error.",
  );
  return { ...settings, target: { ...target, stdio: 'output-to-stderr' } };
}

async function withSampler(settings: RecordSettings, hooks: Hooks): Promise<RecordSettings> {
  const conflict = conflictIn(settings);
  if (conflict) throw new UserError(conflict);
  if (settings.backend !== 'auto') return settings;
  const { backend, reason } = await chooseSampler(settings);
  hooks.onChoice?.(`The ${backend === 'ebpf' ? 'eBPF' : backend} sampler is chosen. ${reason}`);
  return { ...settings, backend };
}

async function recordToPipe(settings: RecordSettings, hooks: Hooks): Promise<RecordSummary> {
  const { output } = settings;
  const sink = await QueuedPipe.open(output, hooks.stop, () => hooks.onWait?.());
  try {
    const summary = await record(settings, { ...hooks, sink });
    await sink.drain(hooks.stop);
    return summary;
  } catch (error) {
    // What was sampled before a failure is still worth passing on.
    await sink.drain(hooks.stop).catch(() => undefined);
    throw error;
  } finally {
    sink.close();
  }
}

function whyNone({ event, wall }: RecordSettings): string {
  if (event) return `the target had too few ${event}`;
  return wall ? 'the target ended too soon' : 'a process is sampled only while it is on a CPU';
}

/** Records on the caller's own thread, which must stay free. `LiveRecording` has a thread for it. */
export async function recordHere(given: RecordSettings, hooks: Hooks): Promise<Recorded> {
  refuseToReplaceTarget(given);
  const settings = await withSampler(withOwnOutput(given, hooks), hooks);
  const isPipe = statusOf(settings.output)?.isFIFO();
  const summary = await (isPipe ? recordToPipe : record)(settings, hooks);
  const warnings =
    summary.lost > 0
      ? [lostSamplesWarning(summary.lost, settings.backend, settings.event !== undefined)]
      : [];
  if (summary.samples === 0) warnings.push(`There are no samples: ${whyNone(settings)}.`);
  return { ...summary, warnings: [...warnings, ...summary.warnings] };
}

export function endingOf(recording: Promise<Recorded>): Promise<Ending> {
  return recording.then(
    (recorded) => ({ recorded }),
    (error: unknown) => ({ failure: describeFailure(error) }),
  );
}
