import {
  copyFileSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { json, jsonLines, recordRunning, succeed, unspool } from '../../support/cli.ts';
import {
  needTools,
  scratchFolder,
  scratchPath,
  systemLibrary,
  tool,
} from '../../support/machine.ts';
import { differences, readelfRows, rowText } from '../../support/readelf.ts';
import { compareByAddress, parseRow } from '../../support/rows.ts';
import { explainAll, folded, TO_MAIN } from '../../support/stacks.ts';
import { stepThrough, wrongSteps } from '../../support/stepping.ts';
import { assemble, compile, NO_FP } from '../../support/subjects.ts';
import { ARM64_GCC, sframeBinutils } from '../../support/toolchains.ts';

const DEBUG_FRAME_ONLY = `${NO_FP} -g -fno-asynchronous-unwind-tables`;

async function rawRows(binary, source, ...flags) {
  return (await jsonLines('deltas', binary, '--raw', '--source', source, ...flags)).map(rowText);
}

function splitDebugFile(program, debugFile, ...flags) {
  tool('objcopy', ['--only-keep-debug', ...flags, program, debugFile]);
  tool('strip', [program]);
}

describe('.debug_frame', () => {
  test.for(['none', 'zlib', 'zlib-gnu', 'zstd'])(
    "compressed with %s gives readelf's rows",
    async (method) => {
      // Enough records that compressing them pays, or the section would be left as it is.
      const functions = Array.from(
        { length: 300 },
        (_, n) => `.cfi_startproc; nop; .cfi_def_cfa_offset ${16 * n}; nop; .cfi_endproc`,
      );
      const library = assemble(`.cfi_sections .debug_frame\n${functions.join('\n')}`);
      const expected = readelfRows(library, '.debug_frame');
      tool('objcopy', [`--compress-debug-sections=${method}`, library]);
      const [table] = (await json('sections', library)).tables;
      expect(table.fileOffset === null).toBe(method !== 'none');
      expect(await rawRows(library, 'debug_frame')).toEqual(expected);

      if (method !== 'zstd') return;
      const { offset } = (await json('sections', library)).sections.find(
        ({ name }) => name === '.debug_frame',
      );
      writeFileSync(library, readFileSync(library).with(Number(offset), 9));
      expect((await unspool(['deltas', library])).stderr).toContain('unsupported compression');
    },
  );

  test.for([
    ['gcc', ''],
    ['clang', ' -gdwarf64'],
  ])(
    'alone unwinds every instruction of %s%s code, and is named as the source',
    async ([compiler, flags], context) => {
      needTools(context, compiler);
      const steps = await stepThrough(
        compile('chain.c', `${DEBUG_FRAME_ONLY}${flags} -DSTEPPED`, compiler),
        'dwarf',
      );
      expect(wrongSteps(steps)).toEqual([]);
      const { frames } = steps.find((step) => step.frames[0].name === 'leaf');
      expect(frames.map(({ method }) => method).join()).toMatch(/^(debug_frame,){5}(eh_frame,?)+$/);
    },
  );

  test('records of functions that the linker dropped cover nothing', async () => {
    const program = compile('spin.c', `${DEBUG_FRAME_ONLY} -ffunction-sections -Wl,--gc-sections`);
    const all = readelfRows(program, '.debug_frame');
    expect(all[0]).toMatch(/^0x0 /);
    expect(await rawRows(program, 'debug_frame')).toEqual(all.slice(1));
  });

  test('in a debug file is found by build id, and gives names too', async () => {
    const program = compile('spin.c', `${DEBUG_FRAME_ONLY} -Wl,--build-id`);
    const folder = scratchFolder();
    splitDebugFile(program, join(folder, 'any name'), '--compress-debug-sections=zstd');
    copyFileSync(program, join(folder, 'a stripped copy'));
    const capture = await recordRunning(program);
    expect(explainAll(capture, 'dwarf')[0].stop.code).toBe('no-rule');
    expect((await folded(capture, '--debug-dir', folder)).share(`${TO_MAIN};outer;spin$`)).toBe(1);
    const { frames } = await json('explain', capture, '--sample', 0, '--debug-dir', folder);
    expect(frames[1]).toMatchObject({
      method: 'debug_frame',
      row: { record: { file: join(folder, 'any name') } },
    });
  });

  test.for(['--build-id', '--build-id=none'])(
    'is found by debuglink, and refused by name if it is from another build (%s)',
    async (flag) => {
      const [program, other] = ['', ' -O0'].map((more) =>
        compile('spin.c', `${DEBUG_FRAME_ONLY}${more} -Wl,${flag}`),
      );
      const expected = readelfRows(program, '.debug_frame');
      const debugFile = join(dirname(program), 'spin.debug');
      splitDebugFile(program, debugFile);
      tool('objcopy', [`--add-gnu-debuglink=${debugFile}`, program]);
      expect(await rawRows(program, 'debug_frame')).toEqual(expected);
      expect(await rawRows(debugFile, 'debug_frame')).toEqual(expected);

      splitDebugFile(other, `${other}.debug`);
      renameSync(`${other}.debug`, debugFile);
      const { stdout, stderr } = await succeed(['deltas', program]);
      expect(stdout).not.toContain('debug_frame');
      expect(stderr).toContain(`${debugFile} is not the debug file of ${program}`);

      for (const size of [statSync(debugFile).size - 100, 100]) {
        truncateSync(debugFile, size);
        expect((await succeed(['deltas', program])).stderr).toContain(
          `A debug file of ${program} is not used. ${debugFile} is truncated`,
        );
      }
    },
  );
});

describe('SFrame', () => {
  async function expectSameAsEhFrame(binary, atLeast) {
    const ours = await jsonLines('deltas', binary, '--raw', '--source', 'sframe');
    // The PLT's FDE is an expression, where SFrame has plain rows; --check compares those.
    const theirs = readelfRows(binary)
      .map(parseRow)
      .filter(({ cfa, fp }) => cfa !== 'exp' || fp === 'exp');
    // GNU ld 2.45 and 2.46 give the jump in .plt.got the rule of a stub that has pushed a word.
    const stubs = (await json('sections', binary)).sections.find(({ name }) => name === '.plt.got');
    const trusted = theirs.filter(({ start }) => start !== stubs?.address);
    const { differences, compared } = compareByAddress(ours, trusted);
    expect(differences).toEqual([]);
    expect(compared).toBeGreaterThanOrEqual(atLeast);
    return ours;
  }

  describe.for([1, 2, 3])('version %i', (version) => {
    const flagsFor = (context) => `${NO_FP} -B${sframeBinutils(context, version)} -Wa,--gsframe`;

    test("has the rules of the same build's .eh_frame", async (context) => {
      const program = compile('chain.c', flagsFor(context));
      const { sections } = await json('sections', program);
      expect(
        readFileSync(program)[Number(sections.find(({ name }) => name === '.sframe').offset) + 2],
      ).toBe(version);
      const rows = await expectSameAsEhFrame(program, 25);
      expect(rows.some(({ cfa }) => cfa === 'r10+0')).toBe(version === 3);
    });

    test('has rows of every width', async (context) => {
      const body = (gap, offset) =>
        `.cfi_startproc; .skip ${gap}, 0x90; .cfi_def_cfa_offset ${offset}; .cfi_offset %rbp, -${offset}; nop; .cfi_endproc`;
      const library = assemble(
        [body(1, 16), body(300, 1024), body(70000, 100016)].join('\n'),
        flagsFor(context),
      );
      await expectSameAsEhFrame(library, 6);
    });

    test('alone unwinds every instruction of a PLT stub and its callers', async (context) => {
      const program = compile('plt.c', `${flagsFor(context)} -Wl,-z,lazy`);
      // A program's own .eh_frame is read only for exceptions, so it runs without.
      const bytes = readFileSync(program);
      const { offset, size } = (await json('sections', program)).sections.find(
        ({ name }) => name === '.eh_frame',
      );
      writeFileSync(program, bytes.fill(0, Number(offset), Number(offset) + size));
      const steps = await stepThrough(program, 'dwarf');
      for (const { frames, trueReturns } of steps) {
        expect(frames.slice(1, trueReturns.length + 1).map(({ address }) => address)).toEqual(
          trueReturns,
        );
      }
      const inStub = steps.filter(({ frames }) => frames[0].name === 'puts@plt');
      expect(inStub.map(({ frames }) => frames[0].method)).toEqual(Array(4).fill('sframe'));
    });
  });

  test('on arm64 has the rules of .eh_frame, signed return addresses included', async (context) => {
    needTools(context, ARM64_GCC);
    const program = compile('chain.c', '-O2 -mbranch-protection=pac-ret -Wa,--gsframe', ARM64_GCC);
    await expectSameAsEhFrame(program, 10);
    expect((await json('deltas', program, '--check')).faults).toBe(0);
  });

  test('is found without section headers', async (context) => {
    const program = compile('chain.c', `${NO_FP} -B${sframeBinutils(context, 1)} -Wa,--gsframe`);
    const bare = scratchPath('bare');
    writeFileSync(bare, readFileSync(program).fill(0, 40, 48).fill(0, 60, 64));
    expect(await rawRows(bare, 'sframe')).toEqual(await rawRows(program, 'sframe'));
  });
});

describe("arm64: every row equals readelf's", () => {
  test('libc', async (context) => {
    needTools(context, ARM64_GCC);
    const libc = systemLibrary('libc.so.6', ARM64_GCC);
    const ours = await rawRows(libc, 'eh_frame');
    expect(ours.length).toBeGreaterThan(15_000);
    expect(differences(ours, readelfRows(libc))).toEqual([]);
  });

  test.for(['standard', 'pac-ret+b-key'])(
    'with -mbranch-protection=%s',
    async (protection, context) => {
      needTools(context, 'clang', 'ld.lld', ARM64_GCC);
      const program = compile(
        'chain.c',
        `-O2 --target=aarch64-linux-gnu -fuse-ld=lld -mbranch-protection=${protection}`,
        'clang',
      );
      expect(tool('readelf', ['--debug-dump=frames', program])).toMatch(
        /negate_ra_state|window_save/,
      );
      expect(await rawRows(program, 'eh_frame')).toEqual(readelfRows(program));
    },
  );
});

test('a table of over 2^21 rows is read in a small heap, and is right at its end', async () => {
  const pairs = 2 ** 20 + 1000;
  const library = assemble(`.cfi_startproc
    .rept ${pairs}; push %rax; .cfi_adjust_cfa_offset 8; pop %rax; .cfi_adjust_cfa_offset -8; .endr
    nop; .cfi_def_cfa_offset 4096; last: ret; .cfi_endproc`);
  const smallHeap = { env: { ...process.env, NODE_OPTIONS: '--max-old-space-size=48' } };
  const run = async (...flags) =>
    JSON.parse((await succeed(['deltas', library, '--json', ...flags], smallHeap)).stdout);
  expect((await run('--stats')).rawRows).toBe(2 * pairs + 2);
  const last = parseInt(/(\w+) t last/.exec(tool('nm', [library]))[1], 16);
  expect((await run('--at', last.toString(16))).cfa).toBe('rsp+4096');
  expect((await run('--at', (last - 2).toString(16))).cfa).toBe('rsp+16');
});
