/** What the newest perf writes, and what the oldest did. */
import {
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { zstdCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { json, unspool } from '../../support/cli.ts';
import { compressedPerfRecords, perfRecords, PerfType } from '../../support/containers.ts';
import { withDeferredChains } from '../../support/deferred-chains.ts';
import { briefly, open, perfRecord, walkAll } from '../../support/imports.ts';
import { scratchPath, tool } from '../../support/machine.ts';
import { fileOf } from '../../support/profiles.ts';
import { openService } from '../../support/service.ts';
import { folded, TO_MAIN } from '../../support/stacks.ts';
import { compile, WITH_FP } from '../../support/subjects.ts';
import { needCurrentPerf } from '../../support/toolchains.ts';

const LEVELS = 'level1(;level2(;level3(;leaf)?)?)?$';
const IN_CHAIN = '(level\\d|leaf)$';
const DWARF = '--call-graph dwarf,2048';
const chain = compile('chain.c');
const TWO_CHAINS = ['sh', '-c', '"$@" & "$@"; wait', 'sh', ...briefly(chain)];

const record = (context, flags, command) =>
  perfRecord(context, `-F 997 ${flags}`, command, { perf: needCurrentPerf(context) });
const script = (context, path, ...flags) =>
  tool(needCurrentPerf(context), ['script', ...flags, '-i', path]).trim();
const countOf = (context, path) => script(context, path, '-G', '-F', 'tid').split('\n').length;
const partsOf = (folder) =>
  readdirSync(folder)
    .filter((name) => name !== 'data')
    .map((name) => join(folder, name));

test('the current perf is read whole', (context) => {
  const path = record(context, `${DWARF} -z`, briefly(chain));
  const { share, samples, warnings } = walkAll(path, 'dwarf');
  expect(share(`${TO_MAIN};${LEVELS}`, IN_CHAIN)).toBe(1);
  expect(samples.length).toBe(countOf(context, path));
  expect(warnings).not.toMatch(/truncated/);
});

test.for(['', '-z'])('a --threads folder is read whole, in order of time: %s', (flags, context) => {
  const folder = record(context, `${DWARF} --threads ${flags}`, TWO_CHAINS);
  const { samples, share, warnings } = walkAll(join(folder, 'data'));
  expect(share(`${TO_MAIN};${LEVELS}`, IN_CHAIN)).toBe(1);
  expect(samples.length).toBe(countOf(context, folder));
  expect(warnings).not.toMatch(/lacks \d/);
  const times = samples.map(({ time }) => time);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
});

test('a folder opens by any of its names, and the workbench saves all of it', async (context) => {
  const folder = record(context, `${DWARF} --threads`, briefly(compile('chain.c', '-O2 -static')));
  const { stacks, count } = await folded(folder);
  expect(count()).toBe(countOf(context, folder));
  const [call, saved] = [await openService(), scratchPath('saved.unspool')];
  await call('openFile', { path: folder });
  expect((await call('listFiles')).recent.map(({ path }) => path)).toContain(folder);
  await call('saveCapture', { path: saved, replace: false });
  for (const path of [join(folder, 'data.0'), saved])
    expect((await folded(path)).stacks).toEqual(stacks);
});

test('a folder says what is wrong with its files, and none is written over', async (context) => {
  const folder = record(context, `${DWARF} --threads`, briefly(chain));
  const [head, alone] = [join(folder, 'data'), scratchPath('data')];
  const failure = async (...args) => (await unspool(['report', ...args])).stderr;
  expect(await failure(folder, '--format', 'folded', '-o', head)).toMatch(/part of the input/);
  copyFileSync(head, alone);
  expect(await failure(alone)).toMatch(/only the header.*Keep the whole folder/);

  const parts = partsOf(folder);
  const busy = parts.find((part) => statSync(part).size > 0);
  truncateSync(busy, statSync(busy).size - 3);
  expect(await failure(folder)).toContain(`${busy} is truncated`);
  truncateSync(busy, 0);
  rmSync(join(folder, `data.${parts.length - 1}`));
  expect(await failure(folder)).toMatch(parts.length > 1 ? /lacks 1 of its/ : /only the header/);
});

test("a vDSO without a build id is this machine's only on trust, and is otherwise left by a guess", async (context) => {
  const path = record(context, `${DWARF} -o -`, briefly(compile('vdso.c')));
  // Without the kernel's build id, which depends on the user's rights.
  const bytes = Buffer.from(
    readFileSync(path, 'latin1').replaceAll('[kernel.kallsyms]', '[kernel.unknown_]'),
    'latin1',
  );
  const here = walkAll(fileOf(bytes));
  expect(here.warnings).toMatch(/no build id for \[vdso\]\. This machine's is taken on trust/);

  bytes[bytes.indexOf(release())] ^= 1;
  const elsewhere = walkAll(fileOf(bytes));
  expect(elsewhere.warnings).toMatch(/no build id for \[vdso\].*--no-buildid-mmap/);
  expect(elsewhere.warnings).not.toMatch(/Put the original/);
  const callers = ({ line }) =>
    line.replace(/(;(\[vdso\]\+|__vdso_)\w+|(?<=clock_gettime);clock_gettime)+$/, '');
  const left = elsewhere.samples.filter(({ line }) => /;\[vdso\]/.test(line));
  expect(left.length).toBeGreaterThan(0.9 * elsewhere.count('\\[vdso\\]'));
  for (const [at, sample] of elsewhere.samples.entries()) {
    if (sample.stop !== 'binary-missing') expect(callers(sample)).toBe(callers(here.samples[at]));
  }
  const explained = await json(
    'explain',
    fileOf(bytes),
    '--sample',
    elsewhere.samples.indexOf(left[0]),
  );
  expect(JSON.stringify(explained)).toContain('follows a call into the vDSO');
  expect(walkAll(fileOf(bytes), 'dwarf').count(';\\[vdso\\]')).toBe(0);
});

test('a deferred chain is joined to its sample, and one that never came is counted', async (context) => {
  const path = perfRecord(context, '-F 997 -g -o -', briefly(compile('chain.c', WITH_FP)));
  const bytes = withDeferredChains(readFileSync(path));
  const packed = compressedPerfRecords(zstdCompressSync(bytes.subarray(16)));
  const [{ samples }, { stacks, count }] = [walkAll(path), await folded(path)];
  expect(count('main;level1;level2')).toBeGreaterThan(20);
  for (const made of [fileOf(bytes), fileOf(Buffer.concat([bytes.subarray(0, 16), packed]))]) {
    expect(walkAll(made).samples).toEqual(samples);
    const whole = await folded(made);
    expect(whole.stacks).toEqual(stacks);
    expect(whole.stderr).not.toMatch(/deferred/);
  }
  const lacking = await folded(fileOf(withDeferredChains(readFileSync(path), [0, 20, 21])));
  expect(lacking.stderr).toMatch(/lacks the deferred user chain of 3 samples/);
  expect(lacking.count()).toBe(count());
});

test('a time near 2^64 is no time, whatever its event is called', (context) => {
  const path = perfRecord(context, '-F 997 -o -', briefly(chain));
  const bytes = readFileSync(path);
  const { offset } = perfRecords(bytes).filter(({ type }) => type === PerfType.sample)[10];
  bytes.writeUInt32LE(0xffffffff, offset + 28);
  using sound = open(path);
  using stamped = open(fileOf(bytes));
  expect(stamped.end.time).toBe(sound.end.time);
  expect(stamped.sampleAt(sound.sampleCount - 1).time).toBe(sound.end.time);
});

test.for(['-g', DWARF])('a pipe that names no processor opens, as of old: %s', (flags, context) => {
  const path = perfRecord(context, `-F 997 ${flags} -o -`, briefly(compile('chain.c', WITH_FP)));
  const bytes = readFileSync(path);
  const kept = perfRecords(bytes).filter(({ type }) => type < 64 || type === PerfType.attributes);
  const old = scratchPath('old.data');
  const records = kept.map(({ offset, size }) => bytes.subarray(offset, offset + size));
  writeFileSync(old, Buffer.concat([bytes.subarray(0, 16), ...records]));
  const { samples, warnings } = walkAll(old);
  // The vDSO, which the wrapper may be in, cannot be named without the kernel's release.
  const inChain = (all) => all.flatMap(({ line }) => (line.includes('level') ? line : []));
  expect(inChain(samples).length).toBeGreaterThan(20);
  expect(inChain(samples)).toEqual(inChain(walkAll(path).samples));
  expect(warnings).toMatch(/does not name its processor.*those of x86-64/);
  expect(warnings).not.toMatch(/truncated/);
  using capture = open(old);
  expect(capture.arch.name).toBe('x86-64');
});
