/** Filtering and grouping, on a profile by Go's own profiler, with Go's pprof as the oracle. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { makeSample, writeCapture } from '../../support/captures.ts';
import { json, recordRunning, succeed, unspool } from '../../support/cli.ts';
import { goProfileWithLabels, profileOfTraces } from '../../support/labels.ts';
import { exported } from '../../support/profiles.ts';
import { folded } from '../../support/stacks.ts';
import { compile } from '../../support/subjects.ts';
import { goPprof } from '../../support/toolchains.ts';

const COUNTS = ['--sample-type', 'samples'];
let made;
const goProfile = (context) => (made ??= goProfileWithLabels(context));

test('each value weighs what pprof says', { timeout: 300_000 }, async (context) => {
  const profile = goProfile(context);
  const theirs = goPprof(context, '-tags', '-sample_index=samples', profile);
  const { keys, total } = await json('labels', profile, ...COUNTS);
  expect(keys.map(({ key, distinct }) => `${key} ${distinct}`)).toEqual(['tenant 1', 'trace 2']);
  for (const { value, weight } of keys.flatMap(({ values }) => values)) {
    expect(theirs).toMatch(new RegExp(`^ *${weight}(\\.0)? +\\(.*\\): ${value}$`, 'm'));
  }
  const { stdout } = await succeed(['labels', profile, '--key', 'tenant', ...COUNTS]);
  expect(stdout).toMatch(new RegExp(` ${total - keys[0].weight} +\\(none\\)$`, 'm'));
  expect(stdout).not.toContain('trace');
});

test('a group holds just the stacks that its filter gives', async (context) => {
  const profile = goProfile(context);
  const all = await folded(profile, '--group-by', 'trace', ...COUNTS);
  expect(all.count()).toBe((await folded(profile, ...COUNTS)).count());
  for (const [value, name] of [
    ['one', 'first'],
    ['two', 'second'],
    ['(none)', 'unlabelled'],
  ]) {
    const { stacks } = await folded(profile, '--label', `trace=${value}`, ...COUNTS);
    const group = all.stacks.filter(({ line }) => line.startsWith(`trace=${value};`));
    expect(group).toEqual(stacks.map((each) => ({ ...each, line: `trace=${value};${each.line}` })));
    expect(group.some(({ line }) => line.includes(`;main.${name};`))).toBe(true);
  }
  const nested = await folded(profile, '--group-by', 'tenant', '--group-by', 'trace', ...COUNTS);
  expect(nested.count('^tenant=acme;trace=one;')).toBe(all.count('^trace=one;'));
});

test('every format that has frames shows the groups', async (context) => {
  const profile = goProfile(context);
  const flags = ['--group-by', 'trace'];
  const { functions, total } = await json('report', profile, ...flags);
  const groups = functions.filter((each) => each.function.startsWith('trace='));
  expect(groups.reduce((sum, each) => sum + each.total, 0)).toBe(total);
  expect(readFileSync(await exported(profile, 'svg', ...flags), 'utf8')).toContain('trace=two (');
  const { shared, profiles } = JSON.parse(
    readFileSync(await exported(profile, 'speedscope', ...flags)),
  );
  const roots = new Set(profiles[0].samples.map(([root]) => shared.frames[root].name));
  expect([...roots].sort()).toEqual(['trace=(none)', 'trace=one', 'trace=two']);
  const refused = await unspool(['report', profile, '--format', 'pprof', ...flags]);
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(/when you read it/)]);
});

test('a capture is grouped too, and a key that no sample has is pointed out', async () => {
  const capture = await recordRunning(compile('chain.c'));
  expect((await folded(capture, '--group-by', 'thread')).share('^thread=chain;_start;')).toBe(1);
  const { stderr, share } = await folded(capture, '--group-by', 'thraed');
  expect(share('^thraed=\\(none\\);')).toBe(1);
  expect(stderr).toMatch(/has the label thraed. Its keys include thread, pid, tid/);
});

test('of thousands of values the heaviest are shown, and all can be had', async () => {
  const profile = profileOfTraces(5000);
  const { stdout } = await succeed(['labels', profile]);
  expect(stdout).toMatch(/trace: 5,000 values\n.* 5000 +t5000\n[^]*4,990 more values/);
  expect((await json('labels', profile)).keys[0].values).toHaveLength(5000);
  expect((await folded(profile, '--group-by', 'trace')).stacks).toHaveLength(5000);
});

test('a sample with two values of a key counts once', async () => {
  const profile = profileOfTraces(2, () => ['b', 'a']);
  expect((await json('labels', profile)).keys).toMatchObject([{ weight: 3, distinct: 2 }]);
  expect((await folded(profile, '--group-by', 'trace')).count('^trace=a,b;')).toBe(3);
});

test("a thread's samples are told apart by its name at the time, and by its process", async () => {
  const tids = [5, 5 + 4096];
  const path = writeCapture({}, (writer) => {
    const rename = (time, name) =>
      writer.addEvent({ type: 'name', time, pid: 1, tid: 5, name, exec: false });
    rename(0, 'early');
    rename(20, 'late');
    for (let time = 0; time < 60; time++)
      writer.addSample(
        makeSample({ time, pid: time < 50 ? 1 : 2, tid: tids[time % 10 < 9 ? 0 : 1] }),
      );
  });
  const { keys } = await json('labels', path, ...COUNTS);
  const countsOf = (wanted) =>
    Object.fromEntries(
      keys.find(({ key }) => key === wanted).values.map(({ value, samples }) => [value, samples]),
    );
  expect(countsOf('thread')).toEqual({ early: 18, late: 36, '': 6 });
  expect(countsOf('tid')).toEqual({ 5: 54, 4101: 6 });
  expect(countsOf('pid')).toEqual({ 1: 50, 2: 10 });
});
