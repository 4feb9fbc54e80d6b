import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Request, RunStatus } from '../contract/contract.ts';
import type { RecordingPlan } from '../contract/recording-request.ts';
import { commandLine, hasEnded, processIds, readStat, threadName } from '../engine/linux/proc.ts';
import type { Ask } from '../engine/record/sampling/elevation.ts';
import type { RecordSettings } from '../engine/record/sampling/settings.ts';
import { UserError } from '../engine/support/errors.ts';
import { nativeFile } from '../engine/support/paths.ts';
import { describeExit } from '../engine/support/process-text.ts';
import { LiveRecording } from '../library/recording/live-recording.ts';
import { claimRecording } from './recording-claims.ts';
import { newRecordingPath } from './recordings.ts';
import { shellLine } from './shell-line.ts';

/** A command that fails within this time, with so few samples, has shown nothing but its failure. */
const FIRST_MOMENT_MS = 500;
const FEWEST_SAMPLES = 20;
/** By these a shell, or the dynamic loader, says that a program could not be run. */
const NOT_RUN = [126, 127];
const POLL_MS = 10;
const LINES_IN_AN_ERROR = 3;

type Process = Extract<RecordingPlan['target'], { pid: number }>;

function processOf(pid: number): Process {
  return { pid, startTicks: readStat(pid)?.startTicks ?? 0, command: commandLine(pid) };
}

export function planOf({ target, ...sampling }: Request<'startRecording'>): RecordingPlan {
  return {
    ...sampling,
    target: 'pid' in target ? processOf(target.pid) : { ...target, cwd: process.cwd() },
  };
}

function describePlan({ target }: RecordingPlan): string {
  if (target === 'demo') return 'the demo';
  return 'pid' in target ? target.command.join(' ') : target.shellCommand;
}

export const describeRepeat = (plan: RecordingPlan): string =>
  `${plan.isSnapshot ? 'a snapshot of ' : ''}${describePlan(plan)}${plan.asRoot ? ' as administrator' : ''}`;

/** What a capture of it has as its command. */
export function commandOf(plan: RecordingPlan): string {
  return plan.target === 'demo' ? nativeFile('unspool-demo') : describePlan(plan);
}

/** The user's consent to a root recorder holds for further recordings of the same process. */
export function withConsent(plan: RecordingPlan, last: RecordingPlan | undefined): RecordingPlan {
  return last?.asRoot && isDeepStrictEqual(last.target, plan.target)
    ? { ...plan, asRoot: true }
    : plan;
}

/** The plan with its process as it is now: a rebuilt service has restarted under another id. */
export function renewed(plan: RecordingPlan): RecordingPlan {
  const { target } = plan;
  if (target === 'demo' || !('pid' in target)) return plan;
  if (!hasEnded(target.pid) && processOf(target.pid).startTicks === target.startTicks) return plan;
  const isAlike = (pid: number): boolean =>
    target.command.length > 0 && commandLine(pid).join('\0') === target.command.join('\0');
  // A server's workers have its command line, and are recorded with it.
  const found = processIds().filter((pid) => isAlike(pid) && !isAlike(readStat(pid)?.parent ?? 0));
  if (found.length === 1) return { ...plan, target: processOf(found[0]) };
  throw new UserError(
    `Process ${target.pid} has ended, and ${found.length || 'no'} others run ${describePlan(plan)}.`,
    found.length === 0 ? 'Start it again first.' : 'Attach to the one that you mean.',
  );
}

interface Prepared {
  target: RecordSettings['target'];
  program: string;
  isShell: boolean;
}

async function prepare({ target }: RecordingPlan): Promise<Prepared> {
  if (target === 'demo') {
    const command = [nativeFile('unspool-demo')];
    return {
      target: { command, stdio: 'collect', terminate: true },
      program: 'demo',
      isShell: false,
    };
  }
  if ('pid' in target)
    return { target: { pid: target.pid }, program: threadName(target.pid), isShell: false };
  const { shellCommand, terminate, cwd } = target;
  if (!existsSync(cwd))
    throw new UserError(`The command ran in ${cwd}, which is gone.`, 'Launch it afresh.');
  const { command, ...line } = await shellLine(shellCommand);
  return {
    ...line,
    target: { command, shownAs: [shellCommand], cwd, stdio: 'collect', terminate },
  };
}

/** A recording that the workbench has started, with its command if it launched one. */
export class Run {
  readonly recording: LiveRecording;
  readonly path: string;
  /** Lets other workbenches see it. */
  readonly release: () => void;
  private readonly prepared: Prepared;

  private constructor(
    recording: LiveRecording,
    path: string,
    prepared: Prepared,
    release: () => void,
  ) {
    this.recording = recording;
    this.path = path;
    this.prepared = prepared;
    this.release = release;
  }

  static async start(plan: RecordingPlan, ask: Ask): Promise<Run> {
    const prepared = await prepare(plan);
    const output = newRecordingPath(prepared.program);
    const release = claimRecording(output);
    try {
      const recording = await LiveRecording.start(
        { ...plan, target: prepared.target, output },
        { ask, asRoot: plan.asRoot },
      );
      const run = new Run(recording, output, prepared, release);
      if (plan.target !== 'demo' && run.isLaunched) await run.requireStart();
      return run;
    } catch (error) {
      release();
      throw error;
    }
  }

  get isLaunched(): boolean {
    return 'command' in this.prepared.target;
  }

  get hasFailed(): boolean {
    return this.recording.exit !== null && this.recording.exit.status !== 0;
  }

  private async requireStart(): Promise<void> {
    const { recording } = this;
    const deadline = performance.now() + FIRST_MOMENT_MS;
    while (recording.exit === null && performance.now() < deadline) await sleep(POLL_MS);
    const { exit } = recording;
    if (exit === null || !this.hasFailed) return;
    const ending = await recording.ended;
    const wasNotRun = NOT_RUN.includes(exit.status ?? 0);
    if (!wasNotRun && 'recorded' in ending && ending.recorded.samples >= FEWEST_SAMPLES) return;
    rmSync(this.path, { force: true });
    const words = recording.output.lines().slice(-LINES_IN_AN_ERROR).join(' ');
    throw new UserError(
      wasNotRun && words
        ? `The command cannot start. ${words}`
        : `${describeExit(exit).slice(0, -1)} before there was anything to profile. ${words}`.trim(),
    );
  }

  status(): RunStatus | null {
    const { target, isShell } = this.prepared;
    if (!('command' in target)) return null;
    const { output, isRunning, exit, pid } = this.recording;
    return {
      hasFailed: this.hasFailed,
      isShell,
      isLeftRunning: !isRunning && exit === null && !hasEnded(pid),
      outputRevision: output.revision,
      lastLine: this.hasFailed ? (output.lines().at(-1) ?? '') : '',
    };
  }
}
