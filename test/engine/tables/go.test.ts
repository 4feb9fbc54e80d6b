import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  json,
  jsonLines,
  parseJsonLines,
  recordRunning,
  succeed,
  unspool,
} from '../../support/cli.ts';
import { IS_EXHAUSTIVE } from '../../support/fuzzing.ts';
import { needTools, scratchPath, tool } from '../../support/machine.ts';
import { readelfRows } from '../../support/readelf.ts';
import { compareByAddress, parseRow } from '../../support/rows.ts';
import { explainAll, folded } from '../../support/stacks.ts';
import { stepThrough } from '../../support/stepping.ts';
import { subjectPath } from '../../support/subjects.ts';
import { buildGo, findGo, goEnvironment } from '../../support/toolchains.ts';

const CGO = { CGO_ENABLED: '1' };
const VARIANTS = {
  'x86-64': {},
  arm64: { env: { GOARCH: 'arm64' } },
  PIE: { flags: ['-buildmode=pie'] },
  cgo: { env: CGO },
  'c-shared': { flags: ['-buildmode=c-shared'], env: CGO },
  'c-shared by lld': { flags: ['-buildmode=c-shared'], link: '-extldflags=-fuse-ld=lld', env: CGO },
};

/** UNSPOOL_TEST_GO names more go commands, separated by colons, to try in every variant. */
const FULLY_TRIED = ['current', ...(process.env.UNSPOOL_TEST_GO?.split(':') ?? [])];
const OF_SYSTEM = IS_EXHAUSTIVE ? Object.keys(VARIANTS) : ['x86-64', 'c-shared by lld'];
const BUILDS = [
  ...OF_SYSTEM.map((variant) => ['system', variant]),
  ...FULLY_TRIED.flatMap((release) => Object.keys(VARIANTS).map((variant) => [release, variant])),
  ['oldest', 'x86-64'],
  ['oldest', 'arm64'],
];

const SOURCE = readFileSync(subjectPath('go/main.go'), 'utf8').split('\n');
const lineOf = (comment) => SOURCE.findIndex((line) => line.endsWith(`// ${comment}`)) + 1;

async function symbolize(binary, addresses) {
  const { stdout } = await succeed(['symbolize', binary, '--json'], {
    input: addresses.join('\n'),
  });
  return parseJsonLines(stdout).map(({ frames }) => frames);
}

function addr2line(release, binary, addresses) {
  const output = tool(findGo(release), ['tool', 'addr2line', binary], {
    input: addresses.join('\n'),
    env: goEnvironment(),
  });
  return output.match(/.*\n.*\n/g).map((pair) => pair.trim().replace('\n', ' '));
}

/** Functions and their addresses, by the ELF symbol table, which we do not read for Go code. */
function goSymbols(binary) {
  const lines = tool('llvm-nm', ['-S', '--defined-only', binary]).matchAll(
    /^(\w+) (\w+) [tT] ((?:main|runtime)\.\w+)$/gm,
  );
  return [...lines]
    .filter(([, , size]) => parseInt(size, 16) > 0)
    .map(([, start, , name]) => [`0x${start}`, name]);
}

test.for(BUILDS)(
  'the %s Go, %s: stripped of symbols and even sections, it reads as its debug data does',
  { timeout: 300_000 },
  async ([release, variant], context) => {
    needTools(context, 'llvm-nm', ...(variant.includes('lld') ? ['ld.lld'] : []));
    const full = buildGo(context, release, VARIANTS[variant]);
    const { link = '' } = VARIANTS[variant];
    const stripped = buildGo(context, release, { ...VARIANTS[variant], link: `${link} -s -w` });
    const bare = scratchPath('bare');
    // Without the header's pointer to them, the section headers are gone.
    writeFileSync(bare, readFileSync(stripped).fill(0, 40, 48).fill(0, 60, 64));

    const rows = await jsonLines('deltas', stripped, '--raw', '--source', 'pclntab');
    expect(await jsonLines('deltas', bare, '--raw', '--source', 'pclntab')).toEqual(rows);
    const theirs = readelfRows(full, '.debug_frame').map(parseRow);
    const { differences, compared } = compareByAddress(rows, theirs);
    expect(differences).toEqual([]);
    expect(compared).toBeGreaterThan(Math.max(3000, 0.995 * theirs.length));

    const symbols = goSymbols(full);
    const named = await symbolize(
      bare,
      symbols.map(([address]) => address),
    );
    expect(symbols.length).toBeGreaterThan(400);
    expect(named.map((frames) => frames.at(-1).function)).toEqual(symbols.map(([, name]) => name));

    // addr2line gives the outermost function with the innermost line. It cannot read every variant.
    if (['x86-64', 'arm64', 'cgo'].includes(variant)) {
      const addresses = rows
        .map(({ start, end }) => `0x${(Math.floor((+start + +end) / 8) * 4).toString(16)}`)
        .filter((at, index) => +at >= rows[index].start);
      const ours = (await symbolize(stripped, addresses)).map(
        (f) => `${f.at(-1).function} ${f[0].file ?? ''}:${f[0].line ?? -1}`,
      );
      expect(ours).toEqual(addr2line(release, full, addresses));
    }

    const level2 = await jsonLines('deltas', stripped, '--function', 'main.level2');
    const every = Array.from({ length: level2.at(-1).end - level2[0].start }, (_, at) =>
      (+level2[0].start + at).toString(16),
    );
    const file = subjectPath('go/main.go');
    expect(await symbolize(bare, every)).toContainEqual([
      { function: 'main.inner', file, line: lineOf('calls leaf') },
      { function: 'main.middle', file, line: lineOf('calls inner') },
      { function: 'main.level2', file, line: lineOf('calls middle') },
    ]);
    // cgo's own assembly, which gcc builds, does lack CFI.
    const { findings } = JSON.parse((await unspool(['deltas', full, '--check', '--json'])).stdout);
    const faults = findings.filter(({ severity }) => severity === 'fault');
    expect(faults.filter((fault) => !/^crosscall/.test(fault.function))).toEqual([]);
  },
);

