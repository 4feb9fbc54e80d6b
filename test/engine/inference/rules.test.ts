/** Rules inferred from code alone, against the tables that the compiler wrote for that code. */
import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { deltaOf } from '../../../electron/engine/arch/rules/spelling.ts';
import { Binary } from '../../../electron/engine/binary/binary.ts';
import { MemorySource } from '../../../electron/engine/bytes/byte-source.ts';
import { ElfFile } from '../../../electron/engine/elf/elf-file.ts';
import { preservedRegisters } from '../../../electron/engine/inference/frame-state.ts';
import { InferredRules } from '../../../electron/engine/inference/inferred-rules.ts';
import { InferredList } from '../../../electron/engine/inspect/inferred-list.ts';
import { attempt } from '../../../electron/engine/support/errors.ts';
import { finish } from '../../../electron/engine/support/work.ts';
import { FileSearch } from '../../../electron/engine/symbols/search/file-search.ts';
import { SCALE, SEED } from '../../support/fuzzing.ts';
import { needLibcDebugFile, needTools, systemLibrary, tool } from '../../support/machine.ts';
import { assemble, compile, NO_FP } from '../../support/subjects.ts';
import { ARM64_GCC } from '../../support/toolchains.ts';

const NO_DEBUG_FILE = { elf: undefined, trail: [], refusals: [] };

function binaryOf(bytes, path, debug?) {
  return new Binary(new ElfFile(new MemorySource(path, bytes)), new FileSearch(), path, debug);
}

function withoutTables(path, debug) {
  const bytes = readFileSync(path);
  for (const { name, offset, size } of binaryOf(bytes, path).elf.sections) {
    if (name.startsWith('.eh_frame')) bytes.fill(0, offset, offset + size);
  }
  return binaryOf(bytes, path, debug);
}

/** For a while after it is saved, and after it is restored, a register is in two places. */
function findsRegister(register, ours, theirs, rows, arch) {
  const [our, their] = [ours.ruleFor(register), theirs.ruleFor(register)];
  if (our?.kind === their?.kind && our?.value === their?.value) return true;
  if (our === undefined) {
    return (
      their.kind === 'offset' && theirs.cfaRegister === arch.sp && -their.value > theirs.cfaOffset
    );
  }
  const isSameSlot = ({ rule }) => rule.ruleFor(register)?.value === our.value;
  return their === undefined && our.kind === 'offset' && rows.some(isSameSlot);
}

/** A CFA on another register counts as wrong, though it is nearly always the same address. */
function isRight(ours, theirs, rows, arch) {
  if (ours.isRoot || theirs.isRoot) return ours.isRoot === theirs.isRoot;
  return (
    deltaOf(ours, arch).text.cfa === deltaOf(theirs, arch).text.cfa &&
    [theirs.returnRegister, arch.fp].every((each) => findsRegister(each, ours, theirs, rows, arch))
  );
}

async function expectAccuracy(context, path, debug = NO_DEBUG_FILE) {
  const { tables } = binaryOf(readFileSync(path), path);
  const { arch, code } = tables;
  const inferred = InferredRules.of(withoutTables(path, debug));
  const [table] = tables.tables();
  const index = finish(table.index());
  let [all, answered, right, rightInFull] = [0, 0, 0, 0];
  for (let position = 0; position < index.count; position++) {
    const entry = index.at(position);
    if (tables.plt.stubAt(entry.start)) continue;
    const rows = [];
    table.rows(entry, (start, end, rule) => void rows.push({ start, end, rule }), true);
    for (const { start, end, rule } of rows) {
      for (let at = start; at < end; at += arch.instructionSet.decode(code, at).size) {
        if (arch.paddingAt(code(at, 16), 0) > 0) continue;
        all++;
        const ours = inferred.at(at);
        if (ours?.start !== at) continue;
        answered++;
        if (!isRight(ours.rule, rule, rows, arch)) continue;
        right++;
        const isFound = (register) => findsRegister(register, ours.rule, rule, rows, arch);
        if (preservedRegisters(arch).every(isFound)) rightInFull++;
      }
    }
  }
  const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;
  await context.annotate(
    `${all} instructions, ${percent(answered, all)} answered, ${percent(right, answered)} right, ` +
      `${percent(rightInFull, answered)} with every register`,
  );
  expect(all).toBeGreaterThan(10_000);
  expect(answered / all).toBeGreaterThan(0.98);
  expect(right / answered).toBeGreaterThan(0.995);
  // Where the CFA is on rbp, the table cannot show that a register has been popped.
  expect(rightInFull / answered).toBeGreaterThan(0.95);
}

describe('with its tables erased, the rules are found again at every instruction of', () => {
  test.for([
    ['libc.so.6', 'gcc'],
    ['libstdc++.so.6', 'g++'],
    ['libc.so.6', ARM64_GCC],
  ])('%s, as %s links it', async ([name, compiler], context) => {
    needTools(context, compiler);
    await expectAccuracy(context, systemLibrary(name, compiler));
  });

  test("libc, with its debug file's symbols", async (context) => {
    needLibcDebugFile(context);
    const path = systemLibrary('libc.so.6');
    const { debugFile } = binaryOf(readFileSync(path), path);
    expect(debugFile).toBeDefined();
    await expectAccuracy(context, path, { ...NO_DEBUG_FILE, elf: debugFile });
  });

  test('a stripped Rust program', async (context) => {
    needTools(context, 'rustc');
    await expectAccuracy(context, compile('words.rs', '-O -Cstrip=symbols', 'rustc'));
  });
});

