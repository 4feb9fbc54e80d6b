import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dirname } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { importProfile } from '../../../electron/engine/profile/import/import-profile.ts';
import { UserError } from '../../../electron/engine/support/errors.ts';
import { finish } from '../../../electron/engine/support/work.ts';
import { json, succeed, SYSTEM_NODE, unspool } from '../../support/cli.ts';
import { needTools, ROOT, scratchFolder, systemLibrary, tool } from '../../support/machine.ts';
import { MAP, TEXTS } from '../../support/profile-texts.ts';
import { exported, fileOf, parsePprofDump } from '../../support/profiles.ts';
import { folded } from '../../support/stacks.ts';
import { compile, WITH_FP } from '../../support/subjects.ts';
import { goPprof } from '../../support/toolchains.ts';

const LEGACY = join(process.env.UNSPOOL_SHARED ?? join(ROOT, '../shared'), 'data/legacy');

const ADDRESS_STACKS = 'sérver+0x2000;sérver+0x1010 100\nsérver+0x2000;sérver+0x1020 200\n';

function read(bytes) {
  return finish(importProfile(Buffer.from(bytes), 'it'));
}

function contents({ locations, values, stack }) {
  return { locations, values: [...values.view()], stack: [...stack.view()] };
}

function cpuProfile(write, size, ...words) {
  const bytes = Buffer.alloc(size * words.length);
  words.forEach((word, index) => bytes[write](size === 8 ? BigInt(word) : word, size * index));
  return bytes;
}

describe("pprof's own legacy inputs", () => {
  const needData = (context) =>
    existsSync(LEGACY) || context.skip('needs the shared legacy profiles');
  const names = ['contention', 'cpu', 'growth', 'heap', 'thread', 'thread.all', 'thread.none']
    .map((kind) => `cppbench.${kind}`)
    .concat('go.crc32.cpu', 'go.godoc.thread', 'gobench.cpu', 'gobench.heap');

  test.for(names)('%s has the stacks and values that pprof reads', async (name, context) => {
    needData(context);
    const dump = goPprof(context, '-raw', await exported(join(LEGACY, name), 'pprof'));
    const expected = parsePprofDump(readFileSync(join(LEGACY, `${name}.string`), 'utf8'));
    expect(Object.keys(expected.stacks).length).toBeGreaterThan(1);
    expect(parsePprofDump(dump)).toEqual(expected);
  });

  test.for(['cpu', 'heap', 'contention'])('java.%s is refused by name', (kind, context) => {
    needData(context);
    expect(() => read(readFileSync(join(LEGACY, `java.${kind}`)))).toThrow('is a Java profile');
  });
});

