import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { descendantsOf } from '../../../../electron/engine/linux/proc.ts';
import { json, recordCommand, recordRunning, succeed, unspool } from '../../../support/cli.ts';
import { open } from '../../../support/imports.ts';
import { cpython, needTools, ROOT, scratchPath, until } from '../../../support/machine.ts';
import { exported } from '../../../support/profiles.ts';
import { needSampler, startRecording } from '../../../support/recording.ts';
import { folded, TO_MAIN } from '../../../support/stacks.ts';
import {
  assemble,
  compile,
  NO_FP,
  start,
  subjectPath,
  WITH_FP,
} from '../../../support/subjects.ts';
import { buildGo } from '../../../support/toolchains.ts';

const EBPF = ['--backend', 'ebpf'];
/** With no copy to fall back on, a complete stack is the kernel's own work. */
const KERNEL_ALONE = [...EBPF, '--no-kernel', '--stack-size', 8];

test('a capture in format 3 opens, with no other file at hand', async () => {
  const fixture = join(ROOT, 'test/fixtures/format-3');
  const { stdout } = await succeed(['report', `${fixture}.unspool`, '--format', 'folded']);
  expect(stdout).toBe(readFileSync(`${fixture}.folded`, 'utf8'));
  expect(stdout).toMatch(/^_start;main;level1;level2;level3;leaf \d+$/m);
});

test('a right that cannot be had is named with its fix, and no other backend stands in', async () => {
  const env = { ...process.env, UNSPOOL_ELEVATE: 'pkexec', PATH: '/nonexistent' };
  const refusal = await unspool(
    ['record', ...EBPF, '-o', scratchPath('none'), '--', '/bin/echo', 'ran'],
    { env },
  );
  expect(refusal).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('or record with --backend perf'),
  });
  const { checks } = JSON.parse((await unspool(['doctor', '--json'], { env })).stdout);
  const check = checks.find(({ name }) => name === 'ebpf');
  expect(check.status).toBe('limited');
  expect(refusal.stderr).toContain(`${check.detail} ${check.fix}`);
});

