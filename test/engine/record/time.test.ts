import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { Capture } from '../../../electron/engine/process/capture.ts';
import { succeed } from '../../support/cli.ts';
import { isRoot, needTools, scratchPath, until } from '../../support/machine.ts';
import { needSampler, ordinaryUser, startRecording } from '../../support/recording.ts';
import { folded } from '../../support/stacks.ts';
import { compile, NO_FP, start } from '../../support/subjects.ts';

const MISSING = /\d+% of the CPU time is missing/;
const WAITED = /mostly waited/;

let program;
beforeAll(() => void (program = compile('brief-tasks.c', `${NO_FP} -pthread`)));

function accountOf(path) {
  const capture = new Capture(path);
  const account = { ...capture.cpuSeconds, warnings: capture.warnings().join('\n') };
  capture.close();
  return account;
}

async function launch(work, flags = [], { command = [program], ...options } = {}) {
  const capture = options.cwd ? join(options.cwd, 'a.unspool') : scratchPath('a.unspool');
  const args = ['record', '-o', capture, ...flags, '--', ...command, ...work.split(' ')];
  const { stdout, stderr } = await succeed(args, options);
  return { capture, stderr, truth: JSON.parse(stdout), ...accountOf(capture) };
}

describe.for(['perf', 'ebpf'])('with the %s sampler', (backend) => {
  const flags = ['--backend', backend];

  test.for([
    ['brief processes', 'processes 500 0.1'],
    ['brief threads', 'threads 1000 0.1'],
  ])('%s are missed, and caught at the frequency offered', async ([, work], context) => {
    await needSampler(context, backend);
    if (!isRoot) context.skip('needs root, to sample the kernel');
    const first = await launch(work, flags);
    expect(Math.abs(first.used / first.truth.used - 1)).toBeLessThan(0.15);
    expect(first.sampled).toBeLessThan(0.8 * first.used);
    const stacks = await folded(first.capture);
    for (const said of [first.stderr, stacks.stderr]) {
      expect(said).toMatch(MISSING);
      expect(said).not.toMatch(WAITED);
    }

    const [, rate] = /went to short tasks.*\(-F (\d+)\)/.exec(first.stderr);
    const { capture, truth } = await launch(work, [...flags, '-F', rate]);
    const share = (await folded(capture)).share(';steady(;|$)');
    expect(Math.abs(share - truth.steady / truth.used)).toBeLessThan(0.12);
  });

  test('an orphan of a process that we attached to counts', async (context) => {
    await needSampler(context, backend);
    await using subject = await start(program, ['orphan', '800', '0', 'wait']);
    const { capture, done } = await startRecording(subject.pid, flags);
    subject.child.stdin.write('\n');
    expect((await done).stderr).toMatch(/went to short tasks/);
    expect(accountOf(capture).used).toBeGreaterThan(800 * 250e-6);
  });

  test('steady work raises no alarm', async (context) => {
    await needSampler(context, backend);
    const { warnings, used, sampled, truth } = await launch('none 0 0.6', flags);
    expect(warnings).not.toMatch(/missing|waited/);
    for (const each of [used, sampled]) expect(each / truth.used).toBeCloseTo(1, 0.7);
  });
});

describe('with the ptrace sampler', () => {
  // It cannot look this often, and so misses many of them.
  const flags = ['--backend', 'ptrace', '-F', '9999'];

  test('processes too brief to be seen count, and raise the alarm', async () => {
    const { used, truth, stderr } = await launch('processes 400 0', flags);
    expect(Math.abs(used / truth.used - 1)).toBeLessThan(0.05);
    expect(stderr).toMatch(MISSING);
  });

  test('the children of an attached process count when it has ended', async () => {
    await using subject = await start(program, ['processes', '600', '0', 'wait']);
    const { capture, done } = await startRecording(subject.pid, flags);
    const printed = once(subject.child.stdout, 'data');
    subject.child.stdin.write('\n');
    const truth = JSON.parse(await printed);
    expect((await done).stderr).toMatch(MISSING);
    // What ran after the last look at /proc went with the process.
    expect(accountOf(capture).used).toBeGreaterThan(truth.used / 2);
  });
});

test('a very short recording raises no alarm', async () => {
  expect((await launch('threads 20 0')).warnings).not.toMatch(/missing|waited/);
});

test('time in the kernel that was left out is told from short tasks', async () => {
  const { warnings } = await launch('kernel 300 0.1', ['--no-kernel']);
  expect(warnings).toMatch(/missing.*in the kernel, which was left out/);
  expect(warnings).not.toMatch(/short tasks/);
});

test("an ordinary user's time is accounted for", async () => {
  const { home, options } = ordinaryUser();
  const command = [join(home, 'brief-tasks')];
  copyFileSync(program, command[0]);
  const brief = await launch('threads 1000 0', [], { ...options, command });
  expect(Math.abs(brief.used / brief.truth.used - 1)).toBeLessThan(0.15);
  expect(brief.warnings).toMatch(/went to short tasks/);
  // Whether this user may sample the kernel is the machine's choice.
  const { warnings } = await launch('kernel 300 0', [], { ...options, command });
  const isRefused = /kernel is not sampled/.test(warnings);
  expect(/missing.*this user may not sample/.test(warnings)).toBe(isRefused);
});

test('a program that sleeps is said to', async () => {
  const { stderr, warnings } = await launch('naps 12 0');
  for (const said of [stderr, warnings]) expect(said).toMatch(WAITED);
});

test('waiting for a CPU is not sleeping', async (context) => {
  needTools(context, 'taskset');
  const pinned = ['taskset', '-c', '0'];
  const rival = spawn(pinned[0], [...pinned.slice(1), program, 'none', '0', '30']);
  try {
    const command = [...pinned, 'nice', '-n', '8', program];
    const { stderr, used } = await launch('processes 60 0.08', [], { command });
    expect(used).toBeLessThan(Number(/lost, ([\d.]+) s/.exec(stderr)[1]) / 2);
    expect(stderr).not.toMatch(WAITED);
  } finally {
    rival.kill('SIGKILL');
    await once(rival, 'exit');
  }
});

test('a killed recording has the account so far', async () => {
  await using subject = await start(program, ['threads', '200000', '0', 'wait']);
  const { capture, child, done } = await startRecording(subject.pid);
  subject.child.stdin.write('\n');
  await until(() => MISSING.test(accountOf(capture).warnings), 'a live account');
  child.kill('SIGKILL');
  await done;
  expect(accountOf(capture).warnings).toMatch(/truncated[^]*went to short tasks/);
});
