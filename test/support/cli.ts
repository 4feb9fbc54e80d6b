/** Runs the built command, as users do. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ROOT, scratchFolder, scratchPath, until } from './machine.ts';
import { start } from './subjects.ts';

/** The Node that npm itself runs on, which is the one that an installed command would get. */
export const SYSTEM_NODE = process.env.npm_node_execpath ?? process.execPath;
export const UNSPOOL = join(ROOT, 'dist/node/unspool.cjs');

export function startUnspool(
  args,
  { script = UNSPOOL, node = SYSTEM_NODE, input, ...options } = {},
) {
  // Even with an environment of its own, a test must not use the user's cache.
  const env = { XDG_CACHE_HOME: process.env.XDG_CACHE_HOME, ...(options.env ?? process.env) };
  const child = spawn(node, [script, ...args.map(String)], { ...options, env });
  child.stdin.end(input);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const done = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output }));
  return {
    child,
    output,
    done,
    waitFor: (stream, pattern) =>
      until(() => {
        const match = pattern.exec(output[stream]);
        if (!match && child.exitCode !== null) throw new Error(`unspool ended: ${output.stderr}`);
        return match;
      }, pattern),
  };
}

export function unspool(args, options) {
  return startUnspool(args, options).done;
}

export async function succeed(args, options) {
  const result = await unspool(args, options);
  if (result.status !== 0) throw new Error(`unspool ${args.join(' ')} failed: ${result.stderr}`);
  return result;
}

export async function json(...args) {
  return JSON.parse((await succeed([...args, '--json'])).stdout);
}

export function parseJsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export async function jsonLines(...args) {
  return parseJsonLines((await succeed([...args, '--json'])).stdout);
}

/** Copying Node or a JVM takes seconds, so only the tests of keeping ask for it, with `KEEPING`. */
export const KEEPING = Symbol('keep binaries');

function recordFlags(flags) {
  return flags.includes(KEEPING)
    ? flags.filter((flag) => flag !== KEEPING)
    : ['--no-keep-binaries', ...flags];
}

export async function recordCommand(command, flags = []) {
  const capture = scratchPath('launched.unspool');
  await succeed(['record', '-o', capture, ...recordFlags(flags), '--', ...command]);
  return capture;
}

export async function recordPid(pid, flags = []) {
  const capture = scratchPath('attached.unspool');
  await succeed(['record', '-o', capture, '--pid', pid, '-d', 0.6, ...recordFlags(flags)]);
  return capture;
}

/** Flags with which a deep stack is cut, and never joined. */
export const FIXED_COPY = ['--no-kernel', '--stack-size', 32768];

/** Enough where every sample must be the same. A share that is held to a threshold needs more. */
export const BRIEFLY = ['--no-kernel', '-d', 0.3];

/** Attaches once the program is under way, so that every sample is in its steady state. */
export async function recordRunning(program, args = [], flags = BRIEFLY) {
  await using subject = await start(program, args);
  return await recordPid(subject.pid, flags);
}

/** Each server has settings and recordings of its own, unless it is given another's `home`. */
export async function serve(...args) {
  const { home = scratchFolder(), script } = typeof args.at(-1) === 'object' ? args.pop() : {};
  const env = { ...process.env, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: home };
  const server = startUnspool(['serve', ...args], { env, script });
  const [url] = await server.waitFor('stdout', /http:\S+(?=\n)/);
  return {
    ...server,
    url,
    home,
    async [Symbol.asyncDispose]() {
      server.child.kill('SIGINT');
      await server.done;
    },
  };
}
