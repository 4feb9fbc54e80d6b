import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runtimeOfTarget } from '../../../electron/engine/record/target-runtime.ts';
import { json, recordCommand, recordPid, succeed, unspool } from '../../support/cli.ts';
import { IS_EXHAUSTIVE } from '../../support/fuzzing.ts';
import { cpython, needTools, ROOT, scratchPath, tool } from '../../support/machine.ts';
import { judgeSwapping, PYTHONS, SWAPPING } from '../../support/python-chains.ts';
import { needSampler, recordAtLeast, withoutCapabilities } from '../../support/recording.ts';
import { start, subjectPath } from '../../support/subjects.ts';
import { needPython } from '../../support/toolchains.ts';
import { areAllBlocked } from '../../support/waits.ts';

const CASES = subjectPath('python-cases.py');
const SAMPLERS = ['ptrace', 'ebpf'];

async function stacksOf(capture, ...flags) {
  const { stacks } = await json('report', capture, '--format', 'folded', ...flags);
  return stacks.map(({ frames, samples }) => ({
    frames,
    samples,
    python: frames
      .filter((name) => name.endsWith('_[py]'))
      .join(';')
      .replaceAll('_[py]', ''),
  }));
}

const count = (stacks, holds = () => true) =>
  stacks.filter(holds).reduce((sum, { samples }) => sum + samples, 0);

async function expectTrueChains(context, python, samplers = SAMPLERS) {
  await using subject = await start(python, [SWAPPING, 100, 1]);
  for (const backend of samplers) {
    await needSampler(context, backend);
    const capture = await recordAtLeast(200, subject.pid, ['--backend', backend, '-F', 3000]);
    const { samples, wrong, gaps, leaves, threads } = judgeSwapping(capture);
    expect(samples).toBeGreaterThan(100);
    // A short run cannot tell a thousandth from two stacks, or a hundredth from a few.
    expect(wrong.slice(2), backend).toEqual([]);
    expect(gaps.slice(3 + samples / 100), backend).toEqual([]);
    expect([...leaves]).toEqual(expect.arrayContaining(['a_leaf', 'c_inner', 'd_größe']));
    expect(threads.size).toBe(2);
  }
}

// Both run the same read program, so each release needs one of them. Each gets a free-threaded build.
const BY_PTRACE = ['3.10', '3.13', '3.14t', '3.15'];
function samplersOf(release) {
  if (IS_EXHAUSTIVE || release === 'system') return SAMPLERS;
  return [BY_PTRACE.includes(release) ? 'ptrace' : 'ebpf'];
}

test.for(PYTHONS.map((release) => [release, samplersOf(release)]))(
  'CPython %s: chains that swap every few microseconds are read as they ran, by %j',
  ([release, samplers], context) =>
    expectTrueChains(context, needPython(context, release), samplers),
);

test('so are those of a libpython that another program embeds', (context) => {
  needTools(context, 'python3-config');
  const flags = tool('/usr/bin/python3-config', ['--includes', '--ldflags', '--embed'])
    .trim()
    .split(/\s+/);
  const program = scratchPath('host');
  tool('gcc', [subjectPath('embedded-python.c'), ...flags, '-o', program]);
  return expectTrueChains(context, program);
});

test.for(SAMPLERS)(
  '%s names functions that are freed at once, at addresses that are reused',
  async (backend, context) => {
    await needSampler(context, backend);
    await using subject = await start(cpython(), [CASES, 'throwaway']);
    const stacks = await stacksOf(await recordPid(subject.pid, ['--backend', backend]));
    const made = stacks.flatMap(({ python }) => {
      const [, caller, turn] = /\.(even|odd);made_(\d+)$/.exec(python) ?? [];
      return caller ? [{ caller, turn }] : [];
    });
    expect(new Set(made.map(({ turn }) => turn)).size).toBeGreaterThan(30);
    expect(made.filter(({ caller, turn }) => caller !== (turn % 2 ? 'odd' : 'even'))).toEqual([]);
    expect(count(stacks, ({ frames }) => frames.includes('[unnamed Python]'))).toBe(0);
  },
);

test.for(SAMPLERS)(
  '%s follows a launched script into a child that a thread has forked',
  async (backend, context) => {
    await needSampler(context, backend);
    const stacks = await stacksOf(
      await recordCommand([cpython(), CASES, 'forking'], ['--backend', backend]),
    );
    expect(count(stacks, ({ python }) => python === '<module>;forking;spin')).toBeGreaterThan(20);
    const inChild = /^Thread._bootstrap;.*from_thread;forking.<locals>.in_child;spin$/;
    expect(count(stacks, ({ python }) => inChild.test(python))).toBeGreaterThan(50);
  },
);

