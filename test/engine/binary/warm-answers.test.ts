/** What comes from the cache, against what is worked out where there can be none. */
import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { Binary } from '../../../electron/engine/binary/binary.ts';
import { codeRanges } from '../../../electron/engine/elf/code-ranges.ts';
import { ElfFile } from '../../../electron/engine/elf/elf-file.ts';
import { InferredRules } from '../../../electron/engine/inference/inferred-rules.ts';
import { KeptRecords, NOT_KEPT } from '../../../electron/engine/support/kept-records.ts';
import { FileSearch } from '../../../electron/engine/symbols/search/file-search.ts';
import {
  needLibcDebugFile,
  needTools,
  scratchFolder,
  scratchPath,
  systemLibrary,
  tool,
} from '../../support/machine.ts';
import { assemble, compile, debugFileOf } from '../../support/subjects.ts';

const NO_CACHE = '/dev/null';
const NO_TABLES = '-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables';

afterEach(() => void vi.unstubAllEnvs());

const askNames = ({ source, symbols, tables }, address) => [
  source.inlinedAt(address),
  source.at(address),
  symbols.find(address),
  tables.entryAt(address),
];

/** Rules are shared, so equal ones have one serial. */
function askInference(binary, address) {
  const { start, end, rule, framePointerHeight } = InferredRules.of(binary).at(address) ?? {};
  return [start, end, rule?.serial, framePointerHeight];
}

function run(path, cache, { ask = askNames, count = 300, debugDirs = [], isBackwards = false }) {
  vi.stubEnv('XDG_CACHE_HOME', cache);
  const binary = new Binary(ElfFile.open(path), new FileSearch({ debugDirs }));
  const { start, end } = codeRanges(binary.elf).find(({ section }) => section === '.text');
  const addresses = Array.from(
    { length: count },
    (_, index) => start + Math.floor(((end - start) * index) / count),
  );
  if (isBackwards) addresses.reverse();
  const answers = addresses.map((address) => ask(binary, address));
  if (isBackwards) answers.reverse();
  binary.close();
  return { answers, warnings: binary.warnings, trail: binary.debugTrail };
}

/** By kind: the inode, which changes whenever the entry is written. */
function entriesIn(cache) {
  const folder = join(cache, 'unspool/answers');
  return Object.fromEntries(
    readdirSync(folder).map((name) => [
      /\d-([a-z-]+)$/.exec(name)[1],
      statSync(join(folder, name)).ino,
    ]),
  );
}

/** With the cache empty, half full and full. Returns the cache. */
async function expectSameWhenWarm(path, kinds, options = {}) {
  // A file that has only just changed is not cached.
  await sleep(30);
  const cache = scratchFolder();
  const expected = run(path, NO_CACHE, options);
  run(path, cache, { ...options, count: (options.count ?? 300) / 2, isBackwards: true });
  expect(run(path, cache, options)).toEqual(expected);
  const entries = entriesIn(cache);
  expect(Object.keys(entries)).toEqual(expect.arrayContaining(kinds));
  expect(run(path, cache, options)).toEqual(expected);
  expect(entriesIn(cache), 'nothing was new').toEqual(entries);
  return cache;
}

/** Large enough to be cached. */
function largeProgram(flags, source = 'inlined.c') {
  const filler = scratchPath('filler.c');
  writeFileSync(filler, 'char filler[200000] = {1};');
  return compile(`${source} ${filler}`, flags);
}

function expectFresh(path, cache, options = {}) {
  const expected = run(path, NO_CACHE, options);
  expect(run(path, cache, options)).toEqual(expected);
  return expected;
}

test("libc's names, lines and inlined frames", async (context) => {
  await needLibcDebugFile(context);
  await expectSameWhenWarm(systemLibrary('libc.so.6'), ['names', 'lines', 'inlined', 'gaps']);
});

test("libstdc++'s demangled names", () =>
  expectSameWhenWarm(systemLibrary('libstdc++.so.6'), ['names']));

