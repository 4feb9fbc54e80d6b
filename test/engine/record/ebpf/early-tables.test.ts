/** Tables are made before a command runs, and kept for the next recording. */
import { copyFileSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { launchedFiles } from '../../../../electron/engine/record/ebpf/launched-files.ts';
import { addParts, readParts } from '../../../../electron/engine/record/ebpf/table-cache.ts';
import { cachePath } from '../../../../electron/engine/support/paths.ts';
import { json, recordCommand, recordRunning } from '../../../support/cli.ts';
import { open } from '../../../support/imports.ts';
import { scratchFolder, scratchPath, tool } from '../../../support/machine.ts';
import { needSampler } from '../../../support/recording.ts';
import { folded, TO_MAIN } from '../../../support/stacks.ts';
import { assemble, compile, NO_FP } from '../../../support/subjects.ts';

beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', scratchFolder()));
afterEach(() => void vi.unstubAllEnvs());

function script(text) {
  const path = scratchPath('script');
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

describe('the files of a command', () => {
  function foreseen(command, env = {}, cwd = '/') {
    const files = launchedFiles(command, { cwd, env });
    for (const elf of files) elf.close();
    return files.map(({ name }) => name);
  }

  test('are those that the dynamic loader finds', () => {
    const library = assemble('.globl nothing\nnothing: ret', '-Wl,-soname,handmade');
    const link = `${library} -Wl,--no-as-needed,-rpath,$ORIGIN/../${basename(dirname(library))} -lm`;
    const program = compile('call-nothing.c', `${NO_FP} ${link}`);
    const byLoader = tool('ldd', [program]).match(/\/\S+(?= \(0x)/g);
    const expected = [program, ...byLoader].map((path) => realpathSync(path));
    expect(expected).toContain(realpathSync(library));
    expect(foreseen(program).sort()).toEqual(expected.sort());
  });

  test("start with a script's interpreter", () => {
    const program = realpathSync(compile('spin.c'));
    const inner = script(`#!/usr/bin/env -S A=1 ${basename(program)} -x\n`);
    const outer = script(`#! ${inner}\n`);
    expect(foreseen('./script', { PATH: dirname(program) }, dirname(outer))[0]).toBe(program);
  });

  test('are none for what cannot be run', () => {
    const loop = scratchPath('loop');
    writeFileSync(loop, `#!${loop}\n`);
    const pipe = scratchPath('pipe');
    tool('mkfifo', [pipe]);
    for (const command of [
      loop,
      pipe,
      '/',
      '',
      'no-such-command',
      script('#!\n'),
      script('\x7fELF'),
    ])
      expect(foreseen(command), command).toEqual([]);
  });
});

describe('the cache', () => {
  const parts = (...numbers) =>
    new Map(numbers.map((each) => [each, new Uint8Array(9).fill(each)]));
  const held = (entry) => [...readParts(entry)].map(([part, bytes]) => [part, [...bytes]]);

  test('adds to an entry, and gives nothing of one that is damaged, cut or misnamed', () => {
    addParts([['a', parts(1)]]);
    addParts([['a', parts(2)]]);
    expect(held('a')).toEqual([1, 2].map((each) => [each, Array(9).fill(each)]));
    const path = join(cachePath('tables'), 'a');
    const sound = readFileSync(path);
    copyFileSync(path, join(dirname(path), 'b'));
    expect(held('b')).toEqual([]);
    for (let at = 0; at < sound.length; at++) {
      for (const bytes of [sound.subarray(0, at), sound.with(at, sound[at] ^ 1)]) {
        writeFileSync(path, bytes);
        expect(held('a')).toEqual([]);
      }
    }
  });

  test('keeps within its bound', () => {
    for (const entry of 'abcde')
      addParts([[entry, new Map([[0, new Uint8Array(100_000)]])]], 350_000);
    expect(readdirSync(cachePath('tables'))).toHaveLength(3);
  });
});

describe('in the kernel', () => {
  beforeEach((context) => needSampler(context, 'ebpf'));

  /** With no copy to fall back on, a complete stack needs a right table. */
  const KERNEL_ALONE = ['--backend', 'ebpf', '--no-kernel', '--stack-size', 8];

  async function isFromCache(program, chain = 'outer;spin') {
    const capture = await recordRunning(program, [], [...KERNEL_ALONE, '-d', 0.4]);
    expect((await folded(capture)).share(`${TO_MAIN};${chain}$`)).toBe(1);
    const { tables } = (await json('health', capture)).ebpf;
    const { bytes, cachedBytes } = tables.find(({ path }) => path === realpathSync(program));
    return cachedBytes === bytes;
  }

  test('a table is used again, but not for another file of the same build id', async () => {
    const sameId = `${NO_FP} -Wl,--build-id=0x1234`;
    const program = compile('spin.c', sameId);
    expect([await isFromCache(program), await isFromCache(program)]).toEqual([false, true]);
    writeFileSync(program, readFileSync(compile('big-frame.c', `${sameId} -DBYTES=5000`)));
    expect(await isFromCache(program, 'big;spin')).toBe(false);
  });

  test('a cache that cannot be written is done without', async () => {
    vi.stubEnv('XDG_CACHE_HOME', script(''));
    expect(await isFromCache(compile('spin.c'))).toBe(false);
  });

  test("a wrapper's program has its table before the second run starts", async () => {
    // So much code is not made ahead when it is mapped.
    const filler = scratchPath('filler.s');
    writeFileSync(filler, '.text\n.skip 8000000\n.section .note.GNU-stack,"",@progbits\n');
    const program = realpathSync(compile(`spin.c ${filler}`));
    const wrapper = script(`#!/bin/sh\nexec ${program}\n`);
    async function isEarly() {
      using capture = open(
        await recordCommand([wrapper], [...KERNEL_ALONE, '-d', 0.6, '--terminate']),
      );
      const first = (type) =>
        [...capture.history].findIndex((event) => event.type === type && event.path === program);
      expect(first('mapping')).toBeGreaterThan(0);
      expect(first('ebpf-table')).toBeGreaterThan(0);
      return first('ebpf-table') < first('mapping');
    }
    expect([await isEarly(), await isEarly()]).toEqual([false, true]);
  });
});
