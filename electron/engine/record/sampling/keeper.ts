/** Our side of native/keeper.c, under which lies all that a command has started. */
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { descendantsOf, MILLISECONDS_PER_TICK, type ProcessStat } from '../../linux/proc.ts';
import { attempt } from '../../support/errors.ts';
import { signalName, type Exit } from '../../support/process-text.ts';

export interface CommandHooks {
  /** With `isAfterGap`, the command wrote too fast, and some of what came before is left out. */
  onOutput?(bytes: Uint8Array, isAfterGap: boolean): void;
  onExit?(exit: Exit): void;
}

const KINDS = ['started', 'ended', 'output', 'output-after-gap', 'reaped'] as const;
const HEADER_BYTES = 8;
/** How long a process has to answer SIGTERM, and then SIGKILL, which another user's never gets. */
const GRACE_MS = 3000;
const KILLING_MS = 1000;
const POLL_MS = 10;

function exitOf(waitStatus: number): Exit {
  const signal = waitStatus & 0x7f;
  return signal === 0
    ? { status: waitStatus >> 8, signal: null }
    : { status: null, signal: signalName(signal) ?? `signal ${signal}` };
}

/** The CPU time of the processes that one has waited for. */
export type Reaped = ProcessStat['reaped'];

function reapedOf(times: Buffer): Reaped {
  const ticksAt = (at: number): number =>
    Number(times.readBigUInt64LE(at)) / 1000 / MILLISECONDS_PER_TICK;
  return { cpuTicks: ticksAt(0) + ticksAt(8), systemTicks: ticksAt(8) };
}

/** Resolves with the command's pid, or without one if the keeper could not start it. */
export function listenToKeeper(
  keeper: ChildProcess,
  hooks: CommandHooks & { onReaped(all: Reaped): void },
): Promise<number | undefined> {
  const socket = keeper.stdio[4] as Socket;
  let unread = Buffer.alloc(0);
  return new Promise((resolve) => {
    socket.on('error', () => undefined);
    socket.on('close', () => resolve(undefined));
    socket.on('data', (bytes: Buffer) => {
      unread = Buffer.concat([unread, bytes]);
      while (unread.length >= HEADER_BYTES) {
        const [kind, value] = [KINDS[unread.readUInt32LE(0)], unread.readUInt32LE(4)];
        const end = HEADER_BYTES + (kind === 'started' || kind === 'ended' ? 0 : value);
        if (unread.length < end) return;
        if (kind === 'started') resolve(value);
        else if (kind === 'ended') hooks.onExit?.(exitOf(value));
        else if (kind === 'reaped') hooks.onReaped(reapedOf(unread.subarray(HEADER_BYTES)));
        else hooks.onOutput?.(unread.subarray(HEADER_BYTES, end), kind === 'output-after-gap');
        unread = unread.subarray(end);
      }
    });
  });
}

const isAlive = (keeper: ChildProcess): boolean =>
  keeper.exitCode === null && keeper.signalCode === null;

/**
 * The keeper ends with the last of these. Until we have waited for it, its id is its own.
 * With `isWatched`, our child is the watcher, and the keeper is that one's child.
 */
export function keptBy(keeper: ChildProcess, isWatched: boolean): number[] {
  if (keeper.pid === undefined || !isAlive(keeper)) return [];
  return descendantsOf(keeper.pid).slice(isWatched ? 1 : 0);
}

export async function endTree(keeper: ChildProcess, isWatched: boolean): Promise<void> {
  function send(...signals: NodeJS.Signals[]): void {
    for (const pid of keptBy(keeper, isWatched))
      for (const signal of signals) attempt(() => process.kill(pid, signal));
  }
  send('SIGTERM', 'SIGCONT');
  const began = performance.now();
  while (isAlive(keeper) && performance.now() - began < GRACE_MS + KILLING_MS) {
    if (performance.now() - began > GRACE_MS) send('SIGKILL');
    await sleep(POLL_MS);
  }
}
