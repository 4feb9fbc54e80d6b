/** Each test provokes a fault, does what its remedy says, and sees the stacks become complete. */
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { setSurface } from '../../../electron/engine/support/surface.ts';
import { json, recordCommand, unspool } from '../../support/cli.ts';
import {
  coreOf,
  curable,
  expectCured,
  perfRecord,
  record,
  recordSettled,
  remedyOf,
  withAssembly,
  withFrameOf,
  wordsOf,
} from '../../support/cures.ts';
import { inventedCapture } from '../../support/invented-capture.ts';
import { PROGRAM, startOf } from '../../support/invented-program.ts';
import { needTools, scratchFolder, scratchPath } from '../../support/machine.ts';
import { needSampler } from '../../support/recording.ts';
import { openService } from '../../support/service.ts';
import { explainAll } from '../../support/stacks.ts';
import { compile, extentOf } from '../../support/subjects.ts';

const EBPF = /--backend ebpf/;
const BY_EBPF = ['--backend', 'ebpf'];
const UNWINDER = /--unwinder \w+/;
const CALL_GRAPH = /--call-graph [\w,]+/;
const SMALL = ['--stack-size', 32768];
const DWARF = ['--call-graph', 'dwarf'];

const withCfi = (rule) =>
  `.cfi_startproc; push %rbx; ${rule}; call work; pop %rbx; ret; .cfi_endproc`;
const RIGHT = withCfi('.cfi_def_cfa_offset 16');

describe('a copy that is too small', () => {
  test('is cured by the largest, where that is enough', async () => {
    const program = withFrameOf(40_000);
    const remedy = await remedyOf('stack-copy-too-small', await record(program, SMALL));
    await expectCured(await record(program, wordsOf(remedy, /--stack-size \d+/)));
  });

  test('and otherwise by joining, which takes no size and the default unwinder', async () => {
    const program = withFrameOf(600_000);
    const remedy = await remedyOf('stack-copy-too-small', await record(program, SMALL));
    expect(remedy).toMatch(/^Record with no --stack-size/);
    const capture = await recordSettled(program);
    await expectCured(capture);
    const byTables = await remedyOf('stack-copy-too-small', capture, '--unwinder', 'dwarf');
    await expectCured(capture, ...wordsOf(byTables, UNWINDER));
  });

  test('or by eBPF', async (context) => {
    await needSampler(context, 'ebpf');
    const program = withFrameOf(600_000);
    const remedy = await remedyOf('stack-copy-too-small', await record(program, SMALL));
    expect(remedy).not.toMatch(/stack-size \d|root/);
    await expectCured(await record(program, wordsOf(remedy, EBPF)));
  });

  test('even without tables', async (context) => {
    await needSampler(context, 'ebpf');
    const program = withFrameOf(600_000, '-g0 -fno-asynchronous-unwind-tables');
    const remedy = await remedyOf(
      'stack-copy-too-small',
      await record(program, ['--stack-size', 32768]),
    );
    await expectCured(await recordSettled(program, wordsOf(remedy, EBPF)));
  });

  test("eBPF's is cured by giving no size, and past 4 MiB by a core", async (context) => {
    await needSampler(context, 'ebpf');
    needTools(context, 'gdb');
    // The CFA is rbx + 16, and the kernel does not follow that register.
    const withRoom = (bytes) =>
      withAssembly(
        `.cfi_startproc; push %rbx; mov %rsp,%rbx; .cfi_def_cfa %rbx,16; sub $${bytes},%rsp; call work; .cfi_endproc`,
      );
    const [large, huge] = [withRoom(600_000), withRoom(5_000_000)];
    const fixed = await record(large, [...BY_EBPF, '--stack-size', 32768]);
    expect(await remedyOf('stack-copy-too-small', fixed)).toContain('no --stack-size');
    await expectCured(await record(large, BY_EBPF));
    const remedy = await remedyOf('stack-copy-too-small', await record(huge, BY_EBPF));
    expect(remedy).toMatch(/^No setting cures.*A core/);
    await expectCured(await coreOf(huge));
  });

  test("is cured by perf's own flag in a perf.data", async (context) => {
    needTools(context, 'perf');
    const program = withFrameOf(20_000);
    const remedy = await remedyOf('stack-copy-too-small', perfRecord(program, DWARF));
    await expectCured(perfRecord(program, wordsOf(remedy, CALL_GRAPH)));
  });
});

test('a page that was never touched', async (context) => {
  await needSampler(context, 'ebpf');
  needTools(context, 'perf');
  const LARGEST = ['--call-graph', 'dwarf,65528'];
  const flags = '-DFRAME_BYTES=48000 -DSTRIDE=48000 -static -fno-stack-clash-protection';
  const remedy = await remedyOf('stack-page-missing', perfRecord(curable(flags), LARGEST));
  await expectCured(await record(curable(flags), wordsOf(remedy, EBPF)));
  await expectCured(perfRecord(curable(`${flags} ${wordsOf(remedy, /-fstack[\w-]+/)}`), LARGEST));
});

