/** However a recording ends, its samples are kept, the target is unharmed, and the cause is told. */
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { descendantsOf, hasEnded } from '../../electron/engine/linux/proc.ts';
import { SAMPLERS } from '../../electron/engine/record/sampling/settings.ts';
import { startUnspool } from '../support/cli.ts';
import { cycle } from '../support/leaks.ts';
import { scratchPath, until } from '../support/machine.ts';
import { needSampler, startRecording, stateOf, usedCpu } from '../support/recording.ts';
import { folded, TO_MAIN } from '../support/stacks.ts';
import { compile, start } from '../support/subjects.ts';

const SPIN = `${TO_MAIN};outer;spin$`;

let spin;
beforeAll(() => void (spin = compile('spin.c')));

function testEndings(backend) {
  const flags = ['--backend', backend];
  beforeEach((context) => needSampler(context, backend));

  const signals = [
    ['SIGINT', /Interrupted by Ctrl-C/],
    ['SIGTERM', /Interrupted by SIGTERM/],
  ];
  test.for(backend === 'perf' ? signals : [signals[0]])(
    'the recorder gets %s',
    async ([signal, message]) => {
      await using subject = await start(spin);
      const { capture, child, done } = await startRecording(subject.pid, flags);
      await usedCpu(subject.pid, 100);
      child.kill(signal);
      expect(await done).toMatchObject({ status: 0, stderr: expect.stringMatching(message) });
      const stacks = await folded(capture);
      expect([stacks.share(SPIN), stacks.stderr, stateOf(subject.pid)]).toEqual([1, '', 'R']);
    },
  );

  test('a killed recorder has written what it had, and leaves nothing', async () => {
    await using subject = await start(spin);
    const { capture, child, done } = await startRecording(subject.pid, [...flags, '-F', 200]);
    const helpers = descendantsOf(child.pid);
    expect(helpers).toHaveLength(backend === 'perf' ? 0 : 1);
    await usedCpu(subject.pid, 300);
    subject.child.kill('SIGSTOP');
    await until(() => stateOf(subject.pid) === 'T', 'the subject to stop');
    // With no further sample to push them out, nearly all of those 300 ms reach the file.
    await until(async () => (await folded(capture)).count(SPIN) >= 50, 'the samples to be written');
    child.kill('SIGKILL');
    await done;
    const whole = await folded(capture);
    expect(whole.share(SPIN)).toBe(1);
    expect(whole.stderr).toMatch(/recorder was killed/);
    expect(readdirSync(dirname(capture))).toEqual(['live.unspool']);
    await until(() => helpers.every(hasEnded), 'the loader to go');
    subject.child.kill('SIGCONT');
    await usedCpu(subject.pid, 20);
  });

  test('a recorder is killed as it writes, and its last chunk is torn', async () => {
    await using subject = await start(spin);
    const { capture, child, done } = await startRecording(subject.pid, [...flags, '-F', 4999]);
    await usedCpu(subject.pid, 200);
    const size = statSync(capture).size;
    await until(() => statSync(capture).size > size, 'another chunk');
    child.kill('SIGKILL');
    await done;
    // A signal seldom falls within the write itself.
    writeFileSync(capture, readFileSync(capture).subarray(0, -7));
    const stacks = await folded(capture);
    expect([stacks.share(SPIN), stacks.stderr]).toEqual([1, expect.stringContaining('truncated')]);
  });

  test('the target is killed', async () => {
    await using subject = await start(spin);
    const { capture, done } = await startRecording(subject.pid, flags);
    await usedCpu(subject.pid, 100);
    subject.child.kill('SIGKILL');
    expect(await done).toMatchObject({
      status: 0,
      stderr: expect.stringContaining(`Process ${subject.pid} exited`),
    });
    const stacks = await folded(capture);
    expect([stacks.share(SPIN), stacks.stderr]).toEqual([1, '']);
  });

  test('a launched command is killed', async () => {
    const capture = scratchPath('launched.unspool');
    const recorder = startUnspool(['record', ...flags, '--no-kernel', '-o', capture, '--', spin]);
    const pid = Number((await recorder.waitFor('stderr', /Sampling process (\d+)/))[1]);
    await usedCpu(pid, 100);
    process.kill(pid, 'SIGKILL');
    expect((await recorder.done).stderr).toContain('The command was ended by SIGKILL.');
    expect((await folded(capture)).share(SPIN, 'spin')).toBe(1);
  });
}

// These run one at a time, but beside the next, as a stopped loader is ten seconds of waiting.
describe.concurrent('a recording', () => {
  describe.for(SAMPLERS)('with %s', { concurrent: false }, testEndings);
});

test.concurrent.for([
  ['SIGKILL', /The eBPF loader ended \(SIGKILL\)/],
  ['SIGSTOP', /The eBPF loader has been silent for 10 seconds/],
])('the eBPF loader gets %s', async ([signal, message], context) => {
  await needSampler(context, 'ebpf');
  await using subject = await start(spin);
  const { capture, child, done } = await startRecording(subject.pid, ['--backend', 'ebpf']);
  await usedCpu(subject.pid, 200);
  subject.child.kill('SIGSTOP');
  const [loader] = descendantsOf(child.pid);
  process.kill(loader, signal);
  const { status, stderr } = await done;
  if (signal === 'SIGSTOP') process.kill(loader, 'SIGCONT');
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
  expect(stderr).toContain(`What was sampled until then is in ${capture}`);
  const stacks = await folded(capture);
  expect([stacks.share(SPIN), stacks.stderr]).toEqual([1, expect.stringMatching(message)]);
  expect(stacks.stderr).not.toContain('truncated');
});

test.for([
  [[], true],
  [['--terminate'], false],
])('the time is up for a launched command, with %j', async ([flags, survives]) => {
  const recorder = startUnspool([
    'record',
    '-o',
    scratchPath('x'),
    '-d',
    0.3,
    ...flags,
    '--',
    spin,
  ]);
  const pid = Number((await recorder.waitFor('stderr', /Sampling process (\d+)/))[1]);
  await until(() => recorder.child.exitCode === 0, 'the recorder to exit');
  if (survives) {
    await usedCpu(pid, 20);
    process.kill(pid);
  }
  // The command holds our pipes, so they close only when it has gone.
  expect((await recorder.done).stderr.includes(`still running, as process ${pid}`)).toBe(survives);
});

// Loading BPF takes a while. `npm run bench -- endurance` does 200 cycles with each sampler.
test.for(SAMPLERS)('with %s, attaching and detaching leak nothing', async (backend, context) => {
  await needSampler(context, backend);
  await using subject = await start('sh', ['-c', 'echo; read line']);
  expect(await cycle(subject.pid, backend, backend === 'ebpf' ? 5 : 25)).toEqual({
    descriptors: 0,
    mappings: 0,
    threads: 0,
    children: 0,
    'BPF objects': 0,
  });
});
