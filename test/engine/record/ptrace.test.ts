import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  json,
  recordCommand,
  recordRunning,
  succeed,
  SYSTEM_NODE,
  unspool,
  UNSPOOL,
} from '../../support/cli.ts';
import { walkAll } from '../../support/imports.ts';
import { needTools, scratchPath } from '../../support/machine.ts';
import { behind } from '../../support/recording.ts';
import { compile, start } from '../../support/subjects.ts';
import { recordPrinting, threaded } from '../../support/waits.ts';

const PTRACE = ['--backend', 'ptrace'];
const statusOf = (pid, field) =>
  new RegExp(`^${field}:\\s*(\\S+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];

test('a stack of any depth is proven, with nothing joined', async () => {
  const capture = await recordRunning(compile('deep-steady.c'), [3000, 100], PTRACE);
  const { samples, proven, joined } = await json('health', capture);
  expect(samples).toBeGreaterThan(10);
  expect({ proven, joined }).toEqual({ proven: samples, joined: 0 });
  expect(walkAll(capture).share(';main(;descend){3000};spin')).toBe(1);
});

test('forks and execs are followed, and the samples stand for the CPU time', async () => {
  const program = compile('deep-steady.c');
  const line = `${program} 2 0.3 & ${program} 4 0.3; wait; exec ${program} 6 0.3`;
  const capture = await recordCommand(['sh', '-c', line], PTRACE);
  const { count } = walkAll(capture);
  for (const depth of [2, 4, 6])
    expect(count(`^_start;.*;main(;descend){${depth}};spin`)).toBeGreaterThan(20);
  const { used, sampled } = (await json('health', capture)).cpuSeconds;
  expect(used).toBeGreaterThan(0.8);
  expect(sampled).toBeLessThan(1.1 * 0.9);
});

test('no wait is interrupted, and no signal is lost', async () => {
  const { printed, capture } = await recordPrinting(
    [...PTRACE, '-F', 4999],
    [threaded('easily-harmed.c'), 1.5],
  );
  expect(printed).toMatchObject({ interrupted: 0, received: printed.sent });
  expect(printed.waits).toBeGreaterThan(100);
  expect(walkAll(capture).count(';waiter')).toBeGreaterThan(10);
});

test('no large transfer is cut short or made longer, and the time in them is sampled', async () => {
  const { printed, capture } = await recordPrinting(PTRACE, [threaded('large-transfers.c'), 8]);
  expect(printed).toEqual({ faults: '', wrong: 0 });
  expect(walkAll(capture).count(';main;transfer;[^;]*getrandom')).toBeGreaterThan(10);
});

test('a transfer over TCP is whole, and its count is true when a signal cuts the rest', async () => {
  const program = threaded('signalled-transfers.c');
  const quiet = await recordPrinting([...PTRACE, '-F', 4999], [program, 15, 0]);
  expect(quiet.printed).toEqual({ shorts: 0, wrong: 0 });
  const { printed } = await recordPrinting([...PTRACE, '-F', 4999], [program, 15, 700]);
  expect(printed.shorts).toBeGreaterThan(0);
  expect(printed.wrong).toBe(0);
});

test('a recorder that is killed leaves nothing stopped or traced', async () => {
  await using subject = await start(compile('deep-steady.c'), [2, 100]);
  const args = [
    UNSPOOL,
    'record',
    ...PTRACE,
    '-F',
    '20000',
    '--pid',
    String(subject.pid),
    '-o',
    scratchPath('killed'),
  ];
  const recorder = spawn(SYSTEM_NODE, args);
  const switches = () => Number(statusOf(subject.pid, 'voluntary_ctxt_switches'));
  await expect.poll(switches, { timeout: 20_000 }).toBeGreaterThan(200);
  recorder.kill('SIGKILL');
  await once(recorder, 'exit');
  let last;
  const isLeftAlone = () => last === (last = switches()) && statusOf(subject.pid, 'State') === 'R';
  await expect.poll(isLeftAlone, { interval: 100, timeout: 10_000 }).toBe(true);
  expect(statusOf(subject.pid, 'TracerPid')).toBe('0');
});

test('a target that is already traced is refused, with its tracer named', async (context) => {
  needTools(context, 'gdb');
  await using subject = await start(compile('deep-steady.c'), [2, 100]);
  await using gdb = await start('gdb', ['-nx', '-q', '--readnever', '-p', String(subject.pid)]);
  await expect
    .poll(() => statusOf(subject.pid, 'TracerPid'), { timeout: 20_000 })
    .toBe(String(gdb.pid));
  const { status, stderr } = await unspool([
    'record',
    ...PTRACE,
    '--pid',
    subject.pid,
    '-o',
    scratchPath('none'),
  ]);
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining(`already traced, by gdb (process ${gdb.pid})`),
  ]);
});

describe('where seccomp forbids perf events', () => {
  const confined = () => behind(`exec ${compile('without-perf.c')}`);
  const record = (capture, ...flags) => [
    'record',
    '-o',
    capture,
    ...flags,
    '--',
    compile('deep-steady.c'),
    2,
    0.2,
  ];

  test("perf's refusal offers ptrace, and auto and doctor choose it and say why", async () => {
    const [options, capture] = [confined(), scratchPath('confined.unspool')];
    expect((await unspool(record(capture), options)).stderr).toContain(
      'Or record with --backend ptrace',
    );
    const { stderr } = await succeed(record(capture, '--backend', 'auto', '--wall'), options);
    expect(stderr).toMatch(/The ptrace sampler is chosen.*seccomp filter refuses perf_event_open/);
    expect(walkAll(capture).count(';main;descend;descend;spin')).toBeGreaterThan(20);
    const { checks } = JSON.parse((await unspool(['doctor', '--json'], options)).stdout);
    expect(checks.find(({ name }) => name === 'sampler').detail).toMatch(/chooses ptrace.*seccomp/);
  });

  test('and only there', async () => {
    const { stderr } = await succeed(record(scratchPath('free.unspool'), '--backend', 'auto'));
    expect(stderr).toContain('The perf sampler is chosen');
  });
});
