/** The native readers of samples, in this process, so that the sanitizers see them at work on damage. */
import {
  copyFileSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { openCapture } from '../../electron/engine/formats/open-capture.ts';
import { Profile } from '../../electron/engine/profile/model/profile.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { UserError } from '../../electron/engine/support/errors.ts';
import { finish } from '../../electron/engine/support/work.ts';
import { FileSearch } from '../../electron/engine/symbols/search/file-search.ts';
import { SCALE, SEED } from '../support/fuzzing.ts';
import { briefly, open, perfRecord } from '../support/imports.ts';
import { scratchPath } from '../support/machine.ts';
import { compile, NO_FP } from '../support/subjects.ts';
import { changes } from './damage.ts';
import { FILE_TARGETS } from './file-targets.ts';
import { anyBytes, perfData } from './formats.ts';

function unwindAll(capture) {
  const profile = new Profile(new Replay(capture), 'auto');
  finish(profile.catchUp());
  for (let index = 0; index < capture.sampleCount; index++) capture.sampleAt(index);
  return profile.sampleCount;
}

function read(path) {
  try {
    using capture = open(path);
    return unwindAll(capture);
  } catch (error) {
    if (error instanceof UserError) return 'refused';
    throw error;
  }
}

const targets = Object.entries(FILE_TARGETS).filter(([name]) =>
  /^(perf.data($|, with deferred)|capture)/.test(name),
);

test.for(targets)('%s', { timeout: 60_000 * SCALE }, async ([, target], context) => {
  const { path } = await target.make(context);
  const damage = target.damage(readFileSync(path));
  const outcomes = new Set([read(path)]);
  const property = fc.property(changes, (given) => {
    writeFileSync(path, damage(given));
    outcomes.add(read(path));
  });
  await fc.assert(property, { seed: SEED + 1, numRuns: 40 * SCALE, endOnFailure: true });
  expect(outcomes).toContain('refused');
  expect(outcomes.size).toBeGreaterThan(1);
});

test('the files of a --threads folder', { timeout: 60_000 * SCALE }, async (context) => {
  const flags = '-F 200 --threads --call-graph dwarf,256';
  const folder = perfRecord(context, flags, briefly(compile('chain.c', `${NO_FP} -static`)));
  const files = readdirSync(folder)
    .map((name) => ({ path: join(folder, name), sound: readFileSync(join(folder, name)) }))
    .filter(({ sound }) => sound.length > 0);
  const outcomes = new Set([read(join(folder, 'data'))]);
  const property = fc.property(fc.constantFrom(...files), changes, ({ path, sound }, given) => {
    writeFileSync(path, (path.endsWith('data') ? perfData : anyBytes)(sound)(given));
    outcomes.add(read(join(folder, 'data')));
    writeFileSync(path, sound);
  });
  await fc.assert(property, { seed: SEED + 2, numRuns: 40 * SCALE, endOnFailure: true });
  expect(outcomes).toContain('refused');
  expect(outcomes.size).toBeGreaterThan(1);
});

test('a perf.data that shrinks while it is indexed, or afterwards, is refused', (context) => {
  const flags = '-F 1999 --call-graph dwarf,16384';
  const whole = perfRecord(context, flags, briefly(compile('chain.c')));
  const path = scratchPath('shrinking.data');
  const shrink = () => truncateSync(path, statSync(whole).size >> 1);

  copyFileSync(whole, path);
  const opening = openCapture(path, new FileSearch());
  opening.next();
  shrink();
  expect(() => finish(opening)).toThrow(UserError);

  copyFileSync(whole, path);
  using capture = open(path);
  shrink();
  expect(() => unwindAll(capture)).toThrow(/shrank while it was open/);
});
