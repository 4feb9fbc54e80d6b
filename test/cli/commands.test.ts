import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import {
  json,
  jsonLines,
  recordRunning,
  startUnspool,
  succeed,
  SYSTEM_NODE,
  UNSPOOL,
  unspool,
} from '../support/cli.ts';
import { scratchPath, systemLibrary } from '../support/machine.ts';
import { readelfRows, rowText } from '../support/readelf.ts';
import { folded, parseFolded } from '../support/stacks.ts';
import { compile, extentOf } from '../support/subjects.ts';

let program, capture;

beforeAll(async () => {
  program = compile('qsort.c');
  capture = await recordRunning(program);
});

describe('report', () => {
  test('top agrees with the folded stacks, and counts a recursive function once', async () => {
    const [{ functions, samples }, stacks] = [await json('report', capture), await folded(capture)];
    expect(stacks.count()).toBe(samples);
    for (const name of ['compare', 'sort', 'main']) {
      expect(functions.find((each) => each.function === name)).toMatchObject({
        self: stacks.count(`;${name}$`),
        total: stacks.count(`;${name}(;|$)`),
      });
    }
    expect(Math.max(...functions.map(({ total }) => total))).toBe(samples);
    expect((await succeed(['report', capture])).stdout.split('\n')[3]).toMatch(
      /^ *\d+\.\d\d% +\d+ .* qsort +compare$/,
    );
  });

  test('-o writes the file and nothing else, and never over the capture', async () => {
    const path = scratchPath('out.folded');
    expect((await succeed(['report', capture, '--format', 'folded', '-o', path])).stdout).toBe('');
    expect(parseFolded(readFileSync(path, 'utf8')).stacks).toEqual((await folded(capture)).stacks);
    expect((await unspool(['report', capture, '-o', capture])).stderr).toContain(
      'is the input itself',
    );
  });

  test('a binary given as a capture is named for what it is', async () => {
    expect(await unspool(['report', program])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('it is an ELF binary'),
    });
  });
});

describe('explain', () => {
  test("each frame's row is readelf's, and its arithmetic gives the next frame", async () => {
    const { frames, stop } = await json('explain', capture, '--sample', 5);
    expect(stop).toMatchObject({ code: 'root', complete: true });
    const rows = new Set([...readelfRows(program), ...readelfRows(systemLibrary('libc.so.6'))]);
    frames.slice(0, -1).forEach(({ row, steps: [cfa, ra], registers, lookupAddress }, depth) => {
      expect(rows).toContain(rowText(row));
      expect(BigInt(lookupAddress)).toSatisfy(
        (at) => BigInt(row.start) <= at && at < BigInt(row.end),
      );
      const [base, offset] = row.cfa.split('+');
      expect(BigInt(cfa.value)).toBe(BigInt(registers[base]) + BigInt(offset));
      expect(ra.reads).toEqual([
        { address: `0x${(BigInt(cfa.value) - 8n).toString(16)}`, value: frames[depth + 1].address },
      ]);
      expect(frames[depth + 1].registers.rsp).toBe(cfa.value);
    });
  });

  test('in text it shows the same, and the stop reason with its remedy', async () => {
    const { stdout } = await succeed(['explain', capture, '--sample', 5]);
    expect(stdout).toMatch(
      /#\d+ {2}main {2}\[eh_frame\]\n(.+\n){6} +cfa += rsp \+ \d+ = 0x\w+ \+ \d+ = 0x\w+\n +ra += \[cfa - 8\]/,
    );
    expect(stdout).toMatch(/Complete \[root\]/);
    expect((await succeed(['explain', capture, '--sample', 5, '--unwinder', 'fp'])).stdout).toMatch(
      /Stopped \[.*\nRemedy: /,
    );
  });

  test('a sample past the end names the range', async () => {
    const { samples } = await json('report', capture);
    expect(await unspool(['explain', capture, '--sample', samples])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`from 0 to ${samples - 1}`),
    });
  });
});

test.for([
  'record -o x',
  'record --pid 1',
  'record --pid 1 -o x -- true',
  'record --pid 0 -o x',
  'record -o x -F 0 -- true',
  'record -o x -d soon -- true',
  'record -o x --stack-size 70000 -- true',
  'report',
  'report x --unwinder psychic',
  'explain x',
  'explain x --sample -1',
  'deltas x --at zz',
  'serve --port 70000',
  'recrod',
  '--frobnicate',
])('`unspool %s` is wrong usage', async (line) => {
  expect(await unspool(line.split(' '))).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/^error: /),
  });
});

test('--version and --help', async () => {
  expect((await succeed(['--version'])).stdout).toBe(`${manifest.version}\n`);
  expect((await succeed(['--help'])).stdout).toMatch(
    /serve.*record.*report.*explain.*sections.*deltas.*doctor/s,
  );
});

test('a closed pipe ends a command quietly', async () => {
  const child = spawn(SYSTEM_NODE, [UNSPOOL, 'deltas', process.execPath]);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
});

test('doctor finds that sampling works, and gives a fix for each limit', async () => {
  const { ok, checks } = await json('doctor');
  expect([ok, checks.find(({ name }) => name === 'sampling').status]).toEqual([true, 'ok']);
  const { stdout } = await succeed(['doctor'], {
    env: { ...process.env, DISPLAY: '', WAYLAND_DISPLAY: '' },
  });
  expect(stdout).toMatch(/limited +window +There is no display.*\n +Fix: /);
});

test('without a display the launcher says so, and serves', async () => {
  const launcher = startUnspool([capture], {
    env: { ...process.env, DISPLAY: '', WAYLAND_DISPLAY: '' },
  });
  const [url] = await launcher.waitFor('stdout', /http:\S+(?=\n)/);
  expect((await fetch(url)).status).toBe(200);
  launcher.child.kill('SIGINT');
  expect(await launcher.done).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/no display\. Serving/),
  });
});

describe('symbolize', () => {
  test('takes addresses exactly, up to 2^64-1', async () => {
    const { start, end } = extentOf(program, 'sort');
    const addresses = [start, end - 1, 0, 2n ** 64n - 1n].map((value) => `0x${value.toString(16)}`);
    expect(await jsonLines('symbolize', program, ...addresses)).toEqual(
      ['sort', 'sort', null, null].map((name, index) => ({
        address: addresses[index],
        frames: [{ function: name, file: null, line: null }],
      })),
    );
  });

  test('reads standard input as people write it, and names a line that is no address', async () => {
    const digits = extentOf(program, 'sort').start.toString(16);
    const input = `\uFEFF0x${digits}\r\n\r\n  000${digits.toUpperCase()} \nnonsense\n`;
    expect(await unspool(['symbolize', program], { input })).toMatchObject({
      status: 1,
      stdout: `0x${digits}  sort\n`.repeat(2),
      stderr: expect.stringContaining('Line 4: "nonsense" is not an address'),
    });
  });
});
