import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { open } from '../../../electron/library/public/index.ts';
import { json, succeed, unspool } from '../../support/cli.ts';
import { ROOT, scratchPath } from '../../support/machine.ts';
import * as texts from '../../support/profile-texts.ts';
import { fileOf, readProfile, stacksOf, totalsOf } from '../../support/profiles.ts';
import { openService } from '../../support/service.ts';

const { DIFFERENTIAL, HEAD_PROFILE, PERF_SCRIPT, SPEEDSCOPE } = texts;
const readJson = (value) => readProfile(JSON.stringify(value));

async function asking(path, question) {
  const profile = await open(path);
  return question(profile).finally(() => profile.close());
}

describe('speedscope', () => {
  test('profiles of either kind add up by their kind of unit', () => {
    const profile = readJson(SPEEDSCOPE);
    const stacks = stacksOf(profile).map((stack, at) => [
      profile.labels.get(at)[0].value,
      stack,
      profile.value(at, 0) + profile.value(at, 1),
    ]);
    expect(stacks).toEqual([
      ['heap', 'main;parse', 64],
      ['heap', '[no stack]', 8],
      ['one', 'main;draw', 70e6],
      ['two', 'main', 1.5e6],
      ['two', 'main;parse', 2.5e6],
      ['two', 'draw', 1e6],
    ]);
    expect(totalsOf(profile)).toEqual({ space: 72, time: 75e6 });
    expect(profile.defaultType).toBe(1);
    expect(profile.locations[0].frames).toEqual([{ function: 'main', file: 'a.py', line: 3 }]);
    expect(profile.warnings).toEqual([expect.stringContaining('holds 3 profiles')]);
  });

  const withProfile = (changes, index = 1) => ({
    ...SPEEDSCOPE,
    profiles: [{ ...SPEEDSCOPE.profiles[index], ...changes }],
  });

  test.for([
    ['none', { samples: 2 }],
    ['nanoseconds', { time: 2 }],
    ['microseconds', { time: 2e3 }],
  ])('the unit %s', ([unit, totals]) => {
    expect(totalsOf(readJson(withProfile({ unit, weights: [2] })))).toEqual(totals);
  });

  const { events } = SPEEDSCOPE.profiles[2];
  test.for([
    [withProfile({ weights: [] }), '1 samples have 0 weights'],
    [withProfile({ samples: [[3]] }), 'frame 3 is not in the list'],
    [withProfile({ unit: 'furlongs' }), '`unit` is missing or malformed'],
    [withProfile({ events: events.slice(0, 3) }, 2), 'frame 0 is never closed'],
    [withProfile({ events: events.slice(2) }, 2), 'event 0 closes frame 1'],
    [withProfile({ events: [events[4], events[0]] }, 2), 'event 1 is earlier'],
  ])('damage is named (%#)', ([file, fault]) => expect(() => readJson(file)).toThrow(fault));
});

test.for([
  ['a capture', () => join(ROOT, 'test/fixtures/format-5.unspool'), 'cpu'],
  ['perf script text', () => fileOf(PERF_SCRIPT), 'samples'],
  ['a speedscope file', () => fileOf(JSON.stringify(SPEEDSCOPE)), 'time'],
  ['a .cpuprofile', () => fileOf(JSON.stringify(HEAD_PROFILE)), 'wall'],
  ['names that end in numbers', () => fileOf('main;pass 1; 5\nmain;pass 2; 7\n'), 'samples'],
])('each export of %s comes back with equal totals', async ([, input, sampleType]) => {
  await asking(input(), async (profile) => {
    const expected = await profile.stacks({ sampleType });
    expect(expected.length).toBeGreaterThan(0);
    for (const format of ['folded', 'speedscope', 'pprof']) {
      const path = scratchPath(format);
      await profile.export(format, path, { sampleType });
      const choice = format === 'folded' ? {} : { sampleType };
      expect(await asking(path, (back) => back.stacks(choice)), format).toEqual(expected);
    }
  });
});