describe('in the kernel', () => {
  beforeEach((context) => needSampler(context, 'ebpf'));

  test('prologues, epilogues and realigned frames are walked, and each step is explained', async () => {
    const capture = await recordRunning(compile('chain.c'), [], KERNEL_ALONE);
    expect((await folded(capture)).share(`${TO_MAIN}(;level1(;level2(;level3(;leaf)?)?)?)?$`)).toBe(
      1,
    );
    const { samples, ebpf } = await json('health', capture);
    expect(ebpf.completeInKernel).toBe(samples);
    const { frames } = await json('explain', capture, '--sample', 7);
    const step = frames
      .find(({ name }) => name === 'main')
      .steps.find(({ target }) => target === 'ra');
    expect(step.reads).toEqual([{ address: expect.any(String), value: frames.at(-3).address }]);
    expect((await folded(await exported(capture, 'capture'))).stacks).toEqual(
      (await folded(capture)).stacks,
    );
  });

  test('a recursion 3,000 deep comes back whole, and one past the limit says so', async () => {
    const record = (depth) =>
      recordRunning(compile('recursion.c'), [depth], [...KERNEL_ALONE, '-F', 299, '-d', 1]);
    expect((await folded(await record(3000))).share(`${TO_MAIN}(;descend){3000};spin$`)).toBe(1);
    const tooDeep = await folded(await record(5000));
    expect(tooDeep.share('^\\[incomplete\\](;descend){4095};spin$')).toBe(1);
    expect(tooDeep.stderr).toContain('[ebpf-depth-limit]');
  });

  test('ticks that are skipped count as lost before the recording ends', async () => {
    await using subject = await start(compile('recursion.c'), [3000]);
    const { capture, child, done } = await startRecording(subject.pid, [...EBPF, '-F', 9999]);
    function lost() {
      using sofar = open(capture);
      return sofar.lost;
    }
    try {
      await until(lost, 'a loss');
    } finally {
      child.kill('SIGKILL');
      await done;
    }
    expect(lost()).toBeGreaterThan(0);
  });

  test('a frame too large for any copy is no obstacle', async () => {
    const capture = await recordRunning(
      compile('big-frame.c', `${NO_FP} -DBYTES=100000`),
      [],
      KERNEL_ALONE,
    );
    expect((await folded(capture)).share(`${TO_MAIN};`)).toBe(1);
  });

  test.for(['plain', 'above', 'below', 'bare'])('a signal frame is crossed: %s', async (mode) => {
    const capture = await recordRunning(compile('signal.c'), [mode], KERNEL_ALONE);
    expect((await folded(capture)).share(`${TO_MAIN};faulting;[^;]+;handler;spin$`)).toBe(1);
  });

  test.for(['-fuse-ld=bfd', '-fcf-protection -Wl,-z,ibtplt', '-fuse-ld=lld'])(
    'a PLT is walked: %s',
    async (link, context) => {
      needTools(context, 'ld.lld');
      const library = assemble(
        '.globl nothing\n.type nothing,@function\nnothing: .cfi_startproc; ret; .cfi_endproc',
      );
      const program = compile('call-nothing.c', `${NO_FP} ${link} ${library}`);
      const stacks = await folded(await recordRunning(program, [], [...KERNEL_ALONE, '-F', 4999]));
      expect(stacks.share(`${TO_MAIN};nothing@plt$`, '@plt$')).toBe(1);
    },
  );

  test('a sample in a system call has both its stacks', async () => {
    const command = ['dd', 'if=/dev/urandom', 'of=/dev/null', 'bs=64k', 'count=3000'];
    const stacks = await folded(await recordCommand(command, EBPF));
    expect(
      stacks.share('^(?!\\[incomplete).*;\\w*read\\w*;.*;vfs_read_\\[k\\];', ';vfs_read_\\[k\\];'),
    ).toBe(1);
  });

  test('a stack that user space had to finish is reported as such', async () => {
    // The CFA is rsp + 8 + 8, in a way that no compact rule can say.
    const library = assemble(
      '.globl nothing\n.type nothing,@function\nnothing: .cfi_startproc; push %rbx; .cfi_escape 0x0f,4,0x77,8,0x38,0x22; 1: jmp 1b; .cfi_endproc',
    );
    const program = compile('call-nothing.c', `${NO_FP} ${library}`);
    const { share, stderr } = await folded(
      await recordRunning(program, [], [...EBPF, '--no-kernel']),
    );
    expect(share(TO_MAIN)).toBe(1);
    expect(stderr).toMatch(/\(100(\.0+)?%\) finished in user space/);
  });

  test('new threads, forks and execs are followed, and no other process is', async () => {
    await using bystander = await start(compile('spin.c', `${NO_FP} -DSPINNER=bystander`));
    await using subject = await start(compile('family.c', `${NO_FP} -pthread`), [
      compile('spin.c'),
    ]);
    const { capture, done } = await startRecording(subject.pid, [...EBPF, '-d', 2]);
    subject.child.stdin.write('!');
    await done;
    const stacks = await folded(capture);
    for (const name of ['early_thread', 'late_thread', 'early_child', 'late_child', 'outer;spin']) {
      expect(stacks.share(`^(?!\\[incomplete).*;${name}$`, `${name}$`), name).toBe(1);
    }
    expect(
      stacks.count('bystander') +
        (await folded(capture, '--label', `pid=${bystander.pid}`)).count(),
    ).toBe(0);
    const { samples, ebpf } = await json('health', capture);
    expect(ebpf.completeInKernel / samples).toBeGreaterThan(0.7);
  });

  test('a library that takes the place of another gets its own table', async () => {
    const plugin = (work) => compile('plugin.c', `${NO_FP} -shared -fPIC -DWORK=${work}`);
    const command = [compile('plugin-host.c'), plugin('work_a'), plugin('work_b')];
    const stacks = await folded(await recordCommand(command, [...EBPF, '--no-kernel', '-F', 4999]));
    expect(stacks.share(`${TO_MAIN};first;run;work_a$`, ';work_a$')).toBe(1);
    expect(stacks.share(`${TO_MAIN};second;run;work_b$`, ';work_b$')).toBe(1);
  });

  test('a process in a PID namespace of its own is known by our id for it', async (context) => {
    needTools(context, 'unshare');
    await using outer = await start('unshare', [
      '--pid',
      '--fork',
      '--kill-child',
      compile('spin.c'),
    ]);
    const [inner] = descendantsOf(outer.pid);
    const capture = scratchPath('namespace.unspool');
    await succeed(['record', ...KERNEL_ALONE, '--pid', inner, '-d', 0.6, '-o', capture]);
    expect((await folded(capture, '--label', `pid=${inner}`)).share(`${TO_MAIN};outer;spin$`)).toBe(
      1,
    );
  });

  test("Go's stacks go on past its switches, to the goroutine", async (context) => {
    const capture = await recordCommand(
      [buildGo(context, 'system', { subject: 'go-busy', link: '-s -w' }), 'callers', 700],
      [...EBPF, '--no-kernel'],
    );
    const { samples, complete } = await json('health', capture);
    expect(complete / samples).toBeGreaterThan(0.98);
    expect(
      (await folded(capture)).count('^runtime.goexit;.*;main.main;.*;runtime.systemstack;'),
    ).toBeGreaterThan(0);
  });

  test('the audit agrees with the kernel on CPython', async () => {
    const capture = await recordCommand(
      [cpython(), subjectPath('busy.py'), '1'],
      [...EBPF, '--audit'],
    );
    const { userSamples, userComplete, ebpf } = await json('health', capture);
    expect(userComplete / userSamples).toBeGreaterThan(0.995);
    expect(ebpf.checked).toBeGreaterThan(300);
    expect(ebpf.agreed / ebpf.checked).toBeGreaterThan(0.995);
    expect(ebpf.tables[0].path).toContain('python');
  });

  test('compare finds its culprit in the words that the kernel read', async () => {
    const capture = await recordRunning(
      compile('causes.c causes.s', WITH_FP),
      ['no_pointer'],
      KERNEL_ALONE,
    );
    for (const against of ['fp', 'kernel-fp']) {
      const { culprits, samples } = await json('compare', capture, '--against', against);
      expect(culprits).toMatchObject([
        { function: 'no_pointer', cause: 'no-frame-pointer', samples },
      ]);
    }
  });

  test('a table over the budget, and a rule that cannot be expressed, are named', async () => {
    // Until the kernel has been told of the refusal, user space finishes the stacks.
    const flags = [...EBPF, '--no-kernel', '--table-budget', 0, '-d', 2.5];
    const starved = await json('health', await recordRunning(compile('spin.c'), [], flags));
    expect(starved.stops[0].code).toBe('table-over-budget');
    expect(starved.ebpf.tables).toContainEqual({
      path: expect.stringMatching(/spin$/),
      bytes: 0,
      refusedBytes: 4096,
    });
    const odd = compile('call-assembly.c handwritten.s', `${NO_FP} -DENTRY=looping_cfi`);
    const { stops } = await json('health', await recordRunning(odd, [], KERNEL_ALONE));
    expect(stops.map(({ code }) => code)).toEqual(['rule-not-expressible']);
  });

  test('it works through sudo', async (context) => {
    needTools(context, 'sudo');
    const [capture, env] = [
      scratchPath('sudo.unspool'),
      { ...process.env, UNSPOOL_ELEVATE: 'sudo' },
    ];
    await using subject = await start(compile('spin.c'));
    await succeed(['record', ...KERNEL_ALONE, '--pid', subject.pid, '-d', 0.6, '-o', capture], {
      env,
    });
    expect((await folded(capture)).share(`${TO_MAIN};outer;spin$`)).toBe(1);
  });
});
