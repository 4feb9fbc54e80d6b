import { describe, expect, test } from 'vitest';
import { probe } from '../../../electron/engine/record/perf/access.ts';
import { FIXED_COPY, json, recordCommand, recordRunning } from '../../support/cli.ts';
import { isRoot, needTools } from '../../support/machine.ts';
import { explainAll, folded, LIBC, names, TO_MAIN } from '../../support/stacks.ts';
import { stepThrough, wrongSteps } from '../../support/stepping.ts';
import { compile, extentOf, NO_FP, WITH_FP } from '../../support/subjects.ts';

const step = (frame, target) => frame.steps.find((each) => each.target === target);

function recordAssembly(entry, flags = NO_FP) {
  return recordRunning(compile('call-assembly.c handwritten.s', `${flags} -DENTRY=${entry}`));
}

test('a frame-pointer walk through libc is marked broken, and DWARF reaches _start', async () => {
  const capture = await recordRunning(compile('qsort.c', WITH_FP), [], ['--no-kernel']);
  const whole = `${TO_MAIN};sort;(${LIBC};)+compare$`;
  expect((await folded(capture, '--unwinder', 'dwarf')).share(whole, ';compare$')).toBe(1);
  for (const unwinder of ['fp', 'kernel-fp']) {
    const stacks = await folded(capture, '--unwinder', unwinder);
    expect(stacks.share('^\\[incomplete\\];.*;compare$')).toBeGreaterThan(0.99);
    const { frames, stop } = explainAll(capture, unwinder).find(
      (each) => each.frames[0].warning === null,
    );
    expect(frames[0].name).toBe('compare');
    expect(frames[1].module).toBe('libc.so.6');
    expect(frames[1].warning).toMatch(/frame pointer|no frame/);
    expect(stop.complete).toBe(false);
  }
});

test("our frame-pointer walk finds what the kernel's does", async () => {
  const capture = await recordRunning(compile('chain.c', '-O0'));
  const upToMain = (explanation) =>
    names(explanation)
      .join(' ')
      .replace(/main .*/, 'main');
  const ours = explainAll(capture, 'fp').map(upToMain);
  expect(ours).toEqual(explainAll(capture, 'kernel-fp').map(upToMain));
  expect(ours).toContain('leaf level3 level2 level1 main');
});

test('in vfork the return address comes from rdi, and rbp stays valid', async (context) => {
  if (probe(true)) context.skip('needs root, or the right to sample in the kernel');
  const capture = await recordCommand([compile('vfork.c', '-O0')], ['-F', 4999]);
  const inRdi = explainAll(capture).filter(
    ({ frames, sample }) => frames[0]?.row?.ra === 'r5 (rdi)' && sample.stackBytes > 0,
  );
  expect(inRdi.length).toBeGreaterThan(5);
  for (const explanation of inRdi) {
    const { frames, stop } = explanation;
    expect(names(explanation).slice(0, 3)).toEqual(['vfork', 'spawn', 'main']);
    expect(step(frames[0], 'ra').value).toBe(frames[0].registers.rdi);
    expect(frames[1].row.cfa).toBe('rbp+16');
    expect(stop.code).toBe('root');
  }
});

test('a call that never returns is looked up a byte back', async () => {
  const program = compile(
    'noreturn.c',
    `${NO_FP} -fno-align-functions -fno-toplevel-reorder -fno-reorder-functions`,
  );
  const capture = await recordRunning(program);
  expect((await folded(capture)).share(`${TO_MAIN};doomed;forever$`)).toBe(1);
  const doomed = explainAll(capture)[0].frames[1];
  expect(Number(doomed.elfAddress)).toBe(extentOf(program, 'bystander').start);
  expect(Number(doomed.lookupAddress)).toBe(Number(doomed.elfAddress) - 1);
});

describe('signal frames', () => {
  test.for([
    ["glibc's trampoline", [], 'eh_frame'],
    ['a trampoline without CFI', ['bare'], 'signal'],
  ])('%s leads to the exact interrupted instruction', async ([, args, source]) => {
    const capture = await recordRunning(compile('signal.c'), args);
    const [{ frames }] = explainAll(capture, 'dwarf');
    expect(
      frames
        .map(({ name }) => name)
        .toSpliced(2, 1)
        .slice(0, 4),
    ).toEqual(['spin', 'handler', 'faulting', 'main']);
    expect(frames[2]).toMatchObject({ method: 'signal', row: { source } });
    expect(frames[3].isReturnAddress).toBe(false);
    expect((await folded(capture)).share(`${TO_MAIN};faulting;[^;]+;handler;spin$`)).toBe(1);
  });

  test.for(['above', 'below'])(
    'an alternate stack %s the main one is named as the reason',
    async (where) => {
      const capture = await recordRunning(compile('signal.c'), [where]);
      const stacks = await folded(capture);
      expect(stacks.share('^\\[incomplete\\];faulting;[^;]+;handler;spin$')).toBe(1);
      const [{ frames, stop }] = explainAll(capture);
      expect(BigInt(frames[3].registers.rsp) < BigInt(frames[2].registers.rsp)).toBe(
        where === 'above',
      );
      expect(stop.code).toBe('other-stack');
    },
  );
});

