import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { json, jsonLines, parseJsonLines, succeed, unspool } from '../../support/cli.ts';
import { elfOf } from '../../support/containers.ts';
import { needTools, scratchPath, systemLibrary, tool } from '../../support/machine.ts';
import { fileOf } from '../../support/profiles.ts';
import { differences, readelfRows, rowText } from '../../support/readelf.ts';
import { assemble, compile, extentOf, NO_FP } from '../../support/subjects.ts';

async function expectReadelfRows(binary, atLeast) {
  const ours = (await jsonLines('deltas', binary, '--raw')).map(rowText);
  expect(ours.length).toBeGreaterThanOrEqual(atLeast);
  expect(differences(ours, readelfRows(binary))).toEqual([]);
}

describe("every row equals readelf's", () => {
  test.for(['libc.so.6', 'libstdc++.so.6'])('%s', (name) =>
    expectReadelfRows(systemLibrary(name), 20_000),
  );

  test('node', () => expectReadelfRows(process.execPath, 300_000));

  test('a static program', () => expectReadelfRows(compile('chain.c', `${NO_FP} -static`), 5000));

  test('every CFA instruction', async () => {
    const steps = [
      '.cfi_def_cfa %rbp, 16',
      '.cfi_offset %rbp, -16',
      '.cfi_def_cfa_register %r10',
      '.cfi_def_cfa_offset 100016',
      '.cfi_escape 0x12, 7, 0x7d # def_cfa_sf',
      '.cfi_escape 0x13, 0x7c # def_cfa_offset_sf',
      '.cfi_escape 0x05, 6, 3 # offset_extended',
      '.cfi_escape 0x11, 6, 0x7e # offset_extended_sf',
      '.cfi_escape 0x2f, 6, 5 # GNU_negative_offset_extended',
      '.cfi_escape 0x14, 6, 2 # val_offset',
      '.cfi_escape 0x15, 6, 0x7f # val_offset_sf',
      '.cfi_escape 0x2e, 16 # GNU_args_size',
      '.cfi_register %rip, %rdi',
      '.cfi_restore %rip',
      '.cfi_same_value %rbp',
      '.cfi_undefined %rip',
      '.cfi_escape 0x06, 16 # restore_extended',
      '.cfi_escape 0x10, 6, 2, 0x77, 0 # expression',
      '.cfi_escape 0x16, 6, 2, 0x77, 0 # val_expression',
      '.cfi_escape 0x0f, 2, 0x77, 8 # def_cfa_expression',
      '.cfi_def_cfa_register %rsp',
      '.skip 100\n.cfi_def_cfa_offset 8 # advance_loc1',
      '.skip 300\n.cfi_def_cfa_offset 16 # advance_loc2',
      '.skip 70000\n.cfi_def_cfa_offset 24 # advance_loc4',
    ];
    const body = steps.map((directive) => `nop\n${directive}\n`).join('');
    await expectReadelfRows(assemble(`.cfi_startproc\n${body}nop\n.cfi_endproc`), steps.length);
  });

  test('hand-made records: version 3, absolute 8-byte addresses, DW_CFA_set_loc', async () => {
    const source = scratchPath('records.s');
    writeFileSync(
      source,
      `.globl _start\n_start: .skip 32, 0x90
      .section .eh_frame,"a",@progbits
      cie: .long 2f-1f\n1: .long 0; .byte 3, 0, 2, 0x7c, 16, 0x0c, 7, 8, 0x90, 2; .balign 8\n2:
      .long 4f-3f\n3: .long 3b-cie; .quad _start, 32
      .byte 0x42, 0x0e, 16, 0x01; .quad _start+20; .byte 0x0e, 24; .balign 8\n4: .long 0\n`,
    );
    await expectReadelfRows(compile(source, '-static -nostdlib -Wl,--traditional-format'), 3);
  });
});

test('restoring a state brings back the CFA, keeps the location, and nests', async () => {
  const library = assemble(`.cfi_startproc
    nop; .cfi_def_cfa_offset 16; .cfi_remember_state
    nop; .cfi_def_cfa %rbp, 32; .cfi_offset %rbp, -16; .cfi_remember_state
    nop; .cfi_def_cfa %rsp, 48; .cfi_restore %rbp
    nop; .cfi_restore_state
    nop; .cfi_restore_state
    nop; .cfi_endproc`);
  const rows = await jsonLines('deltas', library, '--raw');
  expect(rows.map(({ start, cfa, fp }) => `${start - rows[0].start} ${cfa} ${fp}`)).toEqual([
    '0 rsp+8 u',
    '1 rsp+16 u',
    '2 rbp+32 c-16',
    '3 rsp+48 u',
    '4 rbp+32 c-16',
    '5 rsp+16 u',
  ]);
});

