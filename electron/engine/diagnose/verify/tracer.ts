/** Runs native/tracer, which ends the command and all its children whenever it ends itself. */
import { spawn, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { userEnvironment } from '../../support/environment.ts';
import { errorText, UserError } from '../../support/errors.ts';
import { rebuildRemedy } from '../../support/installation.ts';
import { nativeFile } from '../../support/paths.ts';
import { cannotRun, errnoText, signalName } from '../../support/process-text.ts';
import { MessageSplitter, type Message } from './messages.ts';

export interface TracedCommand {
  command: string[];
  /** Where its standard output goes. */
  output: 'stdout' | 'stderr' | 'nowhere';
  stepsEverything: boolean;
  maxSteps: number;
}

const STDIO: Record<TracedCommand['output'], StdioOptions> = {
  stdout: [0, 1, 2, 'pipe'],
  stderr: [0, 2, 2, 'pipe'],
  nowhere: ['ignore', 'ignore', 'ignore', 'pipe'],
};

/** In the order of `Failure` in native/tracer/channel.h. */
function failureOf(message: Message, program: string): UserError {
  const errno = message.field(1);
  const cause = errnoText(errno);
  return [
    new UserError(
      `Cannot trace ${program}: ${cause}.`,
      'ptrace must be allowed: set kernel.yama.ptrace_scope to 1 or 0, give a container --cap-add SYS_PTRACE, and do not run under strace -f or a debugger.',
    ),
    cannotRun(program, errno),
    new UserError(
      `Cannot read the memory of ${program} or of a child of it: ${cause}.`,
      'Make the program readable, or run as root.',
    ),
    new UserError(`${program} runs 32-bit code.`, 'Build it for 64 bits.'),
  ][message.field(0)];
}

/** A status from waitpid, as a sentence. */
export function describeExit(status: number): string {
  const signal = status & 0x7f;
  if (signal === 0) return `The command exited with status ${status >> 8}.`;
  return `The command was ended by ${signalName(signal) ?? `signal ${signal}`}.`;
}

/** Hands each message to `receive`, and sends back what that returns. No process outlives this. */
export async function trace(
  { command, output, stepsEverything, maxSteps }: TracedCommand,
  receive: (message: Message) => Uint8Array | undefined,
  stop?: AbortSignal,
): Promise<void> {
  const args = [stepsEverything ? 'all' : 'function', String(maxSteps), ...command];
  const tracer = spawn(nativeFile('unspool-tracer'), args, {
    stdio: STDIO[output],
    env: userEnvironment(),
  });
  await once(tracer, 'spawn').catch((error: unknown) => {
    throw new UserError(`Cannot start the tracer: ${errorText(error)}.`, rebuildRemedy());
  });
  const exited = once(tracer, 'exit');
  const socket = tracer.stdio[3] as Socket;
  const end = (): void => void tracer.kill('SIGTERM');
  stop?.addEventListener('abort', end);
  if (stop?.aborted) end();
  try {
    const splitter = new MessageSplitter();
    for await (const chunk of socket as AsyncIterable<Buffer>) {
      for (const message of splitter.split(chunk)) {
        if (message.type === 'failed') throw failureOf(message, command[0]);
        const answer = receive(message);
        if (answer) socket.write(answer);
      }
    }
  } catch (error) {
    // A socket that breaks means that the tracer has died, which is told below.
    if (error instanceof UserError || error !== socket.errored) {
      end();
      throw error;
    }
  } finally {
    stop?.removeEventListener('abort', end);
    await exited;
  }
  if (tracer.exitCode === 0 || stop?.aborted) return;
  throw new UserError(
    `The tracer was ended by ${tracer.signalCode ?? 'a failure'}, and the command with it.`,
    'Run it again; if nothing killed it, please report this.',
  );
}
