import { describe, expect, test } from 'vitest';
import { succeed } from '../../support/cli.ts';
import { CROSSED } from '../../support/growth.ts';
import { walkAll } from '../../support/imports.ts';
import { scratchPath } from '../../support/machine.ts';
import { recordAtLeast } from '../../support/recording.ts';
import { compile, NO_FP, start } from '../../support/subjects.ts';

const plugin = (name) =>
  compile('plugin.c', `${NO_FP} -shared -fPIC -Wl,-Bsymbolic -DWORK=${name} -DTURNS=500000`);
const [host, ...libraries] = [compile('reloader.c'), plugin('alpha'), plugin('beta')];
const OLD_KERNEL = { LD_PRELOAD: compile('no-map-queries.c', '-shared -fPIC') };
const PTRACE = ['--backend', 'ptrace'];

async function record(flags, env = {}) {
  const capture = scratchPath('reloading.unspool');
  await succeed(['record', '-o', capture, '-F', 1999, '--no-keep-binaries', ...flags], {
    env: { ...process.env, ...env },
  });
  return capture;
}

function expectRightNames(capture) {
  const { count } = walkAll(capture);
  expect(count(CROSSED)).toBe(0);
  expect(count(';main;first;run;alpha')).toBeGreaterThan(5);
  expect(count(';main;second;run;beta')).toBeGreaterThan(5);
}

describe('a library that takes the place of another never gets its names', () => {
  const launch = ['--', host, ...libraries, 500];

  test.for([
    ['the ptrace sampler', PTRACE],
    ['the ptrace sampler, on a kernel without PROCMAP_QUERY', PTRACE, OLD_KERNEL],
    ['the ptrace sampler, by the wall clock', [...PTRACE, '--wall']],
    ['the perf sampler, by the wall clock', ['--backend', 'perf', '--wall']],
  ])('with %s', async ([, flags, env]) =>
    expectRightNames(await record([...flags, ...launch], env)),
  );

  test('with the ptrace sampler, in a process that was running already', async () => {
    await using running = await start(host, [...libraries, -1]);
    expectRightNames(await recordAtLeast(200, running.pid, PTRACE));
  });
});
