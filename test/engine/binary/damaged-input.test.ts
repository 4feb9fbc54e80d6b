/** Damage to any part of a binary gives a result or a typed error, and never another exception. */
import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Binary } from '../../../electron/engine/binary/binary.ts';
import { MemorySource } from '../../../electron/engine/binary/byte-source.ts';
import { ElfFile } from '../../../electron/engine/binary/elf-file.ts';
import { describeBinary } from '../../../electron/engine/binary/overview.ts';
import { checkTables } from '../../../electron/engine/diagnose/check-tables.ts';
import { tableStats } from '../../../electron/engine/diagnose/table-stats.ts';
import { attempt } from '../../../electron/engine/support/errors.ts';
import { finish } from '../../../electron/engine/support/work.ts';
import { FileSearch } from '../../../electron/engine/symbols/file-search.ts';
import { SourceFrames } from '../../../electron/engine/symbols/source-frames.ts';
import { DeltaPages } from '../../../electron/engine/tables/delta-pages.ts';
import { rowDetail } from '../../../electron/engine/tables/row-detail.ts';
import { compile, NO_FP } from '../../support/subjects.ts';
import { buildGo } from '../../support/toolchains.ts';

/** UNSPOOL_FUZZ_RUNS multiplies the runs, and changes the seed. */
const SCALE = Number(process.env.UNSPOOL_FUZZ_RUNS ?? 1);

/** `attempt` lets through every error that is not one of ours. Returns the rows that were read. */
function readEverything(bytes, addresses) {
  const elf = attempt(() => new ElfFile(new MemorySource('damaged', bytes)));
  if (elf === undefined) return 0;
  const binary = new Binary(elf, new FileSearch());
  const source = new SourceFrames(binary);
  attempt(() => describeBinary(binary));
  for (const address of addresses) {
    source.at(address);
    for (const table of binary.tables.tables()) {
      const row = attempt(() => binary.tables.rowIn(table, address));
      if (row) attempt(() => rowDetail(binary, row));
    }
  }
  attempt(() => finish(binary.symbols.search('level')));
  attempt(() => finish(DeltaPages.open(binary, { raw: false })).rows(0, 50));
  attempt(() => finish(checkTables(binary)));
  return attempt(() => finish(tableStats(binary)).rawRows) ?? 0;
}

function fuzz(sound, layoutOf, runs) {
  const elf = new ElfFile(new MemorySource('sound', layoutOf));
  const addresses = finish(new Binary(elf, new FileSearch()).symbols.search('level')).map(
    ({ start }) => start + 4,
  );
  expect(readEverything(sound, addresses)).toBeGreaterThan(30);
  const parsed =
    /debug_|frame|sym|str|dynamic|hash|rela|note|plt$|gopclntab|go\.(module|buildinfo)|noptrdata/;
  const regions = [
    { offset: 0, size: 64 + 56 * elf.segments.length },
    { offset: elf.header.sectionsAt, size: 64 * elf.sections.length },
    ...elf.sections
      .filter(({ name }) => parsed.test(name))
      .flatMap((each) => [each, { ...each, size: Math.min(each.size, 80) }]),
  ];
  const value = fc.oneof(fc.constantFrom(0, 1, 0x7f, 0x80, 0xff), fc.nat(255));
  const change = fc.tuple(
    fc.constantFrom(...regions),
    fc.noBias(fc.nat()),
    value,
    fc.constantFrom(1, 1, 2, 4, 8),
  );
  fc.assert(
    fc.property(fc.array(change, { minLength: 1, maxLength: 4 }), (changes) => {
      const bytes = Uint8Array.from(sound);
      for (const [{ offset, size }, at, byte, length] of changes) {
        bytes.fill(byte, offset + (at % size), offset + (at % size) + length);
      }
      readEverything(bytes, addresses);
    }),
    { seed: SCALE, numRuns: runs * SCALE, endOnFailure: true },
  );
}

test.for([
  ['with .eh_frame, SFrame and DWARF', (bytes) => bytes],
  ['without section headers', (bytes) => Buffer.from(bytes).fill(0, 40, 48).fill(0, 60, 64)],
])('a C program %s', ([, change]) => {
  const bytes = readFileSync(compile('chain.c', `${NO_FP} -g -rdynamic -Wa,--gsframe`));
  fuzz(change(bytes), bytes, 300);
});

test('a Go program', (context) => {
  const bytes = readFileSync(buildGo(context, 'system', { link: '-s -w' }));
  fuzz(bytes, bytes, 60);
});
