/** JavaScript's frames, read from V8's heap with no flag. */
import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { json, recordCommand, recordPid, succeed, SYSTEM_NODE } from '../../support/cli.ts';
import { startUnspool } from '../../support/cli.ts';
import { gcore } from '../../support/imports.ts';
import { javaScriptStacks, judgeAlternating, judgeChurn } from '../../support/javascript.ts';
import { needNode, NODES } from '../../support/javascript.ts';
import { scratchPath, until } from '../../support/machine.ts';
import { needSampler, usedCpu } from '../../support/recording.ts';
import { openService } from '../../support/service.ts';
import { folded } from '../../support/stacks.ts';
import { compile, start, subjectPath } from '../../support/subjects.ts';

const ALTERNATING = subjectPath('alternating.js');
const PINNING = ['--allow-natives-syntax', '--sparkplug', '--maglev', '--no-maglev-inlining'];

async function startPinned(node, script = subjectPath('pinned.js')) {
  const subject = await start(node, [...PINNING, script]);
  const nameless = ['(anonymous:57)', '(top level)'];
  const told = JSON.parse(subject.greeting).slice(0, 11);
  return { ...subject, chain: told.map(([name, line]) => [name ?? nameless.shift(), line]) };
}

function ownFrames({ threads }) {
  return threads[0].frames
    .filter(({ file }) => /(pinned|made-up)\.m?js$/.test(file))
    .map((frame) => [frame.function, frame.line]);
}

async function snapshot(pid) {
  const capture = scratchPath('snapshot.unspool');
  return { capture, stacks: await json('stacks', '--pid', pid, '-o', capture) };
}

