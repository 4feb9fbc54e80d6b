import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Binary } from '../../../electron/engine/binary/binary.ts';
import { ElfFile } from '../../../electron/engine/elf/elf-file.ts';
import { Compactor } from '../../../electron/engine/inspect/compact/compact-table.ts';
import { DeltaPages } from '../../../electron/engine/inspect/delta-pages.ts';
import { DeltaList } from '../../../electron/engine/inspect/deltas.ts';
import { finish } from '../../../electron/engine/support/work.ts';
import { FileSearch } from '../../../electron/engine/symbols/search/file-search.ts';
import { json, jsonLines, succeed } from '../../support/cli.ts';
import { compactLookup } from '../../support/compact-reader.ts';
import { needTools, scratchPath, systemLibrary } from '../../support/machine.ts';
import { readelfRows } from '../../support/readelf.ts';
import { compareByAddress, parseRow } from '../../support/rows.ts';
import { assemble, compile, NO_FP } from '../../support/subjects.ts';
import { ARM64_GCC } from '../../support/toolchains.ts';

const X86 = 'rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15'.split(' ');
const ARM64 = Array.from({ length: 32 }, (_, number) => (number === 31 ? 'sp' : `x${number}`));
const signed = (value) => (value < 0 ? `${value}` : `+${value}`);

/** Whether a compact rule says what a row in readelf's spelling does. */
function agrees(rule, row, names) {
  if (row === undefined) return rule.kind === 'none';
  if (rule.kind === 'root') return row.ra === 'u';
  if (rule.kind === 'signal') return row.ra === 'exp';
  const saved = ([how, value]) =>
    ['u', `c${signed(value)}`, `r${value} (${names[value]})`, 'exp', 'u'][how];
  const cfa = rule.kind === 'plain' ? names[rule.register] + signed(rule.offset) : 'exp';
  // A few arm64 functions name another register than x30 as the return address's column.
  if (rule.ra[0] === 2 && row.ra === 'u' && names === ARM64) rule.ra = [0, 0];
  const same = (text) => (text === 's' ? 'u' : text);
  return (
    rule.kind !== 'none' &&
    cfa === row.cfa &&
    saved(rule.ra) === same(row.ra) &&
    saved(rule.fp) === same(row.fp)
  );
}

/** Tries every address from before the first row to after the last. */
function compareEverywhere(table, rows, names = X86) {
  const lookUp = compactLookup(table);
  const [wrong, unsupported] = [[], new Set()];
  for (let address = rows[0].start - 40, next = 0; address < +rows.at(-1).end + 40; address++) {
    while (next < rows.length && +rows[next].end <= address) next++;
    const row = rows[next]?.start <= address ? rows[next] : undefined;
    const rule = lookUp(address);
    if (rule.kind === 'unsupported' && row) unsupported.add(row);
    else if (!agrees(rule, row, names) && wrong.length < 5) wrong.push({ address, rule, row });
  }
  return {
    wrong,
    unsupportedBytes: [...unsupported].reduce((sum, { start, end }) => sum + (end - start), 0),
  };
}

async function exported(binary) {
  const path = scratchPath('table');
  await succeed(['deltas', binary, '--compact', path]);
  return readFileSync(path);
}

const offset = fc
  .oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 200_000 }))
  .map((words) => 8 * words);
const directive = fc.oneof(
  offset.map((bytes) => `.cfi_def_cfa_offset ${bytes}`),
  fc
    .tuple(fc.constantFrom('rsp', 'rbp', 'r10'), offset)
    .map(([name, bytes]) => `.cfi_def_cfa %${name}, ${bytes}`),
  fc
    .tuple(fc.constantFrom('rbp', 'rbx', 'rip'), offset)
    .map(([name, bytes]) => `.cfi_offset %${name}, -${bytes}`),
  fc.constantFrom(
    '.cfi_restore %rbp',
    '.cfi_restore %rip',
    '.cfi_undefined %rip',
    '.cfi_register %rip, %rdi',
    '.cfi_same_value %rbp',
  ),
);
const length = fc.oneof(
  { weight: 9, arbitrary: fc.integer({ min: 1, max: 20 }) },
  { weight: 1, arbitrary: fc.integer({ min: 1, max: 5000 }) },
);
const anyFunction = fc
  .tuple(
    fc.array(fc.tuple(length, directive), { maxLength: 25, size: 'max' }),
    fc.oneof(fc.constant(0), length),
  )
  .map(([steps, gap]) => {
    const body = steps.map(([bytes, text]) => `.skip ${bytes}\n${text}\n`).join('');
    return `.cfi_startproc\n${body}nop\n.cfi_endproc\n.skip ${gap}\n`;
  });