test.for(['', ' -fuse-ld=lld'])(
  'without section headers the rows are the same%s',
  async (flags, context) => {
    needTools(context, 'llvm-objcopy', 'ld.lld');
    const program = compile('chain.c', NO_FP + flags);
    const bare = scratchPath('bare');
    tool('llvm-objcopy', ['--strip-sections', program, bare]);
    expect((await json('sections', bare)).sections).toEqual([]);
    const { stdout, stderr } = await succeed(['deltas', bare, '--raw', '--json']);
    expect(parseJsonLines(stdout).map(rowText)).toEqual(readelfRows(program));
    expect(stderr).toBe('');
  },
);

test('merging joins equal neighbours, and nothing across a gap or between two expressions', async () => {
  const library = assemble(`
    .cfi_startproc; nop; .cfi_offset %rbx, -16; nop; .cfi_endproc
    .cfi_startproc; nop; .cfi_endproc
    nop
    .cfi_startproc; nop
    .cfi_escape 0x0f, 2, 0x77, 8; nop
    .cfi_escape 0x0f, 2, 0x77, 16; nop; .cfi_endproc`);
  const rows = await jsonLines('deltas', library);
  const first = Number(rows[0].start);
  expect(rows.map(({ start, end, cfa }) => [start - first, end - first, cfa])).toEqual([
    [0, 3, 'rsp+8'],
    [4, 5, 'rsp+8'],
    [5, 6, 'exp'],
    [6, 7, 'exp'],
  ]);
  const at = (offset, ...flags) =>
    jsonLines('deltas', library, '--at', (first + offset).toString(16), ...flags);
  expect(await at(1)).toEqual([rows[0]]);
  expect((await at(1, '--raw')).map(({ start, end }) => [start - first, end - first])).toEqual([
    [1, 2],
  ]);
  expect(await unspool(['deltas', library, '--at', rows[0].end])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`No rule covers ${rows[0].end}`),
  });
});

test('--function gives the rows of the matching functions and no others', async () => {
  const program = compile('chain.c');
  const { start, end } = extentOf(program, 'level3');
  const expected = readelfRows(program).filter(
    (row) => parseInt(row) >= start && parseInt(row) < end,
  );
  expect(expected.length).toBeGreaterThan(5);
  expect((await jsonLines('deltas', program, '--raw', '--function', 'vel3')).map(rowText)).toEqual(
    expected,
  );
  expect((await unspool(['deltas', program, '--function', 'absent'])).status).toBe(1);
});

describe('a damaged FDE costs only its own rows, and is reported with its offset', () => {
  test.for([
    ['an unknown instruction', (bytes, at) => bytes.writeUInt8(0x3f, at + 17)],
    ['a pointer to no CIE', (bytes, at) => bytes.writeUInt32LE(12, at + 4)],
    ['a length beyond the section', (bytes, at) => bytes.writeUInt32LE(0x7ffffff0, at)],
    ['a length of zero', (bytes, at) => bytes.writeUInt32LE(0, at)],
    [
      'a length that is too long',
      (bytes, at) => bytes.writeUInt32LE(bytes.readUInt32LE(at) + 100, at),
    ],
  ])('%s', async ([, damage]) => {
    const program = compile('chain.c', `${NO_FP} -static`);
    const { start, end } = extentOf(program, 'level3');
    const dump = tool('readelf', ['--debug-dump=frames', program]);
    const offset = parseInt(
      new RegExp(`^(\\w+) .* pc=0*${start.toString(16)}\\.`, 'm').exec(dump)[1],
      16,
    );
    const section = (await json('sections', program)).sections.find(
      ({ name }) => name === '.eh_frame',
    );
    const damaged = scratchPath('damaged');
    copyFileSync(program, damaged);
    const bytes = readFileSync(damaged);
    damage(bytes, Number(section.offset) + offset);
    writeFileSync(damaged, bytes);

    const { stdout, stderr } = await succeed(['deltas', damaged, '--raw', '--json']);
    const others = (rows) => rows.filter((row) => parseInt(row) < start || parseInt(row) >= end);
    expect(
      differences(others(parseJsonLines(stdout).map(rowText)), others(readelfRows(program))),
    ).toEqual([]);
    expect(stderr.match(/offset 0x\w+/g)).toEqual([`offset 0x${offset.toString(16)}`]);
    const lookup = await unspool(['deltas', damaged, '--at', (end - 1).toString(16)]);
    if (lookup.status !== 0) expect(lookup.stderr).toMatch(/\.eh_frame of .* is damaged at offset/);
  });
});

test('without readable section names, the tables are found by their segment', async () => {
  const program = compile('chain.c');
  const bytes = readFileSync(program);
  const { sectionsAt, namesIndex } = elfOf(bytes).header;
  bytes.writeUInt32LE(0x7ffffff0, sectionsAt + 64 * namesIndex + 24);
  const { stdout, stderr } = await succeed(['deltas', fileOf(bytes), '--raw', '--json']);
  expect(parseJsonLines(stdout).map(rowText)).toEqual(readelfRows(program));
  expect(stderr).toMatch(/its section names should end at/);
});