describe.for(['system', 'current'])('the %s Go', (release) => {
  test('a stripped program unwinds to its root, frameless leaf included', async (context) => {
    const capture = await recordRunning(buildGo(context, release, { link: '-s -w' }));
    const stacks = await folded(capture, '--unwinder', 'dwarf');
    const chain =
      '^runtime.goexit;runtime.main;main.main;main.level1;main.level2;main.middle;main.inner;main.leaf$';
    expect(stacks.share(chain, ';main.leaf$')).toBe(1);
    const { frames } = explainAll(capture).find(({ frames }) => frames[0].name === 'main.leaf');
    expect(frames.map(({ method }) => method)).toEqual(frames.map(() => 'pclntab'));
  });

  test('the collapsed form is wrong at exactly the instructions that it says', async (context) => {
    const program = buildGo(context, release, { link: '-X main.stepped=yes' });
    const wrong = await jsonLines('deltas', program, '--wrong');
    const steps = (await stepThrough(program, 'fp', { GODEBUG: 'asyncpreemptoff=1' })).filter(
      ({ frames, trueReturns }) =>
        /^(main\.(le|init)|runtime\.duff)/.test(frames[0].name) && trueReturns.length > 0,
    );
    const causes = new Set();
    for (const { frames, trueReturns } of steps) {
      const at = +frames[0].elfAddress;
      const range = wrong.find(({ start, end }) => +start <= at && at < +end);
      expect([frames[0].elfAddress, range !== undefined]).toEqual([
        frames[0].elfAddress,
        frames[1]?.address !== trueReturns[0],
      ]);
      causes.add(range?.cause);
    }
    expect([...causes]).toEqual(
      expect.arrayContaining([undefined, 'prologue', 'epilogue', 'frameless-leaf']),
    );
  });

  test.for(['amd64', 'arm64'])(
    'on %s the collapsed form is far smaller, and keeps assembly exact',
    async (GOARCH, context) => {
      const program = buildGo(context, release, { env: { GOARCH } });
      const { compact, collapsed, bytesPerRow } = await json('deltas', program, '--stats');
      expect(bytesPerRow).toBeLessThan(4);
      expect(collapsed.compact.bytes).toBeLessThan(compact.bytes / 3);
      const hasDuff = readFileSync(program).includes('runtime.duffzero');
      const causes = collapsed.wrong.map(({ cause }) => cause).sort();
      expect(causes).toEqual([
        ...(hasDuff ? ['duff-call'] : []),
        'epilogue',
        'frameless-leaf',
        'prologue',
      ]);
      const rows = await jsonLines('deltas', program, '--collapsed');
      expect(rows.length).toBe(collapsed.rows);
      const sourceOf = async (name) => {
        const [{ start }] = await jsonLines('deltas', program, '--function', name);
        return rows.find((row) => +row.start <= start && +start < row.end).source;
      };
      expect([await sourceOf('main.level1'), await sourceOf('runtime.memmove')]).toEqual([
        'frame-pointer',
        'pclntab',
      ]);
      const { functions } = await json('deltas', program, '--check', '--function', 'main.le');
      expect(functions.map((each) => `${each.function} ${each.use}`)).toEqual([
        'main.leaf frameless-leaf',
        'main.level2 kept',
        'main.level1 kept',
      ]);
    },
  );
});

test('a table from before Go 1.16, or with an unknown magic number, is named', async (context) => {
  const program = buildGo(context, 'system', { link: '-s -w' });
  const { sections, goVersion } = await json('sections', program);
  expect(tool(findGo('system'), ['version'])).toContain(` ${goVersion} `);
  const at = Number(sections.find(({ name }) => name === '.gopclntab').offset);
  for (const [byte, message] of [
    [0xfb, /Go 1\.15 or earlier/],
    [0x77, /0xffffff77 is no known magic/],
  ]) {
    writeFileSync(program, readFileSync(program).with(at, byte));
    expect((await unspool(['deltas', program])).stderr).toMatch(message);
  }
});

test('a table padded past 128 MiB is read in a small heap, even with no moduledata', async (context) => {
  const program = buildGo(context, 'system', { link: '-s -w' });
  const expected = await jsonLines('deltas', program, '--function', 'main.main');
  const { sections, goVersion } = await json('sections', program);
  const { index, address, offset, size } = sections.find(({ name }) => name === '.gopclntab');
  const bytes = readFileSync(program);
  const table = Buffer.from(bytes.subarray(+offset, +offset + size));
  const sectionHeader = Number(bytes.readBigUInt64LE(40)) + 64 * index;
  bytes.writeBigUInt64LE(BigInt(bytes.length), sectionHeader + 24);
  bytes.writeBigUInt64LE(200n << 20n, sectionHeader + 32);
  const hasTextStart = Number(goVersion.split('.')[1]) < 26;
  const pointer = Buffer.from(BigUint64Array.of(BigInt(address)).buffer);
  if (hasTextStart) bytes[bytes.lastIndexOf(pointer)] ^= 1;
  writeFileSync(program, Buffer.concat([bytes, table]));
  truncateSync(program, bytes.length + (200 << 20));

  const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=32' };
  const { stdout, stderr } = await succeed(
    ['deltas', program, '--function', 'main.main', '--json'],
    { env },
  );
  expect(parseJsonLines(stdout)).toEqual(expected);
  expect(stderr.includes('inlined frames may be missing')).toBe(hasTextStart);
});
