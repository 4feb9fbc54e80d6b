/** Checks of wall-clock profiles and snapshots, for the tests and the benchmark. */
import { readFileSync, readdirSync } from 'node:fs';
import { json, succeed } from './cli.ts';
import { scratchPath } from './machine.ts';
import { compile } from './subjects.ts';

export const threaded = (source, flags = '') => compile(source, `-O2 -g -pthread ${flags}`.trim());

/** Returns the capture, and the JSON that the command printed. */
export async function recordPrinting(flags, command, options = {}) {
  const capture = scratchPath('waits.unspool');
  const { stdout, stderr } = await succeed(
    ['record', '-o', capture, '--no-keep-binaries', ...flags, '--', ...command],
    options,
  );
  return { capture, stderr, printed: JSON.parse(stdout) };
}

/** For each way in which waits.c spends its time, the share in the profile less the true one, in points. */
export async function errorsOfWall(backend, seconds, scale, options) {
  const { capture, printed } = await recordPrinting(
    ['--wall', '--backend', backend],
    [threaded('waits.c'), seconds, scale],
    options,
  );
  const { functions, total } = await json('report', capture, '--label', 'thread=waits');
  const lifetime = Object.values(printed).reduce((sum, each) => sum + each);
  const errors = Object.entries(printed).map(([name, spent]) => {
    const found = functions.find((each) => each.function === name)?.total ?? 0;
    return 100 * (found / total - spent / lifetime);
  });
  return { capture, worst: Math.max(...errors.map(Math.abs)), accounted: total / 1e9 / lifetime };
}

export function areAllBlocked(pid) {
  const isBlocked = (tid) =>
    !readFileSync(`/proc/${pid}/task/${tid}/syscall`, 'utf8').startsWith('running');
  return readdirSync(`/proc/${pid}/task`).every(isBlocked);
}