describe('a chain through every tier is the one that V8 itself gives', () => {
  test.for(NODES)('in a snapshot of the %s Node', async (release, context) => {
    await using subject = await startPinned(needNode(context, release));
    const { capture, stacks } = await snapshot(subject.pid);
    expect(ownFrames(stacks)).toEqual(subject.chain);
    const { stdout } = await succeed(['explain', capture, '--sample', 0]);
    for (const tier of ['TurboFan', 'Sparkplug', ...(release === 'current' ? ['Maglev'] : [])])
      expect(stdout).toContain(`in ${tier}'s code`);
    expect(stdout).toMatch(/Frame\.bytecode .* offset -32 from Node's v8dbg_ symbols/);
    expect(stdout).toMatch(/Script\.id .* offset 64 from Unspool's table for V8 \d/);
  });

  test('in a core, and by the wall clock', async (context) => {
    await using subject = await startPinned(SYSTEM_NODE);
    const core = gcore(context, subject.pid);
    context.onTestFinished(() => rmSync(core));
    expect(ownFrames(await json('stacks', core))).toEqual(subject.chain);
    const { count, stderr } = await folded(await recordPid(subject.pid, ['--wall', '-d', 0.3]));
    const names = subject.chain.map(([name]) => `${name.replace(/[()]/g, '\\$&')}_\\[js\\]`);
    expect(count(names.reverse().join(';(?:Builtins_\\w+;)*'))).toBeGreaterThan(0);
    expect(stderr).not.toMatch(/JavaScript|perf-basic-prof/);
  });
});

test('Source shows a script that has since been deleted, with its costs', async () => {
  const file = scratchPath('pinned.mjs');
  copyFileSync(subjectPath('pinned.js'), file);
  await using subject = await startPinned(SYSTEM_NODE, file);
  const { capture } = await snapshot(subject.pid);
  rmSync(file);
  const call = await openService(capture);
  const { modules } = await call('profileSummary');
  const listing = (path) =>
    call('listSource', {
      file: path,
      moduleId: modules.find((each) => each.path === path).moduleId,
    });
  const { text, lines, warning } = await listing(file);
  expect([text, warning]).toEqual([readFileSync(subjectPath('pinned.js'), 'utf8'), null]);
  expect(lines.map(({ line }) => line)).toContain(subject.chain[0][1]);
  expect((await listing('made-up.js')).text.split('\n')[102]).toMatch(/^ {2}return next/);
});

function expectTrueChains(stacks) {
  const tally = judgeAlternating(stacks);
  expect(tally.all).toBeGreaterThan(200);
  // One sample may be more than a thousandth of these few.
  expect(tally.false, tally.examples.join('\n')).toBeLessThanOrEqual(1 + 0.001 * tally.all);
  expect(tally.true / tally.all).toBeGreaterThanOrEqual(0.99);
}

test.for([
  ['perf', 'current', []],
  ['ebpf', 'project', []],
  ['ptrace', 'system', []],
  ['perf', 'project', ['--no-opt', '--no-maglev', '--no-sparkplug']],
  ['perf', 'system', ['--no-opt', '--no-maglev']],
])(
  'the %s sampler has the true chains and lines of two threads of the %s Node %j',
  async ([backend, release, flags], context) => {
    await needSampler(context, backend);
    const args = [...flags, ALTERNATING, 60_000, 'worker'];
    await using subject = await start(needNode(context, release), args);
    await usedCpu(subject.pid, 400);
    const stacks = javaScriptStacks(await recordPid(subject.pid, ['--backend', backend, '-d', 1]));
    expectTrueChains(stacks);
    const inChain = stacks.filter(({ frames }) => frames.some((each) => each.function === 'red'));
    expect(new Set(inChain.map(({ tid }) => tid)).size).toBe(2);
  },
);

test('a perf map keeps its names, and the heap gives those that it lacks', async () => {
  const log = [`--logfile=${scratchPath('v8.log')}`, '--no-logfile-per-isolate'];
  const flags = ['--perf-basic-prof', '--no-sparkplug', '--no-turbo-inlining', ...log];
  const capture = await recordCommand([SYSTEM_NODE, ...flags, ALTERNATING, 700]);
  rmSync(`/tmp/perf-${javaScriptStacks(capture)[0].pid}.map`);
  const { count, stderr } = await folded(capture);
  expect(count('\\(top level\\)_\\[js\\];.*:\\*.?redLeaf [^;]*alternating')).toBeGreaterThan(50);
  expect(stderr).not.toMatch(/--perf-basic-prof|--interpreted-frames/);
});

test('a function whose memory is soon reused does not get the name of another', async () => {
  await using subject = await start(process.execPath, [
    '--expose-gc',
    subjectPath('churn.js'),
    300,
  ]);
  const tally = judgeChurn(javaScriptStacks(await recordPid(subject.pid, ['-d', 1.5])));
  expect(tally.functions).toBeGreaterThan(0);
  expect(tally.false / tally.all, tally.examples.join('\n')).toBeLessThan(0.01);
});

test('a recorder that was held up says so', async () => {
  await using subject = await start(SYSTEM_NODE, [subjectPath('churn.js'), 300]);
  const flags = ['--pid', subject.pid, '-F', 49, '--no-keep-binaries'];
  const capture = scratchPath('late.unspool');
  const recorder = startUnspool(['record', ...flags, '-o', capture]);
  await until(() => existsSync(capture));
  recorder.child.kill('SIGSTOP');
  await setTimeout(1300);
  recorder.child.kill('SIGCONT');
  recorder.child.kill('SIGINT');
  await recorder.done;
  expect((await folded(capture)).stderr).toMatch(/fell up to 1?\d\.\d s behind .* JavaScript/);
});

test.for([
  [8, /V8 99\.1 is not among those that Unspool can read/],
  [4, /compresses its pointers/],
])('an unknown V8 with words of %i bytes costs only its own frames', async ([size, reason]) => {
  const program = compile('chain.c future-v8.c', `-O2 -rdynamic -DTAGGED_SIZE=${size}`);
  await using subject = await start(program);
  const { share, stderr } = await folded(await recordPid(subject.pid, ['-d', 0.3]));
  expect(share('^_start;.*;main')).toBeGreaterThan(0.99);
  expect(stderr).toMatch(/JavaScript's .*\[unknown-version\]/);
  expect(stderr).toMatch(reason);
});
