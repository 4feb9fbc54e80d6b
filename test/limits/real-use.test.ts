/** The limits lie above real use, and the page that lists them is true. */
import { appendFileSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LIMITS, RATIOS } from '../../electron/engine/support/limits.ts';
import { grouped } from '../../electron/engine/support/text.ts';
import { json } from '../support/cli.ts';
import { elfOf, packed, perfRecordOf, perfRecords, PerfType } from '../support/containers.ts';
import { briefly, crash, perfRecord, walkAll } from '../support/imports.ts';
import { ROOT } from '../support/machine.ts';
import { exported, fileOf } from '../support/profiles.ts';
import { compile, NO_FP } from '../support/subjects.ts';
import { onlyInLongRun } from './refusal.ts';

const HOLE_BYTES = 5 * 2 ** 30;
const MILLION = 1_000_000;

function appendAfterHole(path, bytes) {
  truncateSync(path, statSync(path).size + HOLE_BYTES);
  appendFileSync(path, bytes);
}

test('a perf.data of 5 GiB is read to its end', (context) => {
  const path = perfRecord(context, '--call-graph dwarf -F 200 -o -', briefly(compile('chain.c')));
  const [bytes, { samples }] = [readFileSync(path), walkAll(path)];
  const { offset } = perfRecords(bytes).find(({ type }) => type === PerfType.sample);
  const trace = perfRecordOf(PerfType.auxTrace, packed([8, HOLE_BYTES]));
  writeFileSync(path, Buffer.concat([bytes.subarray(0, offset), trace]));
  appendAfterHole(path, bytes.subarray(offset));
  expect(walkAll(path).samples).toEqual(samples);
});

test('so is a core of 5 GiB', (context) => {
  const path = crash(context, [compile('crash.c', `${NO_FP} -pthread`), '3', 'crash']);
  const [bytes, { samples }] = [readFileSync(path), walkAll(path)];
  const { header, segments } = elfOf(bytes);
  const head = Buffer.from(bytes.subarray(0, segments[0].offset));
  segments.forEach(({ offset }, index) =>
    packed([8, head.length + HOLE_BYTES + offset]).copy(head, header.segmentsAt + 56 * index + 8),
  );
  writeFileSync(path, head);
  appendAfterHole(path, bytes);
  expect(walkAll(path).samples).toEqual(samples);
  expect(samples.map(({ stop }) => stop)).toEqual(['root', 'root', 'root']);
});

test('a million samples are read as folded stacks, as pprof and as a .cpuprofile', async (context) => {
  onlyInLongRun(context);
  const samples = Array.from({ length: MILLION }, (_, index) => index);
  const stack = (index) => [...String(index)].map((digit) => `function${digit}`).join(';');
  const folded = fileOf(gzipSync(samples.map((index) => `main;${stack(index)} 1\n`).join('')));
  const node = (id) => ({
    id,
    callFrame: { functionName: `f${id % 9999}` },
    parent: id > 0 ? id >> 3 : undefined,
  });
  const cpuProfile = {
    nodes: samples.slice(0, 200_000).map(node),
    samples: samples.map((index) => index % 200_000),
  };
  for (const path of [
    folded,
    await exported(folded, 'pprof'),
    fileOf(JSON.stringify(cpuProfile)),
  ]) {
    expect(await json('report', path)).toMatchObject({
      samples: MILLION,
      total: MILLION,
      warnings: [],
    });
  }
});

test('docs/limits.md gives every limit', () => {
  const page = readFileSync(join(ROOT, 'docs/limits.md'), 'utf8').replace(/ +/g, ' ');
  const figure = (amount, of) => {
    if (!of.startsWith('bytes')) return grouped(amount);
    const power = Math.floor(Math.log2(amount) / 10);
    return `${amount / 1024 ** power} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
  };
  for (const [name, { most, of }] of Object.entries(LIMITS)) {
    expect(page).toContain(`| \`${name}\` | ${figure(most, of)} |`);
  }
  for (const [name, { free, each, of }] of Object.entries(RATIOS)) {
    expect(page).toContain(`| \`${name}\` | ${figure(free, of)} | ${grouped(each)} |`);
  }
});