function expectWaiting({ threads }) {
  const chains = threads.map(({ frames }) => frames.filter(({ mark }) => mark === '_[py]'));
  const lines = readFileSync(CASES, 'utf8').split('\n');
  expect(chains.map(([{ function: name, line }]) => [name, lines[line - 1].trim()])).toEqual([
    ['waiting', 'sys.stdin.read()'],
    ['waiting.<locals>.on_lock', 'def on_lock(): lock.acquire()'],
    ['waiting.<locals>.napping', 'def napping(): time.sleep(1000)'],
  ]);
  expect(chains.map((chain) => chain.at(-1).function)).toEqual([
    '<module>',
    'Thread._bootstrap',
    'Thread._bootstrap',
  ]);
}

test.for(['system', '3.14t'])(
  "a snapshot, a core and its bundle have each thread's frames, in %s",
  async (release, context) => {
    needTools(context, 'gcore');
    await using subject = await start(needPython(context, release), [CASES, 'waiting']);
    await expect.poll(() => areAllBlocked(subject.pid)).toBe(true);
    expectWaiting(await json('stacks', '--pid', subject.pid));
    const { threads } = await json('stacks', '--pid', subject.pid, '--frames', 'language');
    expectWaiting({ threads });
    expect(JSON.stringify(threads)).not.toContain('_PyEval_EvalFrameDefault');
    // A free-threaded build reserves a gigabyte, which gcore would write.
    if (release !== 'system') return;
    const [core, bundle] = [scratchPath('core'), scratchPath('core.unspool')];
    tool('gcore', ['-o', core, String(subject.pid)]);
    expectWaiting(await json('stacks', `${core}.${subject.pid}`));
    await succeed(['report', `${core}.${subject.pid}`, '--format', 'capture', '-o', bundle]);
    expectWaiting(await json('stacks', bundle));
  },
);

test.for(SAMPLERS)(
  'a wall-clock profile by %s says in which function each thread waits',
  async (backend, context) => {
    await needSampler(context, backend);
    await using subject = await start(cpython(), [CASES, 'waiting']);
    await expect.poll(() => areAllBlocked(subject.pid)).toBe(true);
    const stacks = await stacksOf(await recordPid(subject.pid, ['--backend', backend, '--wall']));
    for (const leaf of [';waiting', '.on_lock', '.napping'])
      expect(count(stacks, ({ python }) => python.endsWith(leaf)) / count(stacks)).toBeCloseTo(
        1 / 3,
        1,
      );
  },
);

test('a wait that begins before the interpreter is recognised gets its frames', async () => {
  const flags = ['--backend', 'ptrace', '--wall'];
  const stacks = await stacksOf(await recordCommand([cpython(), '-S', CASES, 'napping'], flags));
  expect(count(stacks, ({ python }) => python === '<module>;napping')).toBeGreaterThan(0.5e9);
});

test("a greenlet's stack ends at its own first frame", async (context) => {
  if (!existsSync('/usr/lib/python3/dist-packages/greenlet')) context.skip('needs greenlet');
  await using subject = await start(cpython(), [CASES, 'greenlets']);
  const stacks = await stacksOf(await recordPid(subject.pid, ['--backend', 'ptrace']));
  const within = stacks.filter(({ python }) => python.endsWith('take_turns'));
  const isOwn = ({ frames, python }) =>
    frames[0].includes('inner_bootstrap') && /^[^;]*(first|second);[^;]*$/.test(python);
  expect(count(within, isOwn)).toBeGreaterThan(0.9 * count(stacks));
  expect(within.filter((stack) => !isOwn(stack) && stack.frames[0] !== '[incomplete]')).toEqual([]);
});

test.for([
  ['Python', 'env', 'A=1', 'timeout', '5', 'python3', 'app.py'],
  ['Python', '/bin/sh', '-c', '--', 'cd /tmp && A=1 exec python3.12 "a b.py" | wc'],
  [undefined, 'echo', 'python3'],
])('%s is what %s launches', ([title, ...command]) => {
  expect(runtimeOfTarget({ command })?.title).toBe(title);
});

test('a thread that has entered a second interpreter has the frames of both', async (context) => {
  await using subject = await start(needPython(context, '3.14'), [CASES, 'interpreters']);
  const stacks = await stacksOf(await recordPid(subject.pid, ['--backend', 'ptrace']));
  expect(
    count(
      stacks,
      ({ python }) => python === '<module>;interpreters;Interpreter.exec;<module>;within',
    ),
  ).toBe(count(stacks));
});