test('a name is kept for just the addresses that have it', async () => {
  const symbol = (name, start, size, binding = '') =>
    `${binding && `.${binding} ${name}`}; .type ${name},@function; .set ${name},base+${start}; .size ${name},${size}`;
  const path = assemble(
    [
      'base: call abort@plt; .skip 595, 0x90',
      symbol('outer', 10, 200, 'globl'),
      symbol('inner', 50, 20),
      symbol('short_alias', 50, 7, 'globl'),
      symbol('overlapping', 190, 60),
      symbol('label', 300, 0),
      symbol('last', 400, 33, 'globl'),
      '.data; .skip 200000',
    ].join('\n'),
  );
  const ask = ({ symbols }, address) =>
    [address, address - 300, address + 300].map((each) => symbols.find(each));
  const expected = run(path, NO_CACHE, { ask, count: 600 });
  await sleep(30);
  for (const count of [3, 7, 30]) {
    const cache = scratchFolder();
    run(path, cache, { ask, count });
    expect(entriesIn(cache)).toHaveProperty('names');
    expect(run(path, cache, { ask, count: 600 })).toEqual(expected);
  }
});

test('a debug file that goes, is of another build, and comes back', async () => {
  const program = largeProgram('-O2 -g');
  const debug = debugFileOf(program, 'inlined.debug');
  const options = { debugDirs: [dirname(debug)] };
  tool('strip', [program]);
  const cache = await expectSameWhenWarm(program, ['names', 'lines', 'inlined'], options);
  const [named, bytes] = [expectFresh(program, cache, options), readFileSync(debug)];
  rmSync(debug);
  expect(expectFresh(program, cache, options).answers).not.toEqual(named.answers);
  copyFileSync(debugFileOf(largeProgram('-O1 -g')), debug);
  expect(expectFresh(program, cache, options).warnings).toHaveLength(1);
  writeFileSync(debug, bytes);
  expect(expectFresh(program, cache, options)).toEqual(named);
});

test("dwz's file that goes", async (context) => {
  needTools(context, 'dwz');
  const [program, twin, shared] = [
    largeProgram('-O2 -g'),
    scratchPath('twin'),
    scratchPath('shared'),
  ];
  copyFileSync(program, twin);
  tool('dwz', ['-m', shared, program, twin]);
  const cache = await expectSameWhenWarm(program, ['lines', 'inlined']);
  rmSync(shared);
  expect(expectFresh(program, cache).warnings).toEqual([expect.stringContaining('is missing')]);
});

test('a .dwo that goes', async () => {
  const program = largeProgram('-O2 -g -gsplit-dwarf');
  const cache = await expectSameWhenWarm(program, ['names']);
  const folder = dirname(program);
  for (const name of readdirSync(folder)) if (name.endsWith('.dwo')) rmSync(join(folder, name));
  expect(expectFresh(program, cache).warnings).toEqual([expect.stringContaining('is missing')]);
});

test.for([
  ['-s', ['inferred', 'branches']],
  ['', ['inferred-alone']],
])('inferred rules, in whatever order they are asked for: %s', async ([flag, kinds]) => {
  const program = largeProgram(`${NO_TABLES} ${flag}`.trim(), 'frame-shapes.c');
  const options = { ask: askInference, count: 200 };
  await expectSameWhenWarm(program, kinds, options);
});

test('a survey that stops early gives what the whole one does', () => {
  const path = compile(
    'frame-shapes.c',
    `${NO_TABLES} -shared -fPIC -s -Wl,--version-script=${hideAll()}`,
  );
  const open = () => new Binary(ElfFile.open(path), new FileSearch());
  vi.stubEnv('XDG_CACHE_HOME', NO_CACHE);
  const whole = open();
  const instructions = [...InferredRules.of(whole).within(0, Infinity)];
  whole.close();
  expect(instructions.length).toBeGreaterThan(200);
  for (const instruction of instructions.filter((_, index) => index % 8 === 0)) {
    const binary = open();
    expect(InferredRules.of(binary).at(instruction.end - 1)).toEqual(instruction);
    binary.close();
  }
});

function hideAll() {
  const script = scratchPath('hide.map');
  writeFileSync(script, '{ local: *; };');
  return script;
}

test('a record that would not come back as it was is not kept', () => {
  let saved;
  const open = () =>
    KeptRecords.of({ saved: saved?.(), saveLater: (produce) => (saved = produce) });
  const first = open();
  first.add(-(2 ** 50), [first.wordFor('é😀'), first.wordFor(null), first.wordFor(''), -7]);
  for (const word of [2 ** 31, 0.5, first.wordFor('\ud83d')]) first.add(1, [word]);
  const second = open();
  const place = second.find(-(2 ** 50));
  expect([0, 1, 2].map((index) => second.textAt(place + index))).toEqual(['é😀', null, '']);
  expect([second.words[place + 3], second.endOf(place) - place]).toEqual([-7, 4]);
  expect(second.find(1)).toBe(NOT_KEPT);
});