test('an old .cpuprofile is read by its samples or its hits, at any depth', () => {
  const profile = readJson(HEAD_PROFILE);
  expect(stacksOf(profile)).toEqual(['outer;inner', 'outer;inner', 'outer']);
  expect([0, 1].map((sample) => profile.value(sample, 1))).toEqual([200, 400]);
  expect(profile.locations[1].frames).toEqual([{ function: 'outer', file: 'a.js', line: 2 }]);
  let head = { functionName: 'f', hitCount: 4 };
  for (let depth = 1; depth < 200; depth++) head = { ...head, hitCount: 0, children: [head] };
  const deep = readJson({ head, startTime: 1, endTime: 3 });
  expect(stacksOf(deep).at(-1).split(';')).toHaveLength(200);
  expect(totalsOf(deep)).toEqual({ samples: 4, wall: 2e6 });
});

describe('differential folded stacks', () => {
  const own = (functions) => Object.fromEntries(functions.map((row) => [row.function, row.self]));

  test('are two sample types, of which the later is shown', async () => {
    const path = fileOf(DIFFERENTIAL);
    const report = await json('report', path);
    expect(own(report.functions)).toEqual({ main: 0, parse: 50, draw: 10 });
    expect(report.warnings).toEqual([expect.stringContaining('differential')]);
    const before = await asking(path, (profile) => profile.functions({ sampleType: 'before' }));
    expect(own(before)).toEqual({ main: 0, parse: 30, draw: 20, 'pass 2': 7 });
  });

  test('are compared as their two runs would be, even from a pipe', async () => {
    const runs = [/ \d+$/gm, / \d+(?= \d+$)/gm].map((other) => DIFFERENTIAL.replace(other, ''));
    const apart = await json('diff', ...runs.map((run) => fileOf(run)));
    const { stdout } = await succeed(['diff', '-', '--json'], { input: DIFFERENTIAL });
    expect(JSON.parse(stdout)).toMatchObject({
      before: { total: 57 },
      after: { total: 60 },
      functions: apart.functions,
      warnings: apart.warnings,
    });
    const alone = await unspool(['diff', fileOf(runs[0])]);
    expect(alone).toMatchObject({ status: 1, stderr: expect.stringContaining('holds one run') });
  });

  test('give the workbench its baseline, until something else is opened', async () => {
    const call = await openService(fileOf(DIFFERENTIAL));
    const request = { scaled: false, order: 'self', search: '', offset: 0, limit: 9 };
    const { rows } = await call('listChanges', request);
    expect(own(rows).parse).toEqual({ before: 30, after: 50 });
    await call('openFile', { path: fileOf('main 1\n') });
    expect((await call('status')).baseline).toBeNull();
  });

  test('are never read as one run in silence', () => {
    expect(readProfile(`${DIFFERENTIAL}main 4\n`).warnings[0]).toContain('line 4 does not');
    expect(() => readProfile(`${DIFFERENTIAL}main 4`)).toThrow('truncated');
    expect(readProfile('main;pass 2 7\nmain 4\n').warnings).toEqual([]);
  });
});

test.for([
  ['{"meta":{"interval":1,"preprocessedProfileVersion":49}}', 'Firefox Profiler or samply'],
  ['[{"pid":1,"ph":"X"', 'a Chrome trace. Load it in speedscope'],
  ['{"head":{"callFrame":{},"selfSize":0}}', 'sampling heap profile'],
  ['{"resourceProfiles":[]}', 'OTLP'],
  ['\n\x20\n\x1e\n\x1c\n\x0cservice.name\x12\x03\n\x01a', 'OTLP'],
  ['FLR\0\0\x02\0\x01', 'Java Flight Recorder'],
  ['SIMPLEPERF\x01\0', 'simpleperf'],
  ['version: 1\nevents: Ir\nfl=a.c\nfn=main\n16 20\n', 'callgrind'],
  ['v 10400 3\nx 7 /bin/ls\n', 'heaptrack_print -F'],
  ['Weight\tSelf Weight\t\tSymbol Name\n', 'Instruments'],
  ["<!DOCTYPE html>\n<header>Produced by <a href='#'>async-profiler</a>", '-o collapsed'],
  ['<?xml version="1.0"?>\n<svg><g><title>main (3 samples)</title>', 'a flame graph in SVG'],
  ["#\n# Samples: 81  of event 'cpu-clock'\n", '`perf report`. Open the perf.data'],
  ['@[\n    leaf+12\n    main+4\n]: 3\n', 'bpftrace'],
])('a format that is not read is refused by its name (%#)', ([content, words]) => {
  expect(() => readProfile(Buffer.from(content, 'latin1'))).toThrow(words);
});