test.for(SAMPLERS)(
  '%s reads 1,500 frames, and says where it cuts 20,000 or a circle',
  async (backend, context) => {
    await needSampler(context, backend);
    const recorded = async (...args) => {
      await using subject = await start(needPython(context, '3.13'), [CASES, ...args]);
      const capture = await recordPid(subject.pid, ['--backend', backend, '-F', 50]);
      const { samples, complete, languages } = await json('health', capture);
      expect(complete).toBe(samples);
      return { capture, gaps: languages[0].gaps.map(({ code }) => code) };
    };
    const whole = await recorded('deep', 1499);
    expect(whole.gaps).toEqual([]);
    for (const { python } of await stacksOf(whole.capture))
      expect(python.match(/descend/g)).toHaveLength(1500);
    const cut = await recorded('deep', 20_000);
    expect(cut.gaps).toEqual(['too-deep']);
    for (const { frames } of await stacksOf(cut.capture))
      expect(frames.join(';')).toContain(
        '_PyEval_EvalFrameDefault;[unnamed Python];deep.<locals>.descend_[py]',
      );
    expect((await recorded('circular')).gaps).toEqual(['torn']);
  },
);

test('a perf capture says why it has no Python frames, and auto chooses a sampler that has', async () => {
  await using subject = await start(cpython(), [SWAPPING, 100]);
  const { warnings, languages } = await json('health', await recordPid(subject.pid));
  expect(languages[0].gaps).toMatchObject([{ code: 'not-read' }]);
  expect(warnings).toContainEqual(
    expect.stringMatching(/Python's own frames are missing.* --backend ptrace/),
  );
  const capture = scratchPath('auto.unspool');
  const flags = [
    '--backend',
    'auto',
    '--no-keep-binaries',
    '-o',
    capture,
    '--',
    cpython(),
    SWAPPING,
    0.3,
  ];
  const { stderr } = await unspool(['record', ...flags], withoutCapabilities());
  expect(stderr).toMatch(/ptrace.*reads Python's frames/);
  expect(
    count(await stacksOf(capture), ({ python }) => python.startsWith('<module>;swap')),
  ).toBeGreaterThan(0);
});

test('--frames chooses what reports, exports and differences show, and loses no sample', async (context) => {
  await using subject = await start(needPython(context, '3.13'), [SWAPPING, 100]);
  const capture = await recordPid(subject.pid, ['--backend', 'ptrace']);
  const [all, native, language] = await Promise.all(
    ['all', 'native', 'language'].map((which) => stacksOf(capture, '--frames', which)),
  );
  const has = (stacks, name) => count(stacks, ({ frames }) => frames.includes(name)) > 0;
  const shown = (name) => [all, native, language].map((stacks) => has(stacks, name));
  // Code that is inlined in the interpreter never calls a Python frame.
  const callers = all.flatMap(({ frames }) =>
    frames.filter((_, at) => frames[at + 1] === '<module>_[py]'),
  );
  expect([...new Set(callers)]).toEqual(['_PyEval_EvalFrameDefault']);
  expect(shown('a_leaf_[py]')).toEqual([true, false, true]);
  expect(shown('_PyEval_EvalFrameDefault')).toEqual([true, true, false]);
  expect([count(native), count(language)]).toEqual([count(all), count(all)]);

  const exported = scratchPath('python.pb.gz');
  await succeed(['report', capture, '--frames', 'language', '--format', 'pprof', '-o', exported]);
  const isLeaf = ({ python }) => python.endsWith('a_middle;a_leaf');
  const again = await stacksOf(exported);
  expect([count(again, isLeaf), has(again, '_PyEval_EvalFrameDefault')]).toEqual([
    count(all, isLeaf),
    false,
  ]);
  expect(has(await stacksOf(exported, '--frames', 'native'), 'a_leaf_[py]')).toBe(false);
  const { functions } = await json('diff', capture, exported, '--frames', 'language');
  expect(functions.map((each) => each.function)).toContain('a_leaf_[py]');
  expect(functions.filter(({ change }) => Math.abs(change) > 1e-9)).toEqual([]);
});

test('a capture in format 5 opens with its Python frames, and explains each', async () => {
  const fixture = join(ROOT, 'test/fixtures/format-5');
  // It keeps no binaries, so its C frames depend on this machine's.
  const chains = {};
  for (const { python, samples } of await stacksOf(`${fixture}.unspool`))
    chains[python] = (chains[python] ?? 0) + samples;
  const lines = Object.entries(chains).map(([chain, samples]) => `${chain} ${samples}\n`);
  expect(lines.sort().join('')).toBe(readFileSync(`${fixture}.folded`, 'utf8'));
  const { frames } = await json('explain', `${fixture}.unspool`, '--sample', 0);
  const { runtime } = frames.find(({ name }) => name === 'swap_[py]');
  expect(runtime.reads).toContainEqual(
    expect.objectContaining({
      field: 'code_object.qualname',
      offset: 128,
      source: "Unspool's table for 3.11",
      when: 'instant',
    }),
  );
});