describe('profiles of a real program', () => {
  function runWith(context, library, environment) {
    const preload = systemLibrary(library);
    if (!existsSync(preload)) context.skip(`needs ${library}`);
    const [program, folder] = [compile('allocate.c', WITH_FP), scratchFolder()];
    tool(program, [], { cwd: folder, env: { LD_PRELOAD: preload, ...environment } });
    return { program, profile: join(folder, readdirSync(folder).sort().at(-1)) };
  }

  test("gperftools' CPU profile keeps a real caller that all stacks share", async (context) => {
    const { profile } = runWith(context, 'libprofiler.so', {
      CPUPROFILE: 'cpu',
      CPUPROFILE_FREQUENCY: '1000',
    });
    const stacks = await folded(profile, '--sample-type', 'samples');
    expect(stacks.count(';main;work;spin$')).toBeGreaterThan(0);
    expect(stacks.count(';main;work;spin$')).toBe(stacks.count('spin$'));
    expect(stacks.stderr).toContain('allocate is taken on trust');
  });

  test("gperftools' heap profile weighs bytes in use, or the type that is asked for", async (context) => {
    const { profile } = runWith(context, 'libtcmalloc.so', { HEAPPROFILE: 'heap' });
    const [inUse, allocated] = [
      await folded(profile),
      await folded(profile, '--sample-type', 'alloc_objects'),
    ];
    expect(inUse.count(';main;keep')).toBe(1000 * 30000 + 20000 * 100 + 59997);
    expect(inUse.count('churn')).toBe(0);
    expect(allocated.count(';main;churn')).toBe(500);
    const refusal = await unspool(['report', profile, '--sample-type', 'cpu']);
    expect(refusal.stderr).toContain('Choose one of: alloc_objects, alloc_space, inuse_objects');
  });

  test("jemalloc's totals are jeprof's", async (context) => {
    needTools(context, 'jeprof');
    const settings = 'prof:true,prof_final:true,prof_accum:true,lg_prof_sample:15';
    const { program, profile } = runWith(context, 'libjemalloc.so', { MALLOC_CONF: settings });
    for (const type of ['inuse_space', 'inuse_objects', 'alloc_space', 'alloc_objects']) {
      const text = tool('jeprof', ['--text', '--show_bytes', `--${type}`, program, profile]);
      const { total } = await json('report', profile, '--sample-type', type);
      expect(total).toBe(Number(/Total: (\d+)/.exec(text)[1]));
    }
    expect((await folded(profile)).share(';main;keep;')).toBeGreaterThan(0.99);
  });

  test("Node's .cpuprofile has each sample once, with its functions and their file", async () => {
    const folder = scratchFolder();
    const script = fileOf(
      'function inner() { for (const end = Date.now() + 300; Date.now() < end;); }\nfunction outer() { inner(); }\nouter();\n',
      'my script.js',
    );
    tool(SYSTEM_NODE, ['--cpu-prof', '--cpu-prof-name=p', '--no-opt', script], { cwd: folder });
    const profile = join(folder, 'p');
    const stacks = await folded(profile);
    expect(stacks.count()).toBe(JSON.parse(readFileSync(profile, 'utf8')).samples.length);
    expect(stacks.share(';outer;inner$')).toBeGreaterThan(0.3);
    expect(stacks.count('\\(root\\)')).toBe(0);
    const { locations } = read(readFileSync(profile));
    expect(locations.flatMap(({ frames }) => frames)).toContainEqual({
      function: 'outer',
      file: script,
      line: 2,
    });
  });
});

test.for([
  ['writeBigUInt64LE', 8],
  ['writeBigUInt64BE', 8],
  ['writeUInt32LE', 4],
  ['writeUInt32BE', 4],
])('a CPU profile is read in the words of %s', async ([write, size]) => {
  const words = [
    0, 3, 0, 10, 0, 1, 2, 0x401010, 0x402001, 2, 3, 0x401020, 0x401020, 0x402001, 0, 1, 0,
  ];
  const profile = Buffer.concat([cpuProfile(write, size, ...words), Buffer.from(MAP.slice(18))]);
  const { stdout } = await succeed(['report', fileOf(profile), '--format', 'folded']);
  expect(stdout).toBe(ADDRESS_STACKS.replaceAll('00\n', '0000\n'));
});

