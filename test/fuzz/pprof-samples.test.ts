/** Whatever bytes a sample record holds, the native reader makes of them what pprof-format does. */
import * as fc from 'fast-check';
import { Profile, Sample, StringTable } from 'pprof-format';
import { expect, test } from 'vitest';
import { importPprof } from '../../electron/engine/profile/import/pprof.ts';
import { UserError } from '../../electron/engine/support/errors.ts';
import { finish } from '../../electron/engine/support/work.ts';
import { SCALE, SEED } from '../support/fuzzing.ts';
import { changes, damageWithin } from './damage.ts';

const IDS = [1n, 2n, 300n, 2n ** 40n, 2n ** 64n - 1n];
const stringTable = new StringTable();
const TABLES = new Profile({
  sampleType: ['samples', 'bytes'].map((name) => ({ type: stringTable.dedup(name) })),
  location: IDS.map((id) => ({ id, address: id })),
  stringTable,
}).encode();

const whole = fc
  .record({
    locationId: fc.array(fc.constantFrom(...IDS), { maxLength: 5 }),
    value: fc.array(fc.bigInt(0n, 2n ** 64n - 1n), { minLength: 2, maxLength: 2 }),
    label: fc.array(fc.record({ key: fc.nat(2), str: fc.nat(2) }), { maxLength: 2 }),
  })
  .map((sample) => new Sample(sample).encode());
const damaged = fc
  .tuple(whole, changes)
  .map(([bytes, [change]]) => {
    return damageWithin(Buffer.from(bytes), { offset: 0, size: bytes.length }, change);
  })
  // The library rounds a tag this long, and so misreads its kind.
  .filter((bytes) => !/[\x80-\xff]{7}/.test(bytes.toString('latin1')));
/** Numbers one by one, fields of every kind, and lengths that run past the end. */
const LOOSE_FIELDS = '0801 0802 08ac02 088100 1005 1200 0a7f 1a020801 0d01020304 09 2000 0b 80';
const loose = fc
  .array(fc.constantFrom(...LOOSE_FIELDS.split(' ')), { maxLength: 6 })
  .map((fields) => Buffer.from(`10011002${fields.join('')}`, 'hex'));
/** Its low 64 bits are those of a location that exists. */
const tooLong = fc.constant(Buffer.from(`100110020881${'80'.repeat(9)}01`, 'hex'));
const records = fc.array(fc.oneof(whole, whole, damaged, loose, tooLong), {
  minLength: 1,
  maxLength: 3,
});

/** Null if it must be refused. */
function expected(bytes) {
  let sample;
  try {
    sample = Sample.decode(bytes);
  } catch {
    return null;
  }
  const ids = sample.locationId.map(BigInt);
  const texts = sample.label.flatMap(({ key, str, numUnit }) => [
    key,
    str,
    Number(str) ? 0 : numUnit,
  ]);
  if (sample.value.length !== 2 || ids.some((id) => !IDS.includes(id))) return null;
  if (texts.some((index) => index >= stringTable.strings.length)) return null;
  return {
    addresses: ids.reverse(),
    values: sample.value.map((value) => Number(BigInt.asIntN(64, BigInt(value)))),
    keys: sample.label.map(({ key }) => stringTable.strings[Number(key)]),
  };
}

function read(given) {
  const fields = given.flatMap((bytes) => [Uint8Array.of(0x12, bytes.length), bytes]);
  const { stacks, stack, locations, values, labels } = finish(
    importPprof(Buffer.concat([TABLES, ...fields]), 'profile'),
  );
  return Array.from(stack.view(), (leaf, sample) => ({
    addresses: stacks
      .pathTo(leaf)
      .flatMap((node) => locations[stacks.labels.values[node]]?.address ?? []),
    values: [...values.view().subarray(2 * sample, 2 * sample + 2)],
    keys: (labels.get(sample) ?? []).map(({ key }) => key),
  }));
}

test('sample records, whole and damaged', async () => {
  const outcomes = { read: 0, refused: 0 };
  const agrees = (given) => {
    const samples = given.map(expected);
    if (samples.includes(null)) expect(() => read(given)).toThrow(UserError);
    else expect(read(given)).toEqual(samples);
    outcomes[samples.includes(null) ? 'refused' : 'read']++;
  };
  await fc.assert(fc.property(records, agrees), { numRuns: 2000 * SCALE, seed: SEED });
  expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(200);
});
