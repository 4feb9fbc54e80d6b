/** Stacks that outgrow the largest copy, in programs whose chains are known by construction. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { json, recordCommand, succeed } from '../../support/cli.ts';
import { perfRecord } from '../../support/cures.ts';
import { auditPaths, isJoined, walkAll, withSmallerCopies } from '../../support/join-audit.ts';
import { needTools, ROOT } from '../../support/machine.ts';
import { compile } from '../../support/subjects.ts';

const NO_POINTERS = '-O2 -g -fomit-frame-pointer -fno-stack-clash-protection';
const record = (command, ...flags) => recordCommand(command, ['--no-kernel', ...flags]);
const namesOf = ({ frames, depth }) => frames.slice(0, depth).map(({ name }) => name);

test('a capture in format 4 opens with its later reads, and no other file at hand', async () => {
  const fixture = join(ROOT, 'test/fixtures/format-4');
  const { stdout } = await succeed(['report', `${fixture}.unspool`, '--format', 'folded']);
  expect(stdout).toBe(readFileSync(`${fixture}.folded`, 'utf8'));
  expect(stdout).toMatch(/^_start;main;wide;wide;wide;leaf \d+$/m);
});

describe('a steady recursion of 3,000 frames', () => {
  const command = () => [compile('deep-steady.c', NO_POINTERS), 3000, 0.4];

  test('is whole by default, labelled as joined, and not counted as proven', async () => {
    const capture = await record(command());
    const walks = walkAll(capture, 'auto', (walk, index) => ({
      index,
      names: namesOf(walk),
      joined: isJoined(walk),
      byRead: walk.join?.kind === 'later-read',
    })).filter(({ names }) => names[0] === 'spin');
    const joined = walks.filter((each) => each.joined);
    expect(joined.length).toBeGreaterThan(0.9 * walks.length);
    const chain = ['spin', ...Array(3000).fill('descend'), 'main'].join();
    expect(joined.filter(({ names }) => !names.join().startsWith(chain))).toEqual([]);

    const health = await json('health', capture);
    expect(health.joined).toBeGreaterThanOrEqual(joined.length);
    expect(health.guessed).toBeGreaterThanOrEqual(health.joined);
    expect(
      await succeed(['explain', capture, '--sample', joined.find((each) => each.byRead).index]),
    ).toMatchObject({
      stdout: expect.stringMatching(/Joined: .* read [\d,]+ µs after the sample/),
    });
    const byTables = await json('health', capture, '--unwinder', 'dwarf');
    expect(byTables.joined).toBe(0);
    expect(byTables.samples - byTables.complete).toBeGreaterThanOrEqual(walks.length);
  });

  test('is cut at a size that the user chose, and nothing more is read', async () => {
    const capture = await record(command(), '--stack-size', 65528);
    expect(walkAll(capture, 'auto', (walk) => walk.walked.laterRead).filter(Boolean)).toEqual([]);
    const { joined, samples, complete } = await json('health', capture);
    expect(joined).toBe(0);
    expect(complete).toBeLessThan(0.1 * samples);
  });
});

describe('two paths that reach one function at one address', () => {
  const paths = (flags, ...args) => record([compile('two-paths.c', flags), ...args]);

  test.for([3e3, 3e6])('are not confused when they change every %i ns', async (length) => {
    const capture = await paths(NO_POINTERS, length, length, 0.6);
    const { cut, wrong } = auditPaths(capture);
    expect(cut).toBeGreaterThan(100);
    expect(wrong).toBe(0);
    const { stops } = await json('health', capture);
    expect(stops.map(({ message }) => message).join()).toMatch(/It is not joined, as/);
  });

  test('are joined between changes that are rare', async () => {
    const { cut, joined, wrong } = auditPaths(await paths(NO_POINTERS, 4e8, 4e8, 1));
    expect(joined).toBeGreaterThan(0.8 * cut);
    expect(wrong).toBe(0);
  });

  test("are told apart at any speed by the kernel's chain, where frames keep records", async () => {
    const flags = '-O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer';
    const { cut, joined, wrong } = auditPaths(await paths(flags, 3e3, 3e3, 0.6));
    expect(joined).toBeGreaterThan(0.9 * cut);
    expect(wrong).toBe(0);
  });

  test('are not confused by their neighbours either', async () => {
    const flags = `${NO_POINTERS} -DSHALLOW_TOO -DFRAME_BYTES=20000`;
    const capture = await paths(flags, 2e6, 2e6, 0.8, 4);
    const { wrong, cut } = auditPaths(withSmallerCopies(capture, 32768, false));
    expect(cut).toBeGreaterThan(50);
    expect(wrong).toBe(0);
  });
});

test.for(['work', 'sleep'])(
  'words that a brief call left behind are not joined: %s',
  async (mode) => {
    const seconds = mode === 'work' ? 1 : 0.1;
    const capture = await record(
      [compile('left-behind.c', NO_POINTERS), mode, seconds],
      '-F',
      4999,
    );
    const { cut, wrong } = auditPaths(capture);
    expect(cut).toBeGreaterThan(10);
    expect(wrong).toBe(0);
  },
);

test("a perf.data's cut stacks are joined from the samples beside them", (context) => {
  needTools(context, 'perf');
  const path = perfRecord(compile('tides.c', NO_POINTERS), ['--call-graph', 'dwarf,8192'], 500);
  const deep = walkAll(path, 'auto', (walk) => [walk.join?.kind, namesOf(walk).join()]).filter(
    ([kind, names]) => kind && names.startsWith('at_bottom'),
  );
  const joined = deep.filter(([kind]) => kind === 'neighbour');
  expect(joined.length).toBeGreaterThan(0.8 * deep.length);
  expect(joined.length).toBeGreaterThan(50);
  expect(
    joined.filter(([, names]) => !/^at_bottom,wide,tide,roomy,regular,main,/.test(names)),
  ).toEqual([]);
});

test('but not those of a caller that no whole stack shows', (context) => {
  needTools(context, 'perf');
  const program = compile('tides.c', `${NO_POINTERS} -DSTRANGER`);
  const path = perfRecord(program, ['--call-graph', 'dwarf,8192'], 500);
  const strangers = walkAll(
    path,
    'auto',
    (walk) => namesOf(walk)[0] === 'for_stranger' && walk.join,
  ).filter(Boolean);
  expect(strangers.length).toBeGreaterThan(20);
  expect(strangers.filter(({ kind }) => kind !== 'declined')).toEqual([]);
  expect(strangers.map(({ reason }) => reason)).toContain('unseen-code');
});