test('a handler on a stack of its own', async (context) => {
  await needSampler(context, 'ebpf');
  const program = curable('-DHANDLER_FLAGS=SA_ONSTACK');
  const remedy = await remedyOf('other-stack', await record(program));
  await expectCured(await record(program, wordsOf(remedy, EBPF)));
  expect(remedy).toContain('without SA_ONSTACK');
  await expectCured(await record(curable('-DHANDLER_FLAGS=0')));
});

test('a switch of stacks is crossed by eBPF, by a core, or by nothing', async (context) => {
  await needSampler(context, 'ebpf');
  needTools(context, 'gdb');
  const program = compile('fibers.c');
  const remedyFor = async (mode) => remedyOf('stack-switch', await record(program, [], [mode]));
  await expectCured(await record(program, wordsOf(await remedyFor('switch'), EBPF), ['switch']));
  expect(await remedyFor('switch-as-signal')).toMatch(/^No sampler.*A core/);
  await expectCured(await coreOf(program, ['switch-as-signal']));
  expect(await remedyFor('switch-upwards')).toMatch(/^No sampler.*A core/);
  await expectCured(await coreOf(program, ['switch-upwards']));
  expect(await remedyFor('switch-without-table')).toMatch(/^No setting cures/);
});

describe('code without a rule', () => {
  test('is read by auto, where that is not in use', async () => {
    const capture = await record(withAssembly('push %rbx; call work; pop %rbx; ret'));
    const remedy = await remedyOf('no-rule', capture, '--unwinder', 'dwarf');
    await expectCured(capture, ...wordsOf(remedy, UNWINDER));
  });

  test('needs directives if it is assembly, and no flag of a compiler', async () => {
    const body = (before, after) =>
      `${before}mov %rsp,%rbx; ${after}xor %eax,%eax; sub %rax,%rsp; and $-64,%rsp; xor %rax,%rbx; call work; ud2`;
    const remedy = await remedyOf('no-rule', await record(withAssembly(body('', ''))));
    expect(remedy).toBe('Add .cfi directives to this assembly.');
    const described = `${body('.cfi_startproc; ', '.cfi_def_cfa_register rbx; ')}; .cfi_endproc`;
    await expectCured(await record(withAssembly(described)), '--unwinder', 'dwarf');
  });

  test('is not to be mended by the reader if it came with the system', async () => {
    const file = { path: '/usr/lib/libinvented.so' };
    const sysroot = scratchFolder();
    mkdirSync(join(sysroot, 'usr/lib'), { recursive: true });
    writeFileSync(join(sysroot, file.path), PROGRAM);
    const capture = inventedCapture({ file, pc: startOf('bare'), words: [1] });
    const remedy = await remedyOf('no-rule', capture, '--sysroot', sysroot);
    expect(remedy).toMatch(/^No setting cures this: libinvented\.so came with the system/);
  });

  test('that was generated needs our recorder, and auto', async (context) => {
    needTools(context, 'perf');
    const program = curable('-DGENERATED');
    expect(await remedyOf('code-not-kept', perfRecord(program, DWARF))).toContain(
      '`unspool record`',
    );
    const capture = await record(program);
    const remedy = await remedyOf('generated-code', capture, '--unwinder', 'dwarf');
    await expectCured(capture, ...wordsOf(remedy, UNWINDER));
  });
});

describe('a wrong rule', () => {
  test('is found by verify, and cured by correcting it', async () => {
    const program = withAssembly(withCfi('movq $1,(%rsp)'));
    const remedy = await remedyOf('bad-return-address', await record(program));
    expect(remedy).toMatch(/CFI of middle.*`unspool verify`/);
    const { stdout } = await unspool(['verify', '--function', 'middle', '--', program, 0]);
    expect(stdout).toMatch(/Fault at .* in middle/);
    await expectCured(await record(withAssembly(RIGHT)));
  });

  test('that reads a zero is cured by marking a root', async () => {
    const zeroed = (rule) => withAssembly(withCfi(`movq $0,(%rsp); ${rule}`));
    const remedy = await remedyOf('null-return-address', await record(zeroed('nop')));
    await expectCured(await record(zeroed(wordsOf(remedy, /\.cfi_undefined \w+/).join(' '))));
  });

  test('blames --user-regs only where that left the register out', async (context) => {
    needTools(context, 'perf');
    const countingFrom = (register) =>
      withAssembly(withCfi(`mov %rsp,%${register}; .cfi_def_cfa ${register},16`));
    const program = countingFrom('r12');
    const partial = perfRecord(program, [...DWARF, '--user-regs=ip,sp,bp']);
    const whole = perfRecord(program, DWARF);
    // Some releases of perf add every register that unwinding may need.
    if ((await json('health', partial)).stops.some(({ code }) => code === 'register-unknown'))
      expect(await remedyOf('register-unknown', partial)).toMatch(/without --user-regs.*r12/);
    await expectCured(whole);
    const remedy = await remedyOf('register-unknown', perfRecord(countingFrom('rax'), DWARF));
    expect(remedy).toMatch(/^In the CFI of middle, use only registers that outlast a call/);
  });
});

