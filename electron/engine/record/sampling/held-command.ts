/** A command that we start, and hold back until the sampler is attached. */
import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { isMainThread } from 'node:worker_threads';
import { readStat } from '../../linux/proc.ts';
import { userEnvironment } from '../../support/environment.ts';
import { errorText, rethrowShortage, UserError } from '../../support/errors.ts';
import { rebuildRemedy } from '../../support/installation.ts';
import { nativeFile } from '../../support/paths.ts';
import { cannotRun, describeExit, type Exit } from '../../support/process-text.ts';
import { endTree, keptBy, listenToKeeper, type CommandHooks, type Reaped } from './keeper.ts';
import type { Launch } from './settings.ts';
import type { Target } from './target.ts';

export interface HeldCommand extends Target {
  /** We are the one to wait for it, and so learn its CPU time. */
  readonly isOurChild: boolean;
  /** Otherwise its keeper waits for it, and for its orphans. This is their CPU time so far. */
  reapedByKeeper(): Reaped | undefined;
  /** To the watcher that stands above it, if one was asked for. */
  readonly watcher: Socket | undefined;
  /** Lets it run. Rejects if it cannot be executed. */
  release(): Promise<void>;
  /** Stops watching it, and ends it if that was asked for. One that is still held never runs. */
  close(): Promise<void>;
}

const STREAMS = {
  inherit: [0, 1, 2],
  ignore: ['ignore', 'ignore', 'ignore'],
  'output-to-stderr': [0, 2, 2],
  collect: ['ignore', 'ignore', 'ignore'],
} satisfies Record<Launch['stdio'], StdioOptions>;

const cannotLaunch = (cause: string): UserError =>
  new UserError(`Cannot start the launcher: ${cause}.`, rebuildRemedy());

async function start(
  { command, stdio, cwd }: Launch,
  hasKeeper: boolean,
  isWatched: boolean,
): Promise<ChildProcess> {
  const keeper = [nativeFile('unspool-keeper'), stdio === 'collect' ? 'collect' : 'pass'];
  const [program, ...args] = [
    ...(isWatched ? [nativeFile('unspool-watcher')] : []),
    ...(hasKeeper ? keeper : []),
    nativeFile('unspool-gate'),
    ...command,
  ];
  const child = spawn(program, args, {
    cwd,
    env: userEnvironment(),
    stdio: [
      ...STREAMS[stdio],
      'pipe',
      hasKeeper ? 'pipe' : 'ignore',
      isWatched ? 'pipe' : 'ignore',
    ],
  });
  await once(child, 'spawn').catch((error: unknown) => {
    rethrowShortage(error);
    throw cannotLaunch(errorText(error));
  });
  return child;
}

function nextByte(gate: Socket): Promise<number | undefined> {
  return new Promise((resolve) => {
    if (gate.destroyed) resolve(undefined);
    gate.once('data', (bytes: Buffer) => resolve(bytes[0]));
    gate.once('close', () => resolve(undefined));
  });
}

/** Starts native/gate.c, which becomes the command when released. */
export async function holdCommand(
  launch: Launch,
  hooks: CommandHooks,
  isWatched: boolean,
): Promise<HeldCommand> {
  const { command, terminate } = launch;
  const hasKeeper = isWatched || terminate || launch.stdio === 'collect';
  const child = await start(launch, hasKeeper, isWatched);
  const watcher = isWatched ? (child.stdio.at(5) as Socket) : undefined;
  const gate = child.stdio[3] as Socket;
  // A broken socket closes too, which is all that we need to know.
  gate.on('error', () => undefined);
  const isHeld = nextByte(gate);

  let exit: Exit | undefined;
  let hasEndedTheRecording = false;
  function onExit(how: Exit): void {
    if (exit) return;
    exit = how;
    hooks.onExit?.(how);
  }
  child.once(hasKeeper ? 'close' : 'exit', (status: number | null, signal: string | null) =>
    onExit({ status, signal }),
  );
  let reaped: Reaped | undefined;
  function onReaped(all: Reaped): void {
    if (all.cpuTicks >= (reaped?.cpuTicks ?? 0)) reaped = all;
  }
  const pid = hasKeeper ? await listenToKeeper(child, { ...hooks, onExit, onReaped }) : child.pid;
  await isHeld;
  if (pid === undefined) throw cannotLaunch('it ended at once');
  const keeperPid = hasKeeper ? readStat(pid)?.parent : undefined;
  const keeperBegan = keeperPid && readStat(keeperPid)?.startTicks;

  return {
    pid,
    command: launch.shownAs ?? command,
    isOurChild: !hasKeeper,
    reapedByKeeper(): Reaped | undefined {
      const stat = keeperPid === undefined ? undefined : readStat(keeperPid);
      if (stat && stat.startTicks === keeperBegan) onReaped(stat.reaped);
      return reaped;
    },
    watcher,
    ending(): string | undefined {
      hasEndedTheRecording = exit !== undefined;
      return exit && describeExit(exit);
    },
    isLeftRunning: () => !terminate && exit === undefined,
    leftBehind: () => (hasKeeper && hasEndedTheRecording ? keptBy(child, isWatched) : []),
    async release(): Promise<void> {
      const answer = nextByte(gate);
      gate.write('\0');
      const errno = await answer;
      if (errno !== undefined) throw cannotRun(command[0], errno);
    },
    async close(): Promise<void> {
      gate.destroy();
      watcher?.destroy();
      // What a finished command leaves behind, such as a build tool's daemon, is meant to stay.
      if (terminate && !hasEndedTheRecording) await endTree(child, isWatched);
      child.stdio[4]?.destroy();
      // Only this thread can wait for its child, and a worker that stays keeps no program alive.
      if (isMainThread) child.unref();
    },
  };
}
