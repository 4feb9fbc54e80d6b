/** Targets and machines that do not hold still. */
import { once } from 'node:events';
import { chmodSync, chownSync, writeFileSync } from 'node:fs';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { SAMPLERS } from '../../electron/engine/record/sampling/settings.ts';
import { json, recordCommand } from '../support/cli.ts';
import { isRoot, scratchPath, tool } from '../support/machine.ts';
import { needSampler, startRecording, unshared, usedCpu } from '../support/recording.ts';
import { explainAll, folded, TO_MAIN } from '../support/stacks.ts';
import { compile, NO_FP, start } from '../support/subjects.ts';

/** Without PIE, a program and the one that it execs use the same addresses. */
const FIXED = `${NO_FP} -no-pie -pthread`;
const inThread = (name) => `^[^[][^;]*;[^;]+;${name};burn(;|$)`;

let upheaval, spin;
beforeAll(() => {
  [upheaval, spin] = [compile('upheaval.c', FIXED), compile('spin.c', FIXED)];
});

describe.for(SAMPLERS)('with %s', (backend) => {
  const flags = ['--backend', backend];
  beforeEach((context) => needSampler(context, backend));

  test('each of 1,000 short threads is sampled', async () => {
    await using subject = await start(upheaval, ['brief', 1000]);
    const { capture, done } = await startRecording(subject.pid, [...flags, '-F', 4999]);
    subject.child.stdin.write('!');
    expect((await done).status).toBe(0);
    expect((await folded(capture)).share(inThread('brief'), ';burn(;|$)')).toBe(1);
    const threads = new Set(explainAll(capture).map(({ sample }) => sample.tid));
    // The ptrace sampler finds threads by looking, so on a busy machine some come and go unseen.
    expect(threads.size).toBeGreaterThan(backend === 'ptrace' ? 300 : 950);
  });

  test('attaching succeeds while threads come and go', async () => {
    await using subject = await start(upheaval, ['brief', 100_000]);
    subject.child.stdin.write('!');
    const { capture, done } = await startRecording(subject.pid, [...flags, '-F', 4999, '-d', 0.4]);
    expect((await done).status).toBe(0);
    expect((await folded(capture)).share(inThread('brief'), ';burn(;|$)')).toBe(1);
  });

  test('a second thread execs, and both programs keep their names', async () => {
    await using subject = await start(upheaval, ['exec', spin]);
    const { capture, child, done } = await startRecording(subject.pid, flags);
    subject.child.stdin.write('!');
    await once(subject.child.stdout, 'data');
    await usedCpu(subject.pid, 100);
    child.kill('SIGINT');
    expect((await done).stderr).not.toContain('warning');
    const stacks = await folded(capture);
    // On a busy machine, ptrace mostly finds it in the call with which it reads its clock.
    expect(stacks.share(inThread('before_exec'), ';burn(;|$)')).toBe(1);
    expect(stacks.share(`${TO_MAIN};outer;spin$`, 'spin$')).toBe(1);
    expect(stacks.share(';(burn|spin)(;|$)')).toBeGreaterThan(0.9);
  });

  test('the main thread exits, and another runs on', async () => {
    await using subject = await start(upheaval, ['leaderless']);
    // With no copy to fall back on, eBPF must still know the process's mappings.
    const copy = backend === 'ebpf' ? ['--stack-size', 8] : [];
    const { capture, done } = await startRecording(subject.pid, [...flags, ...copy]);
    subject.child.stdin.write('!');
    await done;
    const stacks = await folded(capture);
    expect(stacks.share(inThread('survivor'), ';burn(;|$)')).toBe(1);
    expect(stacks.count(';burn(;|$)')).toBeGreaterThan(250);
  });

  test(`a setuid program ${backend === 'ptrace' ? 'is followed by root' : 'that the kernel stops sampling is named'}`, async (context) => {
    if (!isRoot) context.skip('needs root, to make a program of another user');
    const program = compile('upheaval.c', FIXED);
    chownSync(program, 65534, 65534);
    chmodSync(program, 0o4700);
    if (/nosuid/.test(tool('findmnt', ['-no', 'OPTIONS', '-T', program]))) {
      context.skip('needs a folder in which setuid works');
    }
    const command =
      backend === 'ptrace' ? ['sh', '-c', `echo | ${program} brief 400`] : ['env', program];
    const capture = await recordCommand(command, flags);
    if (backend === 'ptrace')
      return expect((await folded(capture)).count(';burn(;|$)')).toBeGreaterThan(0);
    const { warnings } = await json('report', capture);
    expect(warnings.join()).toMatch(/stopped sampling process \d+ when it ran upheaval, .*setuid/);
  });

  test('samples keep their times though a time namespace moves our clock', async (context) => {
    const options = unshared(context, ['--time', '--monotonic', 100_000]);
    await using subject = await start(spin);
    const { capture, done } = await startRecording(subject.pid, [...flags, '-d', 0.3], options);
    const seconds = Number(/([\d.]+) s,/.exec((await done).stderr)[1]);
    const { time } = explainAll(capture).at(-1).sample;
    expect(time).toSatisfy((last) => last > 0.1 && last < seconds + 0.1);
  });
});

test('a CPU that comes online is named, as it is not sampled', async (context) => {
  const online = scratchPath('online');
  writeFileSync(online, '0\n');
  const options = unshared(
    context,
    ['--mount'],
    `mount --bind ${online} /sys/devices/system/cpu/online`,
  );
  await using subject = await start('sh', ['-c', 'echo; read line']);
  const { capture, child, done, waitFor } = await startRecording(subject.pid, [], options);
  writeFileSync(online, '0,2\n', { flag: 'r+' });
  await waitFor('stderr', /CPU 2 came online/);
  child.kill('SIGINT');
  await done;
  expect((await json('report', capture)).warnings).toContainEqual(
    expect.stringContaining('CPU 2 came'),
  );
});