test("the x86-64 decoder finds objdump's instructions in all of libc", (context) => {
  needTools(context, 'objdump');
  const path = systemLibrary('libc.so.6');
  const { arch, code } = binaryOf(readFileSync(path), path).tables;
  const listing = tool('objdump', ['-d', '--insn-width=15', path]);
  const lines = [...listing.matchAll(/^ +(\w+):\t([\w ]+?) +\t(.*)/gm)];
  expect(lines.length).toBeGreaterThan(100_000);
  const misread = lines.filter(([, address, bytes]) => {
    const { size } = arch.instructionSet.decode(code, parseInt(address, 16));
    // objdump joins fwait to the instruction after it.
    return 3 * size - 1 !== bytes.length && !bytes.startsWith('9b');
  });
  expect(misread.slice(0, 5).map(([line]) => line)).toEqual([]);
});

/** The rule at each instruction of a function, or `-` for none. */
function rulesOf(instructions, compiler = 'gcc') {
  const path = assemble(`.type f, %function\nf: ${instructions}\n.size f, .-f`, '', compiler);
  const binary = binaryOf(readFileSync(path), path);
  const { arch, code } = binary.tables;
  const [{ start, end }] = finish(binary.symbols.search('f'));
  const found = [];
  for (let at = start; at < end; at += arch.instructionSet.decode(code, at).size) {
    const rule = InferredRules.of(binary).at(at)?.rule;
    const lost = rule?.registers.filter(({ kind }) => kind === 'undefined') ?? [];
    const names = lost.map(({ register }) => `!${arch.registerName(register)}`).join('');
    const text = rule && deltaOf(rule, arch).text.cfa + names + (rule.signedReturn ? '*' : '');
    found.push(rule?.isRoot ? 'root' : (text ?? '-'));
  }
  return found.join(' ');
}

test.for([
  ['an unsaved register is lost', 'inc %r12; mov $1, %bh; ret', 'rsp+8 rsp+8!r12 rsp+8!rbx!r12'],
  ['paths that disagree', 'jz 1f; push %rax; 1: nop; ret', '- - - -'],
  ['a return with the frame in place', 'push %rax; ret', '- -'],
  ['a callee that pops its arguments', 'inc %eax; ret $8', '- -'],
  ['a switch of stacks', 'mov (%rdi), %rsp; ret', 'rsp+8 -'],
  [
    "clone's child is a root once it has cleared its frame pointer",
    'mov $56, %eax; syscall; test %eax, %eax; jnz 1f; xor %ebp, %ebp; call *%r9; hlt; 1: ret',
    'rsp+8 rsp+8 rsp+8 rsp+8 - root root rsp+8',
  ],
  ['a cleared frame pointer alone is no root', 'xor %ebp, %ebp; ret', 'rsp+8 rsp+8!rbp'],
])('x86-64: %s', ([, instructions, expected]) => {
  expect(rulesOf(instructions)).toBe(expected);
});

test.for([
  [
    'pac-ret',
    'paciasp; str x30, [sp, -16]!; blr x0; ldr x30, [sp], 16; autiasp; ret',
    'sp+0 sp+0* sp+16* sp+16* sp+0* sp+0',
  ],
  ['a call loses an unsaved return address', 'blr x0; brk 0', 'sp+0 -'],
  [
    'a new thread does not pass for its parent',
    'mov x8, 220; svc 0; cbz x0, 1f; ret; 1: mov x29, 0; blr x1',
    'sp+0 sp+0 - sp+0 - root',
  ],
])('arm64: %s', ([, instructions, expected], context) => {
  needTools(context, ARM64_GCC);
  expect(rulesOf(instructions, ARM64_GCC)).toBe(expected);
});

test.for(['gcc', ARM64_GCC])(
  'damage to a program from %s throws nothing',
  async (compiler, context) => {
    needTools(context, compiler);
    const path = compile('chain.c', `${NO_FP} -s`, compiler);
    const sound = readFileSync(path);
    const { elf } = binaryOf(sound, path);
    const headers = { offset: elf.header.sectionsAt, size: 64 * elf.sections.length };
    const regions = [elf.section('.text'), elf.section('.text'), headers, { offset: 0, size: 700 }];
    const bytes = fc.uint8Array({ minLength: 1, maxLength: 24 });
    const change = fc.tuple(fc.constantFrom(...regions), fc.noBias(fc.nat()), fc.noBias(bytes));
    await fc.assert(
      fc.property(fc.array(change, { maxLength: 6 }), (changes) => {
        const damaged = Buffer.from(sound);
        for (const [{ offset, size }, at, noise] of changes) {
          Buffer.from(noise).copy(damaged, offset + (at % size));
        }
        attempt(() => finish(new InferredList(binaryOf(damaged, path)).visit(() => false)));
      }),
      { seed: SEED, numRuns: 100 * SCALE },
    );
  },
);