describe.for(Object.entries(TEXTS))('%s as text', ([kind, text]) => {
  test('is told by its content, gzipped or not, from a file or a pipe', async () => {
    const expected =
      kind === 'folded'
        ? 'main 2\nmain;größe(int, char const*) 7\nmain;日本語 5\n'
        : ADDRESS_STACKS;
    const plain = await succeed(['report', fileOf(text, 'x.unspool'), '--format', 'folded']);
    const piped = await succeed(['report', '-', '--format', 'folded'], { input: gzipSync(text) });
    expect([plain.stdout, piped.stdout]).toEqual([expected, expected]);
  });

  test('reads the same however it was saved', () => {
    const variants = [
      text.replaceAll('\n', '\r\n'),
      text.replaceAll('\n', '\r'),
      `\ufeff${text}`,
      Buffer.from(`\ufeff${text}`, 'utf16le'),
      `\n\n${text.replaceAll('\n', '\n \n')}`,
      `  ${text.replaceAll('\n', ' \t\n  ')}`,
      text.trimEnd(),
    ];
    for (const variant of variants) expect(contents(read(variant))).toEqual(contents(read(text)));
  });

  test('never passes in silence when it is cut within a line, or before its map', () => {
    const bytes = Buffer.from(text);
    for (let length = 1; length < bytes.length; length++) {
      const cut = bytes.subarray(0, length);
      // Nothing marks the end of folded stacks.
      if (kind === 'folded' && cut.at(-1) === 0x0a) continue;
      let complaint;
      try {
        complaint = read(cut).warnings.join(' ');
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
        continue;
      }
      expect(complaint, `cut at ${length}`).toContain('truncated');
    }
  });
});

test('no cut of a binary profile is read', async () => {
  const packed = readFileSync(await exported(fileOf(TEXTS.heap), 'pprof'));
  const pprof = gunzipSync(packed);
  const cpu = cpuProfile('writeBigUInt64LE', 8, 0, 3, 0, 10, 0, 1, 2, 7, 8, 0, 1, 0);
  const whole = contents(read(pprof));
  for (const bytes of [pprof, cpu]) {
    for (let length = 0; length < bytes.length; length++) {
      try {
        // What may be lost unnoticed is a last field, such as the period, and never a sample.
        expect(contents(read(bytes.subarray(0, length)))).toEqual(whole);
      } catch (error) {
        expect(error, `cut at ${length}`).toBeInstanceOf(UserError);
      }
    }
  }
});

test.for([
  ['', 'it is empty'],
  ['<!DOCTYPE html><title>404</title>', 'it is a web page'],
  ['Dear reader,\n', 'a text file that starts with "Dear reader,"'],
  ['{"name": "unspool"}', 'is JSON, but not a .cpuprofile'],
  ['{"nodes": [{"id": 1', 'truncated or damaged'],
  ['a;b 1\nc;d\ne 2\n', 'Line 2 of'],
  ['main 1\nc\nmain;e 2\n', 'Line 2 of'],
  ['sleep 1\nexit 0\n', 'a text file that starts with "sleep 1"'],
  ['# build\nmake -j 4\n', 'it is a text file'],
  ['./server 8080\n', 'it is a text file'],
  ['cd /tmp;sleep 1\n', 'it is a text file'],
  ['umask 022\ncp a b\n', 'it is a text file'],
  ['stress input.txt 5\nexit 1\n', 'it is a text file'],
  ['a;b 1e300\n', 'has 1e+300 as the value of a sample'],
  [gzipSync('a;b 1\n'.repeat(9)).subarray(0, 20), 'gzip data that is truncated'],
  [Buffer.from('fd377a585a0000', 'hex'), 'xz-compressed data. Unpack it first'],
])('a foreign or cut file is refused with its cause (%#)', async ([content, message]) => {
  expect(await unspool(['report', fileOf(content)])).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test.for([
  'main 2\n',
  'sleep 5\nmain 2\n',
  'sleep;exit 5\n',
  'main; parse 3\n',
  'main;stub 00007f1234567890 in jit 3\n',
  'main                  3\n',
  'operator new(unsigned long) 5\nGC Thread#0 1\nmalloc 2\n',
  'Web Content 5\nWeb Content;main 1\n',
  'process 7:"python -m app";wait (threading.py:320) 4\n',
])('%j is folded stacks, for all its likeness to a script', (text) => {
  expect(read(text).stack.length).toBe(text.trim().split('\n').length);
});

test('a folder is refused, with a file in it to name', async () => {
  const folder = dirname(fileOf('main 1\n', 'run.folded'));
  expect(await unspool(['report', folder])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${folder} is a folder. Name one file, such as run.folded.`),
  });
});
