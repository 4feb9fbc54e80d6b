import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isComplete } from '../../../electron/engine/unwind/stop-reasons.ts';
import { json, recordCommand, recordRunning } from '../../support/cli.ts';
import { walkAll } from '../../support/imports.ts';
import { cpython, needTools, scratchPath, tool } from '../../support/machine.ts';
import { folded, TO_MAIN } from '../../support/stacks.ts';
import { stepThrough, wrongSteps } from '../../support/stepping.ts';
import { compile, NO_FP, subjectPath, WITH_FP } from '../../support/subjects.ts';

const CHAIN = '(;level1(;level2(;level3(;leaf)?)?)?)?$';

async function expectExactChains(program) {
  const stacks = await folded(await recordRunning(program, [], []));
  const inUserMode = (pattern) => `(?=(?!.*_\\[k\\]$))${pattern}`;
  expect(stacks.share(`${TO_MAIN}${CHAIN}`, inUserMode('^'))).toBeGreaterThanOrEqual(0.995);
  expect(stacks.count(';leaf$')).toBeGreaterThan(0);
}

describe('at least 99.5% of samples show exactly the chain known by construction', () => {
  test.for([
    ['gcc, PIE', 'gcc', NO_FP],
    ['gcc, fixed address', 'gcc', `${NO_FP} -no-pie`],
    ['gcc, no optimization', 'gcc', '-O0'],
    ['gcc, code in the first segment', 'gcc', `${NO_FP} -Wl,-z,noseparate-code`],
    ['gcc, static, which has no .eh_frame_hdr', 'gcc', `${NO_FP} -static`],
    ['gcc, static PIE', 'gcc', `${NO_FP} -static-pie`],
    ["gcc, lld's layout", 'gcc', `${NO_FP} -fuse-ld=lld`],
    ["gcc, lld's layout at a fixed address", 'gcc', `${NO_FP} -fuse-ld=lld -no-pie`],
    ["gcc, lld's layout with 64K pages", 'gcc', `${NO_FP} -fuse-ld=lld -Wl,-z,max-page-size=65536`],
    ['clang', 'clang', NO_FP],
  ])('%s', async ([, compiler, flags], context) => {
    needTools(context, compiler, ...(flags.includes('lld') ? ['ld.lld'] : []));
    await expectExactChains(compile('chain.c', flags, compiler));
  });

  test('a header without its search table', async () => {
    const program = compile('chain.c');
    const { sections } = await json('sections', program);
    const at = Number(sections.find(({ name }) => name === '.eh_frame_hdr').offset);
    writeFileSync(program, readFileSync(program).fill(0xff, at + 2, at + 4));
    await expectExactChains(program);
  });

  test('no section headers, with names from the dynamic symbols', async (context) => {
    needTools(context, 'llvm-objcopy');
    const program = compile('chain.c', `${NO_FP} -rdynamic`);
    tool('llvm-objcopy', ['--strip-sections', program]);
    await expectExactChains(program);
  });
});

describe('the walk is right at every instruction, prologues and epilogues included', () => {
  test.for([
    ['gcc', NO_FP],
    ['gcc', WITH_FP],
    ['clang', NO_FP],
  ])('%s %s', async ([compiler, flags], context) => {
    needTools(context, compiler);
    const steps = await stepThrough(compile('chain.c', `${flags} -DSTEPPED`, compiler), 'dwarf');
    expect(Math.max(...steps.map(({ trueReturns }) => trueReturns.length))).toBe(4);
    expect(wrongSteps(steps)).toEqual([]);
  });

  test('which the frame-pointer walk is not, and each of its errors has a warning', async () => {
    const steps = await stepThrough(compile('chain.c', `${WITH_FP} -DSTEPPED`), 'fp');
    const skipsCaller = ({ frames, trueReturns }) =>
      trueReturns.length > 0 && frames[1]?.address !== trueReturns[0];
    const wrong = steps.filter(skipsCaller);
    expect(wrong.length).toBeGreaterThan(10);
    expect(wrong.filter(({ frames }) => frames[0].warning === null)).toEqual([]);
  });
});

describe('at least 99.5% of user-space samples reach the root, with default settings', () => {
  async function expectComplete(command) {
    const { userSamples, userComplete, guessed } = await json(
      'report',
      await recordCommand(command),
    );
    expect(userSamples).toBeGreaterThan(500);
    expect((userComplete - guessed) / userSamples).toBeGreaterThanOrEqual(0.995);
  }

  test('python3', () => expectComplete([cpython(), subjectPath('busy.py'), 2]));

  test('xz', async (context) => {
    needTools(context, 'xz');
    const input = scratchPath('input');
    writeFileSync(input, readFileSync(process.execPath).subarray(20 << 20, 26 << 20));
    await expectComplete(['xz', '-T2', '--block-size=1M', input]);
  });

  test('g++ -O1', () =>
    expectComplete(['g++', '-O1', '-c', subjectPath('compile-me.cc'), '-o', scratchPath('out.o')]));
});

test('Rust with threads, collections and caught panics has 99% of samples complete', async (context) => {
  needTools(context, 'rustc');
  const program = compile('threads.rs', '-O', 'rustc');
  const stacks = await walkAll(await recordCommand([program, 1000], ['--no-kernel']));
  const complete = stacks.samples.filter(({ stop }) => isComplete(stop));
  expect(complete.length / stacks.samples.length).toBeGreaterThanOrEqual(0.99);
  const roots = '^(_start;.*;threads::main|_*clone3?;.*);threads::work;';
  expect(stacks.share(`${roots}threads::collect`, 'threads::collect')).toBeGreaterThanOrEqual(0.99);
  expect(
    stacks.count(`${roots}threads::catch;.*threads::fail;.*_Unwind_RaiseException`),
  ).toBeGreaterThan(0);
});