describe('every instruction of a PLT stub and of lazy binding', () => {
  test.for([
    ['GNU ld', ' -DFIRST_OUTPUT', 'eh_frame', 11],
    ['GNU ld with IBT', ' -fcf-protection -Wl,-z,ibtplt', 'eh_frame', 9],
    ['lld, which writes no FDE', ' -fuse-ld=lld', 'plt', 11],
    ['lld with IBT', ' -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt', 'plt', 9],
  ])('%s', async ([, flags, method, afterPush], context) => {
    if (flags.includes('lld')) needTools(context, 'ld.lld');
    const steps = await stepThrough(compile('plt.c', `${NO_FP} -Wl,-z,lazy${flags}`));
    expect(wrongSteps(steps)).toEqual([]);
    const inStub = steps.map(({ frames }) => frames).filter(([leaf]) => leaf.name === 'puts@plt');
    for (const [leaf, caller] of inStub) {
      expect([leaf.method, leaf.guess, caller.name]).toEqual([method, false, 'caller']);
    }
    const pushed = inStub.filter(
      ([leaf]) => BigInt(step(leaf, 'cfa').value) - BigInt(leaf.registers.rsp) === 16n,
    );
    expect(pushed.map(([leaf]) => Number(leaf.elfAddress) % 16)).toEqual([afterPush]);
  });
});

describe('code without a table', () => {
  test.for([
    ['no_cfi', NO_FP, 'rsp+24'],
    ['no_cfi', WITH_FP, 'rsp+24'],
    ['no_cfi_with_frame', NO_FP, 'rbp+16'],
  ])(
    '%s (%s) borrows no row, and only auto crosses it, by a labelled guess',
    async ([entry, flags, cfa]) => {
      const capture = await recordAssembly(entry, flags);
      const stacks = await folded(capture);
      expect(stacks.share(`${TO_MAIN};outer;${entry}$`)).toBe(1);
      expect(stacks.stderr).toMatch(/\(100\.00%\) with a guessed step/);
      expect(explainAll(capture)[0].frames[0]).toMatchObject({
        method: 'inferred',
        guess: true,
        row: { cfa },
      });
      const [{ frames, stop }] = explainAll(capture, 'dwarf');
      expect(frames).toMatchObject([{ name: entry, row: null, method: null }]);
      expect(stop.message).toMatch(/^No rule covers this address/);
    },
  );

  test('generated at run time is crossed only if it has a frame', async () => {
    const program = compile('generated.c', WITH_FP);
    const framed = await folded(await recordRunning(program));
    expect(framed.share(`${TO_MAIN};outer;\\[anon\\]\\+0x\\w+$`)).toBe(1);
    expect(explainAll(await recordRunning(program, ['frameless']))[0].stop.code).toBe(
      'generated-code',
    );
  });
});

test('rules on any register, of every kind, are carried from frame to frame', async () => {
  const stacks = await folded(await recordAssembly('odd_outer'), '--unwinder', 'dwarf');
  expect(stacks.share(`${TO_MAIN};outer;odd_outer;odd_middle;odd_inner$`)).toBe(1);
});

test.for([
  ['red_zone_outer', 'register-unknown', /: rbx\.$/, ['red_zone_inner', 'red_zone_outer']],
  ['wrong_cfi', 'bad-return-address', /: 0x2a\.$/, ['wrong_cfi']],
  ['looping_cfi', 'bad-rule', /cannot be carried out/, ['looping_cfi']],
])('%s stops with %s, and invents no frame', async ([entry, code, message, frames]) => {
  const [explanation] = explainAll(await recordAssembly(entry));
  expect(explanation.stop).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(names(explanation)).toEqual(frames);
});

describe('a frame larger than the stack copy', () => {
  test('is counted, with the bytes needed and had, and is not shown as a root', async () => {
    const capture = await recordRunning(
      compile('big-frame.c', `${NO_FP} -DBYTES=100000`),
      [],
      FIXED_COPY,
    );
    expect((await folded(capture)).share('^\\[incomplete\\];big;spin$')).toBe(1);
    const frameBytes = Number(explainAll(capture)[0].frames[1].row.cfa.replace('rsp+', ''));
    expect(frameBytes).toBeGreaterThan(100_000);
    const { stops, samples } = await json('report', capture);
    // spin's own frame is its return address.
    const needed = frameBytes + 8;
    expect(stops).toMatchObject([{ code: 'stack-copy-too-small', samples, needed, had: 32768 }]);
    expect(stops[0].message).toContain(
      `needed ${needed.toLocaleString('en-US')} bytes, had 32,768`,
    );
  });

  test('whose pages are untouched ends the first copies early, until the recorder has read those pages', async () => {
    const program = compile(
      'big-frame.c',
      `${NO_FP} -fno-stack-clash-protection -DBYTES=30000 -DSTRIDE=BYTES`,
    );
    const samples = explainAll(await recordRunning(program, [], FIXED_COPY));
    // Yama may keep an ordinary user from the memory of a process that is not the recorder's child.
    if (isRoot) expect(samples.at(-1).stop.complete).toBe(true);
    expect(samples[0].stop).toMatchObject({
      code: 'stack-page-missing',
      had: expect.toSatisfy((had) => had < 30000),
    });
  });

  test('fits a larger --stack-size', async () => {
    const program = compile('big-frame.c', `${NO_FP} -DBYTES=50000`);
    const capture = await recordRunning(program, [], ['--no-kernel', '--stack-size', 65528]);
    expect((await folded(capture)).share(`${TO_MAIN};big;spin$`)).toBe(1);
  });
});

test('the vDSO is unwound from the image saved in the capture', async () => {
  const explanations = explainAll(await recordRunning(compile('vdso.c')));
  const inVdso = explanations.filter(({ frames }) => frames[0].module === '[vdso]');
  expect(inVdso.length).toBeGreaterThan(20);
  for (const explanation of inVdso) {
    expect(explanation.frames[0].row.record.file).toBe('[vdso] (embedded)');
    expect(names(explanation).join(' ')).toMatch(/ clock_gettime ask_time main .* _start$/);
  }
});
