import {
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Binary } from '../../../electron/engine/binary/binary.ts';
import { ElfFile } from '../../../electron/engine/elf/elf-file.ts';
import { packArrays, unpackArrays } from '../../../electron/engine/support/packed-arrays.ts';
import { cachePath } from '../../../electron/engine/support/paths.ts';
import { FileSearch } from '../../../electron/engine/symbols/search/file-search.ts';
import { scratchFolder, scratchPath, tool } from '../../support/machine.ts';
import { assemble, debugFileOf } from '../../support/subjects.ts';

const ID = '-Wl,--build-id=0x0123456789abcdef';
const ANSWER = Uint8Array.from({ length: 21 }, (_, index) => index);

const library = (code = 'nop', flags = ID, bytes = 200_000) =>
  assemble(`f: ${code}\nret\n.skip ${bytes}`, flags);
const entries = () =>
  readdirSync(cachePath('answers')).map((name) => join(cachePath('answers'), name));

/** A file that has only just changed is not cached. */
const settle = () => sleep(30);

/** What one run finds, after which it saves `ANSWER`. */
function run(path, { debugDirs = [], meanwhile = () => undefined, kind = 'test' } = {}) {
  const binary = new Binary(ElfFile.open(path), new FileSearch({ debugDirs }));
  const cached = binary.cached(kind, binary.debugFile);
  cached?.saveLater(() => ANSWER);
  meanwhile(binary);
  binary.close();
  return cached?.saved;
}

async function warm(path, options) {
  await settle();
  expect(run(path, options)).toBeUndefined();
  expect(run(path, options)).toEqual(ANSWER);
  return path;
}

beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', scratchFolder()));
afterEach(() => void vi.unstubAllEnvs());

describe('answers on disk', () => {
  test('each kind has its own', async () => {
    expect(run(await warm(library()), { kind: 'other' })).toBeUndefined();
  });

  test('a rebuild with the same id, size, inode and modification time finds none', async () => {
    const path = library();
    utimesSync(path, 1, 1);
    await warm(path);
    const rebuilt = readFileSync(library('int3'));
    expect(rebuilt.length).toBe(statSync(path).size);
    writeFileSync(path, rebuilt);
    utimesSync(path, 1, 1);
    await warm(path);
    expect(entries()).toHaveLength(1);
  });

  test('a stripped copy has its own, and so has each state of its debug file', async () => {
    const [whole, stripped] = [await warm(library()), scratchPath('stripped')];
    tool('strip', [whole, '-o', stripped]);
    const options = { debugDirs: [scratchFolder()] };
    const place = join(options.debugDirs[0], 'debug');
    copyFileSync(debugFileOf(whole), place);
    await warm(stripped, options);
    copyFileSync(debugFileOf(library('int3')), place);
    await warm(stripped, options);
    rmSync(place);
    await warm(stripped, options);
  });

  test('any flipped bit or cut is refused, and the entry is made again', async () => {
    const path = await warm(library());
    const [entry] = entries();
    const sound = readFileSync(entry);
    for (let at = 0; at < sound.length; at++) {
      writeFileSync(
        entry,
        sound.map((byte, index) => (index === at ? byte ^ (1 << (at % 8)) : byte)),
      );
      expect(run(path)).toBeUndefined();
      truncateSync(entry, at);
      expect(run(path)).toBeUndefined();
    }
    expect(run(path)).toEqual(ANSWER);
  });

  test('nothing is saved of a binary with a warning, or that changed meanwhile', async () => {
    const path = library();
    await settle();
    run(path, { meanwhile: (binary) => binary.source.warnings.add('damaged') });
    run(path, { meanwhile: () => utimesSync(path, 1, 1) });
    expect(entries).toThrow('ENOENT');
  });

  test('small binaries and those without an id have none', async () => {
    const paths = [library('nop', ID, 1), library('nop', '-Wl,--build-id=none')];
    await settle();
    for (const path of paths) run(path);
    expect(entries).toThrow('ENOENT');
  });

  test('a cache that cannot be written, or a pipe in it, costs only speed', async () => {
    const path = await warm(library());
    const [entry] = entries();
    rmSync(entry);
    tool('mkfifo', [entry]);
    await warm(path);
    vi.stubEnv('XDG_CACHE_HOME', path);
    expect([run(path), run(path)]).toEqual([undefined, undefined]);
  });
});

test('packed arrays come back as they were', () => {
  const arrays = [
    Uint8Array.of(1, 2, 3),
    new Int32Array(0),
    Float64Array.of(1, 2 ** 50).subarray(1),
  ];
  const next = unpackArrays(packArrays(arrays));
  expect([next(Uint8Array), next(Int32Array), next(Float64Array)]).toEqual(arrays);
  expect([next(Int32Array).length, unpackArrays()(Float64Array).length]).toEqual([0, 0]);
});
