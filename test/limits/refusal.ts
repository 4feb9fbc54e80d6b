import { spawnSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { expect } from 'vitest';
import { capped } from '../support/caps.ts';
import { SYSTEM_NODE, UNSPOOL } from '../support/cli.ts';
import { SCALE } from '../support/fuzzing.ts';
import { fileOf } from '../support/profiles.ts';

export const MIB = 1 << 20;
const CPU_SECONDS = 5;

/** Runs the command, which the kernel kills if it goes over the caps. */
export function runCapped(...args) {
  const command = capped(SYSTEM_NODE, [UNSPOOL, ...args], `ulimit -t ${CPU_SECONDS}`);
  return spawnSync('sh', command, { encoding: 'utf8', maxBuffer: 1 << 30, timeout: 60_000 });
}

/** For what takes over half a second. */
export function onlyInLongRun(context) {
  if (SCALE <= 1) context.skip('left to `npm run test:fuzz`');
}

export const SLOW = 'slow';

/** What is damaged may cost only a part of the answer, so the command need not fail. */
export function expectRefusal(args, message) {
  const { signal, stdout, stderr } = runCapped(...args);
  expect({ signal, told: (stderr + stdout).slice(0, MIB) }).toEqual({
    signal: null,
    told: expect.stringContaining(message),
  });
  expect(stderr).not.toContain('Internal error');
}

/** The rest is zeros that take no room. */
export function sparseFile(start, size) {
  const path = fileOf(start);
  truncateSync(path, size);
  return path;
}
