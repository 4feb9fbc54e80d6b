/** The native loops over stacks are held to sums and orders that are worked out line by line. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  exportFolded,
  foldedAsJson,
  foldStacks,
} from '../../../electron/engine/profile/export/folded.ts';
import { importProfile } from '../../../electron/engine/profile/import/import-profile.ts';
import { ImportedProfile } from '../../../electron/engine/profile/import/imported-profile.ts';
import { ParsedProfile } from '../../../electron/engine/profile/import/parsed-profile.ts';
import { CallTree } from '../../../electron/engine/profile/views/call-tree.ts';
import { functionRows, neighboursOf } from '../../../electron/engine/profile/views/top.ts';
import { finish } from '../../../electron/engine/support/work.ts';
import { FileSearch } from '../../../electron/engine/symbols/search/file-search.ts';
import { SCALE, SEED } from '../../support/fuzzing.ts';

const RUNS = { numRuns: 200 * SCALE, seed: SEED };
/** Some start with others, and go on with a character that sorts before or after a semicolon. */
const NAMES = ['a', 'a b', 'a1', 'ab', 'a_[py]', 'b_[py]', 'é', '\uff5e', '\u{1f600}', 'x"\\y'];

const treeOf = (parsed, view) =>
  new CallTree(new ImportedProfile(parsed, new FileSearch(), 'none'), {
    unnamed: 'by-address',
    inline: true,
    ...view,
  });
const read = (text) => treeOf(finish(importProfile(Buffer.from(text), 'stacks')));
const textOf = (pieces) =>
  Buffer.concat(Array.from(pieces, (each) => Buffer.from(each))).toString();

function sumBy(samples, keysOf) {
  const sums = new Map();
  for (const { names, weight } of samples)
    for (const key of new Set(keysOf(names))) sums.set(key, (sums.get(key) ?? 0) + weight);
  return sums;
}

const foldedLines = (samples) =>
  [...sumBy(samples, (names) => [names.join(';')])]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([stack, weight]) => `${stack} ${weight}\n`)
    .join('');

const name = fc.constantFrom(...NAMES);
const location = fc.record({
  module: fc.constantFrom('[one]', '[two]'),
  /** Outermost first. */
  names: fc.array(name, { minLength: 1, maxLength: 3 }),
});
const sample = fc.record({
  stack: fc.array(fc.nat(), { minLength: 1, maxLength: 6 }),
  weight: fc.constantFrom(1, 2, 0.25, 2 ** 40),
});

function invented(locations, given, frames) {
  const parsed = new ParsedProfile('invented', ['samples', 'count']);
  for (const { module, names } of locations) {
    parsed.addLocation({
      address: null,
      mapping: { start: 0n, end: 1n, offset: 0n, path: module, buildId: null },
      frames: names.map((each) => ({ function: each, file: null, line: null })).reverse(),
    });
  }
  const isShown = ({ names }) => frames === 'all' || !names[0].endsWith('_[py]');
  const samples = given.map(({ stack, weight }) => {
    const ids = stack.map((each) => each % locations.length);
    parsed.addSample(ids.toReversed(), [weight]);
    const shown = ids.map((id) => locations[id]).filter(isShown);
    const names = shown.flatMap((each) => each.names);
    const functions = shown.flatMap(({ module, names }) => names.map((each) => module + each));
    return shown.length > 0
      ? { names, functions, weight }
      : { names: ['[hidden frames]'], functions: ['[hidden frames]'], weight };
  });
  return { tree: treeOf(parsed, { frames }), samples };
}

const profiles = fc
  .tuple(
    fc.array(location, { minLength: 1, maxLength: 8 }),
    fc.array(sample, { maxLength: 40, size: 'max' }),
    fc.constantFrom('all', 'native'),
  )
  .map((parts) => invented(...parts));

test('folded lines are sorted, and those of one text are joined, whatever their modules', async () => {
  const holds = ({ tree, samples }) => {
    expect(textOf(exportFolded(tree))).toBe(foldedLines(samples));
    const stacks = foldStacks(tree);
    expect(stacks.map((each) => `${each.frames.join(';')} ${each.samples}\n`).join('')).toBe(
      foldedLines(samples),
    );
    expect(`[${textOf(foldedAsJson(tree, JSON.stringify))}]`).toBe(JSON.stringify(stacks));
  };
  await fc.assert(fc.property(profiles, holds), RUNS);
});

test('a function, a caller and a callee count each stack once', async () => {
  const totals = (rows) => new Map(rows.map((row) => [row.module + row.function, row.total]));
  const holds = ({ tree, samples }) => {
    const stacks = samples.map(({ functions, weight }) => ({ names: functions, weight }));
    const rows = functionRows(tree, 'self');
    expect(totals(rows)).toEqual(sumBy(stacks, (names) => names));
    const own = sumBy(stacks, (names) => names.slice(-1));
    for (const { module, function: plain, self, id } of rows) {
      const key = module + plain;
      expect(self).toBe(own.get(key) ?? 0);
      const beside = (step) => (names) => names.filter((_, at) => names[at + step] === key);
      const { callers, callees } = neighboursOf(tree, id);
      expect(totals(callers)).toEqual(sumBy(stacks, beside(1)));
      expect(totals(callees)).toEqual(sumBy(stacks, beside(-1)));
    }
  };
  await fc.assert(fc.property(profiles, holds), RUNS);
});

test('a profile of many batches, with lines and a name longer than a piece, is written as it was read', () => {
  let state = 1;
  const random = (below) => (state = (state * 48271) % 2147483647) % below;
  const stack = (depth) => Array.from({ length: depth }, () => `f${random(3000)}`);
  const samples = [
    ...Array.from({ length: 6000 }, () => stack(1 + random(80))),
    stack(100_000),
    ['main', 'long'.repeat(100_000), 'leaf'],
  ].map((names) => ({ names, weight: 1 + random(9) }));
  const tree = read(samples.map(({ names, weight }) => `${names.join(';')} ${weight}\n`).join(''));
  expect(textOf(exportFolded(tree)) === foldedLines(samples)).toBe(true);
});

test('a name cannot end a line or a frame, and half a character keeps its place', () => {
  const names = ['[u8; 4]', 'a\nb\0', 'half\ud83d'];
  const { tree } = invented([{ module: '[one]', names }], [{ stack: [0, 0], weight: 1 }], 'all');
  const line = '[u8: 4];a\\x0ab\\x00;half\ufffd';
  expect(textOf(exportFolded(tree))).toBe(`${line};${line} 1\n`);
  expect(JSON.parse(textOf(foldedAsJson(tree, JSON.stringify))).frames).toEqual([
    ...names,
    ...names,
  ]);
});

test('weights are written as JavaScript writes numbers, and spaces around a frame do not count', () => {
  const tree = read(
    'm;a 1e-7\nm; b;;c -3\nm;b ;c -1\nm;d 1e19\nm;e 0.1\nm;e 0.2\nm;f 2\nm;f -2\n; 4\n',
  );
  expect(textOf(exportFolded(tree))).toBe(
    '[no stack] 4\nm;a 1e-7\nm;b;c -4\nm;d 10000000000000000000\nm;e 0.30000000000000004\n',
  );
});
