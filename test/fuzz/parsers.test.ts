/** Damaged input gives a result or a typed error: no hang, no crash and no runaway allocation. */
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { SCALE, SEED } from '../support/fuzzing.ts';
import { fileOf } from '../support/profiles.ts';
import { BINARY_TARGETS } from './binary-targets.ts';
import { changes } from './damage.ts';
import { FILE_TARGETS } from './file-targets.ts';
import { Sandbox } from './sandbox.ts';

const sandbox = new Sandbox();
afterAll(() => sandbox[Symbol.asyncDispose]());

/** A recording differs each time that it is made, so the seed alone may not bring a fault back. */
function keep(path) {
  const folder = mkdtempSync(join(tmpdir(), 'unspool-fuzz-'));
  cpSync(dirname(path), folder, { recursive: true });
  return folder;
}

/** `cases` is for a run of `npm test`, which leaves out the `rare` targets: they are slow to build. */
const chosen = Object.entries({ ...BINARY_TARGETS, ...FILE_TARGETS }).filter(
  ([, { rare }]) => SCALE > 1 || !rare,
);

test.for(chosen)('%s', { timeout: 120_000 * SCALE }, async ([, target], context) => {
  const { path, opened = path, options } = await target.make(context);
  const damage = target.damage(readFileSync(path));
  const read = (given) => {
    writeFileSync(path, damage(given));
    return sandbox.run({ reader: target.reader, path: opened, options });
  };

  const sound = await read([]);
  expect(sound.fault).toBeUndefined();
  expect(sound.found, sound.messages.join()).toBeGreaterThan(0);
  let [altered, readOn] = [0, 0];
  const property = fc.asyncProperty(changes, async (given) => {
    const { found, messages, fault } = await read(given);
    if (fault)
      throw new Error(`UNSPOOL_FUZZ_SEED=${SEED}; the input is in ${keep(path)}\n${fault}`);
    if (found !== sound.found || messages.join() !== sound.messages.join()) altered++;
    if (found > 0) readOn++;
  });
  await fc.assert(property, { seed: SEED, numRuns: target.cases * SCALE, endOnFailure: true });
  // The damage must be felt, and must not all be stopped at the door.
  expect([altered, readOn]).not.toContain(0);
});

describe('the sandbox tells of', () => {
  test.for([
    ['a hang', 'for (;;);', /It hangs/],
    [
      'a full heap',
      'for (const all = []; ; ) all.push(new Array(1e6).fill(0.5));',
      /It died.*heap/,
    ],
    ['a huge buffer', 'new Uint8Array(2 ** 31);', /It died.*allocation failed/s],
  ])('%s', async ([kind, code, expected]) => {
    await using own = new Sandbox(
      fileOf(`process.on('message', () => { ${code} });`, 'faulty.cjs'),
    );
    expect((await own.run({}, kind === 'a hang' ? 0.1 : undefined)).fault).toMatch(expected);
  });
});
