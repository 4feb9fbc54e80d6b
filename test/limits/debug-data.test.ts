/** Unwind tables and DWARF that are past a limit are left out with a warning, within the caps. */
import { expect, test } from 'vitest';
import { elfOf, packed, repeated, withSection } from '../support/containers.ts';
import { bytesOf, CODE, many, names, PLAIN, replaced, rows } from './plain-binary.ts';
import { expectRefusal, MIB, onlyInLongRun, runCapped, SLOW, sparseFile } from './refusal.ts';

const withLength = (...parts) => bytesOf(packed([4, bytesOf(...parts).length]), ...parts);
const cie = (program = []) => withLength([0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8], program);
const fde = (at, start, size, program = []) =>
  withLength(packed([4, at + 4], [8, start], [8, size]), program);
const frames = (program) =>
  rows(replaced({ '.eh_frame': bytesOf(cie(), fde(16, CODE, 9, program)) }));

function nestedFdes() {
  const outer = bytesOf(cie(), fde(16, CODE, 60_000, repeated([0x41], 60_000)));
  const inner = many(20_000, (index) => fde(outer.length + 24 * index, CODE + 2 * index + 1, 1));
  return rows(replaced({ '.eh_frame': bytesOf(outer, inner) }));
}

/** SFrame 2: one row, for a block of one byte that repeats over the 2 GiB before the code's end. */
function endlessBlocks() {
  const header = packed(
    [2, 0xdee2],
    [1, 2],
    [1, 0],
    [1, 3],
    [1, 0],
    [1, -8],
    [1, 0],
    [4, 1],
    [8, 0],
    [4, 0],
    [4, 20],
  );
  const func = packed([4, CODE + 9 - 2 ** 31], [4, 2 ** 31], [4, 0], [4, 1], [1, 0x10], [3, 1]);
  return rows(replaced({ '.sframe': bytesOf(header, func, [0, 3, 8]) }));
}

/** A unit, a function and an inlined call, each by its extent, and a function by its ranges. */
const EXTENT = [0x11, 0x01, 0x12, 0x0b, 0, 0];
const ABBREVIATIONS = bytesOf(
  [1, 0x11, 1],
  EXTENT,
  [2, 0x2e, 1],
  EXTENT,
  [3, 0x1d, 1],
  EXTENT,
  [4, 0x2e, 0, 0x55, 0x17, 0, 0, 0],
);
const entry = (code) => packed([1, code], [8, CODE], [1, 9]);
const unit = (abbreviations, ...entries) =>
  withLength(packed([2, 4], [4, abbreviations], [1, 8]), ...entries);
const dwarf = (entries, others) =>
  names(
    replaced({
      '.debug_abbrev': ABBREVIATIONS,
      '.debug_info': unit(0, entry(1), entries),
      ...others,
    }),
  );
const inlined = (depth) => dwarf(bytesOf(entry(2), repeated(entry(3), depth)));

function sharedAbbreviations() {
  const info = many(20_000, (index) => unit(5 * index, [9]));
  return names(
    replaced({ '.debug_abbrev': repeated([1, 0x11, 0, 0, 0], 200_000), '.debug_info': info }),
  );
}

function hugeUnit() {
  const info = bytesOf(packed([4, 2 ** 31], [2, 4], [4, 0], [1, 8]), entry(1));
  const bytes = withSection(
    withSection(PLAIN, '.debug_abbrev', ABBREVIATIONS),
    '.debug_info',
    info,
  );
  const elf = elfOf(bytes);
  bytes.writeUInt32LE(
    2 ** 31 + 4,
    elf.header.sectionsAt + 64 * elf.section('.debug_info').index + 32,
  );
  return names(sparseFile(bytes, 2 ** 32));
}

test.for([
  ['a huge record', hugeUnit, '268,435,456 bytes in one record'],
  [
    'a huge CIE',
    () => rows(replaced({ '.eh_frame': cie(Buffer.alloc(5000)) })),
    '4,096 bytes in a CIE',
  ],
  [
    'a huge expression',
    () => frames(bytesOf([0x0f, 0x80, 0x80, 0x04], Buffer.alloc(1 << 16))),
    '1,024 bytes of expressions',
  ],
  ['too many saved states', () => frames(repeated([0x0a], 5000)), '4,096 saved states'],
  [
    'a table that is mostly damage',
    () => [
      'deltas',
      replaced({ '.eh_frame': repeated(bytesOf(cie(), packed([4, 1])), 2000) }),
      '--stats',
      '--json',
    ],
    '1,000 damaged records',
  ],
  ['FDEs within a long one', nestedFdes, 'rows, as its records overlap', SLOW],
  ['an SFrame block that repeats without end', endlessBlocks, 'runs out of the file'],
  ['deep inlining', () => inlined(20_000), '1,024 inlined calls'],
  [
    'entries that share a long list of ranges',
    () =>
      dwarf(repeated([4, 0, 0, 0, 0], 50_000), {
        '.debug_ranges': bytesOf(repeated(packed([8, 2], [8, 3]), 50_000), Buffer.alloc(16)),
      }),
    'as its records overlap',
  ],
  ['units that share parts of one table', sharedAbbreviations, 'as its records overlap', SLOW],
])('%s', ([, make, message, pace], context) => {
  if (pace === SLOW) onlyInLongRun(context);
  expectRefusal(make(context), message);
});

test('inlining at the limit is read, as are entries nested a million deep', () => {
  expect(
    runCapped(...inlined(1024), '--json').stdout.match(/"function"/g).length,
  ).toBeGreaterThanOrEqual(1025);
  const blocks = { '.debug_abbrev': bytesOf([5, 0x0b, 1, 0, 0], ABBREVIATIONS) };
  expect(runCapped(...dwarf(bytesOf(entry(2), repeated([5], MIB)), blocks))).toMatchObject({
    status: 0,
    stderr: '',
  });
});

test('stray lengths in a large table are passed over without being read', () => {
  const noise = repeated(packed([4, 2 * MIB]), MIB);
  const path = replaced({ '.eh_frame': bytesOf(noise, cie(), fde(16, CODE, 9)) });
  expect(runCapped('deltas', path).stdout).toContain('rsp+8');
});