test('a missing binary is taken from a folder', async (context) => {
  needTools(context, 'perf');
  const program = withAssembly(RIGHT);
  const data = perfRecord(program, DWARF);
  const folder = scratchFolder();
  renameSync(program, join(folder, 'curable'));
  const remedy = await remedyOf('binary-missing', data);
  await expectCured(data, ...wordsOf(remedy, /--debug-dir/), folder);
});

test.for(['fp', 'kernel-fp'])('what %s cannot follow, the tables can', async (unwinder) => {
  const capture = await record(withAssembly(withCfi('.cfi_def_cfa_offset 16; mov $1,%ebp')));
  const code = unwinder === 'fp' ? 'fp-invalid' : 'kernel-chain-ended';
  const remedy = await remedyOf(code, capture, '--unwinder', unwinder);
  await expectCured(capture, ...wordsOf(remedy, UNWINDER));
});

test.for([
  ['no-call-graph', [], 'auto'],
  ['kernel-chain-ended', ['-g'], 'auto'],
  ['no-stack-copy', ['-g'], 'dwarf'],
])('%s in a perf.data', async ([code, flags, unwinder], context) => {
  needTools(context, 'perf');
  const program = withAssembly(RIGHT);
  const remedy = await remedyOf(code, perfRecord(program, flags), '--unwinder', unwinder);
  await expectCured(perfRecord(program, wordsOf(remedy, CALL_GRAPH)), '--unwinder', unwinder);
});

test('the skid of a precise event is not put down to the table', async (context) => {
  needTools(context, 'perf');
  const program = withFrameOf(64, '-no-pie');
  /** No machine here has such a counter, so the address is moved as the processor would leave it. */
  const skidded = (event) => {
    const bytes = readFileSync(perfRecord(program, ['-e', event, ...DWARF]));
    const { start, end } = extentOf(program, 'spin');
    const elsewhere = BigInt(extentOf(program, 'middle').end - 2);
    const [first, size] = [40, 48].map((at) => Number(bytes.readBigUInt64LE(at)));
    for (let at = first; at < first + size; at += bytes.readUInt16LE(at + 6)) {
      for (let word = at + 8; bytes.readUInt32LE(at) === 9 && word < at + 256; word += 8) {
        const value = bytes.readBigUInt64LE(word);
        if (value >= start && value < end) bytes.writeBigUInt64LE(elsewhere, word);
      }
    }
    const path = scratchPath('skid.data');
    writeFileSync(path, bytes);
    return path;
  };
  const remedy = await remedyOf('precise-event-skid', skidded('cpu-clock:upp'));
  expect(remedy).not.toContain('CFI');
  await expectCured(
    perfRecord(program, [...wordsOf(remedy, /-e cpu-clock/), '--all-user', ...DWARF]),
  );
});

describe("the eBPF sampler's limits", () => {
  test('a table over the budget', async (context) => {
    await needSampler(context, 'ebpf');
    const program = withAssembly(RIGHT);
    const capture = await record(program, [...BY_EBPF, '--table-budget', 0]);
    const flag = wordsOf(await remedyOf('table-over-budget', capture), /--table-budget/);
    await expectCured(await record(program, [...BY_EBPF, ...flag, 16]));
  });

  test('a rule that its table cannot express', async (context) => {
    await needSampler(context, 'ebpf');
    // The CFA is rsp + 8 + 8, the long way round.
    const program = withAssembly(withCfi('.cfi_escape 0x0f,4,0x77,8,0x38,0x22'));
    const fixed = [...BY_EBPF, '--stack-size', 32768];
    const remedy = await remedyOf('rule-not-expressible', await record(program, fixed));
    await expectCured(await record(program, [...fixed, ...wordsOf(remedy, /--audit/)]));
    await expectCured(await record(program, wordsOf(remedy, /--backend perf/)));
  });
});

test('samples inside exec and exit are left out', async () => {
  const command = ['sh', '-c', 'for i in $(seq 300); do /bin/true; done'];
  const stopsWith = async (flags) =>
    (await json('health', await recordCommand(command, ['-F', 4999, ...flags]))).stops.filter(
      ({ code }) => code === 'exec-in-progress' || code === 'no-user-state',
    );
  // An ordinary user may get no samples in the kernel to begin with.
  const [{ remedy = '--no-kernel' } = {}] = await stopsWith([]);
  expect(await stopsWith(wordsOf(remedy, /--no-kernel/))).toEqual([]);
});

test('the window names its controls, and no flag', async () => {
  onTestFinished(() => setSurface('command'));
  const capture = await record(withFrameOf(40_000), SMALL);
  await openService(capture);
  const remedyBy = (unwinder) => explainAll(capture, unwinder)[0].stop.remedy;
  expect(remedyBy('auto')).toMatch(/^Record with Stack bytes set to 65528.*Sampler set to eBPF/);
  expect(remedyBy('kernel-fp')).toMatch(/^Set Unwinder to auto/);
  expect(remedyBy('auto') + remedyBy('kernel-fp')).not.toContain('--');
});
