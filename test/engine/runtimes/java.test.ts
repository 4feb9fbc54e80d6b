/** Java's frames, as the JVM's own structures give them. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { json, recordCommand, recordPid, succeed } from '../../support/cli.ts';
import { wordsOf } from '../../support/cures.ts';
import { gcore, perfRecord } from '../../support/imports.ts';
import {
  javaCommand,
  javaFrames,
  judgeReuse,
  judgeSwaps,
  needJdk,
  recordBusy,
  startJava,
} from '../../support/java.ts';
import { needSampler } from '../../support/recording.ts';
import { folded } from '../../support/stacks.ts';
import { subjectPath } from '../../support/subjects.ts';

function lineOf(subject, text) {
  const lines = readFileSync(subjectPath(`java/${subject}.java`), 'utf8').split('\n');
  return lines.findIndex((line) => line.includes(text)) + 1;
}

/** The bounds leave room for a few samples among some hundreds. The benchmark has the real ones. */
function expectTrueSwaps({ stacks, count }) {
  const tally = judgeSwaps(stacks);
  expect(tally.all).toBeGreaterThan(100);
  expect(tally.false, tally.examples.join('\n')).toBeLessThanOrEqual(2);
  expect(tally.true / tally.all, tally.examples.join('\n')).toBeGreaterThan(0.97);
  for (const leaf of ['spinA', 'spinB', 'spinD']) expect(count(leaf), leaf).toBeGreaterThan(0);
  const throughC = 'throughC_\\[j\\];Java_Swaps_throughC;.*;\\[call stub\\];Swaps.fromC_\\[j\\]';
  expect(count(throughC)).toBeGreaterThan(0);
}

test.for([
  ['system', 'perf'],
  ['21', 'ebpf'],
  ['current', 'ptrace'],
])(
  'the %s JDK has true chains under %s, from its launch on',
  async ([release, backend], context) => {
    await needSampler(context, backend);
    const command = javaCommand(needJdk(context, release), 'Swaps', { args: [70_000] });
    const capture = await recordCommand(command, ['--backend', backend]);
    const stacks = await folded(capture);
    expectTrueSwaps(stacks);
    expect(stacks.stderr).not.toContain('has no names');
    const { proven, samples } = await json('health', capture);
    expect(proven / samples).toBeGreaterThan(0.6);
  },
);

test('an attached JVM is explained by its own offsets, and compare names its methods', async (context) => {
  await using subject = await startJava(context, 'current', 'Swaps');
  const capture = await recordBusy(subject.pid, 400);
  const stacks = await folded(capture);
  expectTrueSwaps(stacks);
  const language = await folded(capture, '--frames', 'language');
  expect(language.count('call stub|vtable|JavaCalls')).toBe(0);
  expect(language.count('Swaps.main')).toBe(stacks.count('Swaps.main'));

  const { culprits } = await json('compare', capture);
  const culprit = culprits.find((each) => each.function.startsWith('Swaps'));
  expect(culprit.remedy).toContain('-XX:+PreserveFramePointer gives');
  const { frames } = await json('explain', capture, '--sample', culprit.example);
  const round = frames.find(({ symbolization }) =>
    JSON.stringify(symbolization).includes('Swaps.round'),
  );
  expect(round).toMatchObject({ guess: false, method: 'runtime' });
  expect(round.runtime.reads).toContainEqual(
    expect.objectContaining({
      field: 'Method._constMethod',
      source: expect.stringMatching(/VMStructs/),
    }),
  );
});

test('the flags that are advised make inlined methods exact', async (context) => {
  const warningsWith = async (flags) => {
    await using subject = await startJava(context, 'system', 'Swaps', { flags });
    const stacks = await folded(await recordBusy(subject.pid, 400));
    expectTrueSwaps(stacks);
    return stacks.stderr;
  };
  const flags = wordsOf(await warningsWith([]), /-XX:\S+ -XX:\S+/);
  expect(await warningsWith(flags)).not.toContain('approximate');
});

