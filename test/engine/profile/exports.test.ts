import { readFileSync, rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { Profile, StringTable } from 'pprof-format';
import { beforeAll, expect, test } from 'vitest';
import { json, recordRunning, succeed, unspool } from '../../support/cli.ts';
import { briefly, perfRecord } from '../../support/imports.ts';
import { needTools, tool } from '../../support/machine.ts';
import { exported, fileOf, parsePprofDump } from '../../support/profiles.ts';
import { folded, TO_MAIN } from '../../support/stacks.ts';
import { compile, NO_FP, WITH_FP } from '../../support/subjects.ts';
import { goPprof } from '../../support/toolchains.ts';

let capture;
let samples;

beforeAll(async () => {
  capture = await recordRunning(compile('inlined.c', `${NO_FP} -g`));
  ({ samples } = await json('report', capture));
});

test('a profile has its inlined frames, unless --no-inline', async () => {
  expect((await folded(capture)).share(`${TO_MAIN};outer;middle;inner;leaf$`)).toBe(1);
  expect((await folded(capture, '--no-inline')).share(`${TO_MAIN};outer;leaf$`)).toBe(1);
  const { functions } = await json('report', capture);
  expect(functions).toContainEqual({
    function: 'middle',
    module: 'inlined',
    self: 0,
    total: samples,
  });
});

test('stock pprof reads our export, with its totals, lines and labels', async (context) => {
  const pprof = await exported(capture, 'pprof');
  const top = goPprof(context, '-top', '-lines', '-tagfocus=thread=inlined', pprof);
  expect(top).toContain(`100% of ${samples} total`);
  expect(top).toMatch(new RegExp(`${samples} +100% +inner \\S+/inlined.c:8 \\(inline\\)`));
  expect(top).not.toContain('unspool.mapping');
  expect((await folded(pprof)).stacks).toEqual((await folded(capture)).stacks);
});

test('a self-contained capture reports and explains the same once its binary is gone', async () => {
  const program = compile('inlined.c', `${NO_FP} -g`);
  const original = await recordRunning(program);
  const story = async (input) => [
    (await folded(input)).stacks,
    (await json('explain', input, '--sample', 0)).frames.map(({ steps, symbolization }) => [
      steps,
      symbolization.frames,
    ]),
  ];
  const [expected, bundle] = [await story(original), await exported(original, 'capture')];
  rmSync(program);
  expect(await story(bundle)).toEqual(expected);
  expect(await story(original)).not.toEqual(expected);
});

test('perf.data opens gzipped, with a sample type for each event, and says who walked it', async (context) => {
  const flags = '-e cpu-clock:u,task-clock:u -c 2000000 --call-graph fp';
  const data = perfRecord(context, flags, briefly(compile('chain.c', WITH_FP)));
  const packed = fileOf(gzipSync(readFileSync(data)));
  const both = await folded(packed);
  expect(both.stderr).toContain('cpu-clock:u and task-clock:u are counted together');
  const one = await folded(packed, '--label', 'event=task-clock:u');
  expect(one.count()).toSatisfy((count) => count > 0 && count < both.count());
  expect((await folded(packed, '--sample-type', 'task-clock:u')).count()).toBe(
    2000000 * one.count(),
  );
  expect((await json('explain', packed, '--sample', 5)).frames[0].method).toBe('kernel-fp');
});

test('--label keeps the samples that have it, and says when none does', async () => {
  expect((await folded(capture, '--label', 'thread=inlined', '--label', 'thread=x')).count()).toBe(
    samples,
  );
  const none = await folded(capture, '--label', 'thread=inlined', '--label', 'pid=0');
  expect(none.count()).toBe(0);
  expect(none.stderr).toContain(
    'No sample of the profile has those labels. Its labels include thread=inlined',
  );
  expect((await unspool(['report', capture, '--label', 'thread'])).status).toBe(2);
});

test('an incomplete stack is still marked after a trip through pprof', async () => {
  const flags = ['--unwinder', 'fp'];
  const pprof = await exported(capture, 'pprof', ...flags);
  const stacks = await folded(pprof);
  expect(stacks.share('^\\[incomplete\\];')).toBe(1);
  expect(stacks.stacks).toEqual((await folded(capture, ...flags)).stacks);
  expect(
    (await json('explain', pprof, '--sample', 0)).sample.labels.map(({ key }) => key),
  ).toContain('stop');
});

test('addresses up to 2^64-1 and negative values stay exact', async (context) => {
  const stringTable = new StringTable();
  const addresses = [2n ** 64n - 1n, 2n ** 63n + 1n, 2n ** 53n + 1n];
  const made = new Profile({
    stringTable,
    sampleType: [{ type: stringTable.dedup('space'), unit: stringTable.dedup('bytes') }],
    location: addresses.map((address, index) => ({ id: index + 1, address })),
    sample: [{ locationId: [1, 2, 3], value: [BigInt.asUintN(64, -5n)] }],
  });
  const input = fileOf(made.encode());
  const names = addresses.map((address) => `0x${address.toString(16)}`);
  expect((await folded(input)).stacks).toEqual([
    {
      line: names
        .map((name) => `[unknown]+${name}`)
        .reverse()
        .join(';'),
      samples: -5,
    },
  ]);
  expect((await unspool(['report', input, '--format', 'svg'])).stderr).toContain('negative values');
  const dump = goPprof(context, '-raw', await exported(input, 'pprof'));
  expect(parsePprofDump(dump).stacks).toEqual({ [names.join(' ')]: [-5] });
});

test('speedscope gets the same stacks and weights', async () => {
  const { shared, profiles } = JSON.parse(
    readFileSync(await exported(capture, 'speedscope'), 'utf8'),
  );
  const [{ type, samples: stacks, weights, endValue }] = profiles;
  const lines = stacks.map((stack, index) => ({
    line: stack.map((frame) => shared.frames[frame].name).join(';'),
    samples: weights[index],
  }));
  expect(lines).toEqual((await folded(capture)).stacks);
  expect([type, endValue]).toEqual(['sampled', samples]);
});

test('the SVG is well formed, to scale, and keeps a hostile name as text', async (context) => {
  needTools(context, 'python3');
  const name = '</title><script>alert("&")</script>\x01';
  const { stdout } = await succeed([
    'report',
    fileOf(`main;${name} 1\nmain;b 3\n`),
    '--format',
    'svg',
  ]);
  const reader = `
import json, sys, xml.etree.ElementTree as tree
root = tree.parse(sys.stdin).getroot()
print(json.dumps({"tags": sorted({e.tag.split("}")[1] for e in root.iter()}),
  "boxes": [[g[0].text, round(float(g[1].get("width")))] for g in root.findall("{*}g")]}))`;
  expect(JSON.parse(tool('python3', ['-c', reader], { input: stdout }))).toEqual({
    tags: ['g', 'rect', 'svg', 'text', 'title'],
    boxes: [
      ['main (4 samples, 100.00%)', 1180],
      [`${name.replace('\x01', '\\x01')} (1 samples, 25.00%)`, 295],
      ['b (3 samples, 75.00%)', 885],
    ],
  });
});

test('fractions are summed and printed as numbers', async () => {
  const { stdout } = await succeed(['report', fileOf('a;b 1234.1\na;c 0.0678\n')]);
  expect(stdout).toContain(': 1,234.1678 in all');
});

test('an empty label stays empty', async () => {
  const stringTable = new StringTable();
  const made = new Profile({
    stringTable,
    sampleType: [{ type: stringTable.dedup('space'), unit: stringTable.dedup('bytes') }],
    sample: [{ value: [1], label: [{ key: stringTable.dedup('user') }] }],
  });
  expect((await folded(fileOf(made.encode()), '--label', 'user=')).count()).toBe(1);
});