test("for any table, the compact form and the merged rows agree with readelf's raw rows at every address", async () => {
  const widths = new Set();
  await fc.assert(
    fc.property(
      fc.array(anyFunction, { minLength: 1, maxLength: 30, size: 'max' }),
      (functions) => {
        const path = assemble(functions.join(''));
        const raw = readelfRows(path).map(parseRow);
        const binary = new Binary(ElfFile.open(path), new FileSearch());
        const list = finish(DeltaList.open(binary, { raw: false }));
        const table = finish(Compactor.encode(list, binary.elf, binary.tables.arch));
        widths.add(table[5]);
        expect(compareEverywhere(table, raw)).toEqual({ wrong: [], unsupportedBytes: 0 });

        // Pages of any size, put end to end, are the merged list.
        const pages = finish(DeltaPages.open(binary, { raw: false }));
        const merged = Array.from({ length: Math.ceil(pages.rowCount / 7) }, (_, page) =>
          pages.rows(7 * page, 7),
        ).flat();
        expect(compareByAddress(merged, raw)).toEqual({ differences: [], compared: raw.length });
        expect(merged.map(({ end }) => pages.rowNumberAt(end - 1))).toEqual([...merged.keys()]);
        binary.close();
      },
    ),
    { seed: 1, numRuns: 40 },
  );
  expect(widths.size).toBeGreaterThan(1);
});

test.for([
  ['x86-64', 'gcc', X86],
  ['arm64', ARM64_GCC, ARM64],
])(
  "%s libc's table is exact, is as large as --stats says, and takes under 4 bytes a row",
  async ([, compiler, names], context) => {
    needTools(context, compiler);
    const libc = systemLibrary('libc.so.6', compiler);
    const [table, stats, raw] = [
      await exported(libc),
      await json('deltas', libc, '--stats'),
      readelfRows(libc),
    ];
    const unsupportedBytes = stats.inexpressible.reduce((sum, { bytes }) => sum + bytes, 0);
    expect(compareEverywhere(table, raw.map(parseRow), names)).toEqual({
      wrong: [],
      unsupportedBytes,
    });
    expect(unsupportedBytes).toBeLessThan(500);
    const mergedRows = (await jsonLines('deltas', libc)).length;
    expect(stats).toMatchObject({
      rawRows: raw.length,
      mergedRows,
      compact: { bytes: table.length },
    });
    expect(table.length / mergedRows).toBe(stats.bytesPerRow);
    expect(stats.bytesPerRow).toBeLessThan(4);
  },
);

test.for([
  ['', 11],
  [' -fcf-protection -Wl,-z,ibtplt', 9],
])("the PLT's threshold is read from its expression%s", async ([flags, operand]) => {
  const program = compile('plt.c', NO_FP + flags);
  const { start } = readelfRows(program)
    .map(parseRow)
    .find(({ cfa }) => cfa === 'exp');
  expect(compactLookup(await exported(program))(+start)).toMatchObject({
    kind: 'plt',
    register: 7,
    offset: 8,
    operand,
  });
});

test('--stats counts coverage, padding and the rules that cannot be expressed', async () => {
  const library = assemble(`
    .cfi_startproc; .skip 10, 0x50
    .cfi_escape 0x0f, 5, 0x77, 0x10, 0x06, 0x23, 8; .skip 2, 0x50
    .cfi_escape 0x0f, 5, 0x77, 0, 0x73, 0, 0x22; .skip 3, 0x50
    .cfi_def_cfa %rbx, 8; nop; .cfi_endproc
    .nops 12
    .skip 4, 0x50`);
  const stats = await json('deltas', library, '--stats');
  expect(stats).toMatchObject({
    coverage: { executableBytes: 32, coveredBytes: 16, paddingBytes: 12, share: 0.8 },
    inexpressible: [{ reason: 'The CFA is a general DWARF expression', rows: 1, bytes: 3 }],
    leafOnlyRows: 1,
  });
  const load = compactLookup(await exported(library))(stats.inexpressible[0].example.start - 1);
  expect(load).toMatchObject({ kind: 'load', register: 7, offset: 16, operand: 8 });
  expect((await succeed(['deltas', library, '--stats'])).stdout).toMatch(/Coverage +80\.00%/);
});