// Each call then goes through an adapter, and each exception between two kinds of frame.
test.for([
  ['system', 'Outer'],
  ['current', 'Inner'],
])('the %s JDK with each %s interpreted', async ([release, kind], context) => {
  const flags = ['-XX:CompileCommand=quiet', `-XX:CompileCommand=exclude,Strain::*${kind}`];
  await using subject = await startJava(context, release, 'Strain', { flags });
  const { stacks, share } = await folded(await recordBusy(subject.pid, 400, ['-F', 3000]));
  expect(share('^\\[incomplete|unnamed')).toBeLessThan(0.01);
  const whole = /^main;forever(?:;round(?:;(\w+)Outer(?:;\1Inner)?)?)?$/;
  const chains = stacks
    .filter(({ line }) => /^clone(?!.*unnamed).*Strain/.test(line))
    // While the JVM replaces a frame, that frame is not on the stack.
    .filter(({ line }) => !/deopt|OSR_migration|uncommon/i.test(line))
    .map(({ line }) => javaFrames(line).flatMap((name) => /^Strain\.(\w+)/.exec(name)?.[1] ?? []))
    .map((names) => names.join(';'));
  expect(new Set(chains).size).toBeGreaterThan(5);
  expect(chains.filter((chain) => !whole.test(chain))).toEqual([]);
});

test('code and classes that are freed and reused are never given the wrong name', async (context) => {
  await using subject = await startJava(context, '21', 'Reuse', { args: [700] });
  const tally = judgeReuse(await recordBusy(subject.pid, 1500));
  expect(tally.examples).toEqual([]);
  expect(tally.classes.size).toBeGreaterThan(0);
});

test("a virtual thread's frames on the heap are said to be missing", async (context) => {
  await using subject = await startJava(context, 'current', 'Strain', { args: ['virtual'] });
  const { count, stderr } = await folded(await recordBusy(subject.pid, 400));
  expect(count('^\\[incomplete\\];\\[.*;Strain.yieldInner')).toBeGreaterThan(10);
  expect(stderr).toContain('[frozen-frames]');
});

test('threads that wait have their methods and lines in a snapshot, a wall-clock profile and a core', async (context) => {
  // The core is small, and the code cache is then one heap.
  const flags = ['-Xmx16m', '-XX:CompressedClassSpaceSize=8m', '-XX:ReservedCodeCacheSize=8m'];
  const env = { ...process.env, MALLOC_ARENA_MAX: '1' };
  await using subject = await startJava(context, '21', 'Waits', { flags, env });
  const expectWaiters = ({ count, stderr }) => {
    for (const chain of [
      'sleeper.*;Waits.nap.*;java.lang.Thread.sleep',
      'blocked',
      'parked.*Unsafe.park',
      'runner.*;Waits.spin',
    ])
      expect(count(`^clone.*;java.lang.Thread.run_.*;Waits.${chain}`), chain).toBeGreaterThan(0);
    expect(stderr).not.toContain('has no names');
  };
  const { threads } = await json('stacks', '--pid', subject.pid);
  expect(threads.filter(({ complete }) => !complete)).toEqual([]);
  const { frames } = threads.find(({ name }) => name === 'sleeper');
  expect(frames.filter((frame) => /^Waits\./.test(frame.function))).toMatchObject([
    { function: 'Waits.nap', file: 'Waits.java', line: lineOf('Waits', 'Thread.sleep') },
    { function: 'Waits.sleeper', file: 'Waits.java', line: lineOf('Waits', 'nap(i <') },
  ]);
  expect((await succeed(['stacks', '--pid', subject.pid])).stdout).not.toContain(':null');
  expectWaiters(await folded(await recordPid(subject.pid, ['--wall', '-d', 0.3])));
  expectWaiters(await folded(gcore(context, subject.pid)));
});

test("a perf.data lacks the JVM's structures, and is told another way to names", async (context) => {
  const command = javaCommand(needJdk(context, 'system'), 'Swaps', { args: [20_000] });
  const { count, stderr } = await folded(perfRecord(context, '-F 300 --call-graph dwarf', command));
  expect(count('_\\[j\\]')).toBe(0);
  expect(stderr).toContain('Compiler.perfmap');
});
