/** Provokes a fault, reads its remedy, and lets a test do just what that says. */
import { writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { json, recordPid } from './cli.ts';
import { scratchPath, tool } from './machine.ts';
import { compile, start } from './subjects.ts';

export const curable = (flags) => compile('curable.c', `-O2 -g ${flags}`);

export const withFrameOf = (bytes, flags = '') =>
  curable(`-DFRAME_BYTES=${bytes} -DSTRIDE=512 ${flags}`.trim());

/** The same program, with this assembly as the body of `middle`. */
export function withAssembly(body) {
  const source = scratchPath('middle.s');
  const head = '.text\n.globl middle\n.type middle,@function\nmiddle:';
  const tail = '.size middle,.-middle\n.section .note.GNU-stack,"",@progbits';
  writeFileSync(source, `${head}\n${body.replaceAll('; ', '\n')}\n${tail}\n`);
  return compile(`curable.c ${source}`, '-O2 -g');
}

const CURED = 0.9;

async function completeShare(input, ...flags) {
  const { samples, complete } = await json('health', input, ...flags);
  return complete / samples;
}

async function hadTables(capture) {
  const { samples, ebpf } = await json('health', capture);
  const late = ebpf.stops.filter(({ code }) => ['table-not-loaded', 'unknown-code'].includes(code));
  return late.reduce((sum, stop) => sum + stop.samples, 0) < 0.1 * samples;
}

export async function record(program, flags = [], args = []) {
  await using subject = await start(program, args);
  // On a busy machine, the kernel's tables can take most of a short recording to arrive.
  for (let seconds = 0.2; ; seconds *= 3) {
    const capture = await recordPid(subject.pid, ['--no-kernel', '-d', seconds, ...flags]);
    if (!flags.includes('ebpf') || seconds > 5 || (await hadTables(capture))) return capture;
  }
}

/** Later reads and inferred rules begin a moment after the first sample, which on a busy machine is much of a short recording. */
export async function recordSettled(program, flags = []) {
  for (let seconds = 0.3; ; seconds *= 4) {
    const capture = await record(program, [...flags, '-d', seconds]);
    if (seconds > 4 || (await completeShare(capture)) >= CURED) return capture;
  }
}

export function perfRecord(program, flags, length = 1500) {
  const path = scratchPath('perf.data');
  const event = flags.includes('-e') ? [] : ['-e', 'cpu-clock:u'];
  // The thread that listens for BPF events takes a second to stop.
  tool('perf', [
    'record',
    '-qN',
    '--no-bpf-event',
    '-F',
    '999',
    ...event,
    ...flags,
    '-o',
    path,
    program,
    String(length),
  ]);
  return path;
}

export async function coreOf(program, args = []) {
  await using subject = await start(program, args);
  const path = scratchPath('core');
  tool('gdb', ['-nx', '-batch', '--readnever', '-p', String(subject.pid), '-ex', `gcore ${path}`]);
  return path;
}

/** The remedy of the commonest stop, which must have this code. */
export async function remedyOf(code, input, ...flags) {
  const { stops } = await json('health', input, ...flags);
  const [commonest] = stops.toSorted((a, b) => b.samples - a.samples);
  expect(commonest.code).toBe(code);
  return commonest.remedy;
}

/** The words of a remedy that match, as arguments for a command. */
export function wordsOf(remedy, pattern) {
  expect(remedy).toMatch(pattern);
  return pattern.exec(remedy)[0].split(' ');
}

export async function expectCured(input, ...flags) {
  expect(await completeShare(input, ...flags)).toBeGreaterThanOrEqual(CURED);
}
