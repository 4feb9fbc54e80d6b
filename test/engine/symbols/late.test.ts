import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Profile, StringTable } from 'pprof-format';
import { expect, test } from 'vitest';
import { json, jsonLines, recordRunning, succeed } from '../../support/cli.ts';
import { needTools, scratchFolder, scratchPath, tool } from '../../support/machine.ts';
import { exported, fileOf } from '../../support/profiles.ts';
import { folded } from '../../support/stacks.ts';
import { compile, extentOf, NO_FP } from '../../support/subjects.ts';
import { ARM64_GCC, goPprof } from '../../support/toolchains.ts';

const CHAIN = ';main;outer;middle;inner;leaf$';
const BUILD = `${NO_FP} -g -Wl,--build-id`;

function debugFolder(program, name = 'anything', objcopy = 'objcopy') {
  const folder = scratchFolder();
  tool(objcopy, ['--only-keep-debug', program, join(folder, name)]);
  return folder;
}

function withoutComments(pprof) {
  const message = Profile.decode(gunzipSync(readFileSync(pprof)));
  return fileOf(Object.assign(message, { comment: [] }).encode());
}

const LAYOUTS = ['-no-pie', '-pie'].flatMap((kind) =>
  ['bfd', 'lld'].flatMap((linker) =>
    [4096, 65536].map((page) => `${kind} -fuse-ld=${linker} -Wl,-z,max-page-size=${page}`),
  ),
);

test.for(LAYOUTS)('a debug file that comes late names a profile of %s', async (layout, context) => {
  needTools(context, 'ld.lld');
  const program = compile('inlined.c', `${BUILD} ${layout}`);
  const folder = debugFolder(program);
  const ours = await exported(await recordRunning(program), 'pprof', '--symbolize', 'none');
  rmSync(program);

  const before = await folded(ours);
  expect(before.count('leaf')).toBe(0);
  expect(before.stderr).toContain('100.00% of the profile is in code of inlined that has no name');
  const after = await folded(ours, '--debug-dir', folder);
  expect(after.share(CHAIN)).toBe(1);
  expect(after.stderr).toBe('');
  const foreign = await folded(withoutComments(ours), '--debug-dir', folder);
  expect(foreign.share(CHAIN)).toBe(1);
  expect(foreign.stderr).toContain('load segment of inlined, so it was inferred');
});

test.for(['bfd', 'lld'])(
  '%s: a mapping by a kernel with 64K pages is placed too',
  async (linker, context) => {
    needTools(context, ARM64_GCC, 'ld.lld', 'clang', 'llvm-objcopy');
    const flags = `--target=aarch64-linux-gnu -O2 -g -pie -fuse-ld=${linker} -Wl,--build-id,-z,separate-code`;
    const program = compile('inlined.c', flags, 'clang');
    const { segments, buildId } = await json('sections', program);
    const code = segments.find((segment) => segment.type === 'LOAD' && /[XE]/i.test(segment.flags));
    const [address, page, bias] = [Number(code.address), 65536, 0xaaaa_b000_0000];
    const stringTable = new StringTable();
    const mapping = {
      id: 1,
      memoryStart: bias + address - (address % page),
      memoryLimit: bias + Math.ceil((address + code.memorySize) / page) * page,
      fileOffset: Number(code.offset) - (address % page),
      filename: stringTable.dedup('/gone/app'),
      buildId: stringTable.dedup(buildId),
    };
    const made = new Profile({
      stringTable,
      sampleType: [{ type: stringTable.dedup('samples'), unit: stringTable.dedup('count') }],
      mapping: [mapping],
      location: [{ id: 1, mappingId: 1, address: bias + extentOf(program, 'leaf').start }],
      sample: [{ locationId: [1], value: [1] }],
    });
    const folder = debugFolder(program, 'app.debug', 'llvm-objcopy');
    expect((await folded(fileOf(made.encode()), '--debug-dir', folder)).stacks).toEqual([
      { line: 'leaf', samples: 1 },
    ]);
  },
);

test('the segment survives a rewrite by stock pprof, and each step to a name is told', async (context) => {
  needTools(context, 'ld.lld');
  const program = compile('inlined.c', `${BUILD} -fuse-ld=lld`);
  const [folder, leaf] = [debugFolder(program), extentOf(program, 'leaf')];
  const [, offset, address] = /LOAD +(\S+) (\S+).* R E/.exec(tool('readelf', ['-lW', program]));
  const capture = await recordRunning(program);
  const rewritten = scratchPath('rewritten');
  goPprof(
    context,
    '-proto',
    `-output=${rewritten}`,
    await exported(capture, 'pprof', '--symbolize', 'none'),
  );
  rmSync(program);

  for (const input of [capture, rewritten]) {
    const { frames } = await json('explain', input, '--sample', 0, '--debug-dir', folder);
    const names = frames[0].symbolization;
    expect(names).toMatchObject({
      function: 'leaf',
      nameSource: 'symtab',
      nameFile: join(folder, 'anything'),
    });
    expect([names.segment.offset, names.segment.address].map(Number)).toEqual(
      [offset, address].map(Number),
    );
    expect(names.segment.inferred).toBe(false);
    expect(BigInt(names.address) - BigInt(names.bias)).toBe(BigInt(names.elfAddress));
    expect(Number(names.elfAddress)).toSatisfy((at) => at >= leaf.start && at < leaf.end);
    expect(names.frames).toEqual([
      { function: 'leaf', file: expect.stringMatching(/inlined.c$/), line: 6 },
    ]);
  }
});

test("another build's debug file is refused by name, and the module says what that costs", async () => {
  const program = compile('inlined.c', BUILD);
  const folder = debugFolder(compile('inlined.c', `${BUILD} -O1`), 'inlined.debug');
  tool('strip', [program]);
  const capture = await recordRunning(program);
  const { modules, total, warnings } = await json('modules', capture, '--debug-dir', folder);
  expect(warnings.join()).toContain(`${folder}/inlined.debug is not the debug file of ${program}`);
  expect(modules[0]).toMatchObject({
    path: program,
    missing: ['symbol table', 'DWARF'],
    unnamed: { self: total, total },
  });
  expect(modules[0].looked).toEqual(
    expect.arrayContaining([
      { place: program, outcome: 'used' },
      { place: expect.stringMatching(/^\/usr\/lib\/debug\/.build-id/), outcome: 'no such file' },
      {
        place: join(folder, 'inlined.debug'),
        outcome: expect.stringMatching(/^refused: its build id/),
      },
    ]),
  );

  const pprof = await exported(capture, 'pprof');
  rmSync(program);
  const { stdout, stderr } = await succeed(['modules', pprof, '--debug-dir', folder]);
  expect(stderr).toContain(`${folder}/inlined.debug is not the debug file of ${program}`);
  expect(stdout).toMatch(/without names +100.00% as the leaf/);
});

test('--binary names a profile that has no memory map', async () => {
  const program = compile('inlined.c', `${BUILD} -no-pie`);
  const returnAddress = (extentOf(program, 'leaf').start + 1).toString(16);
  const profile = fileOf(`heap profile: 1: 8 [1: 8] @ heap/2\n1: 8 [1: 8] @ 0x${returnAddress}\n`);
  expect((await folded(profile, '--binary', program)).stacks).toEqual([
    { line: 'leaf', samples: 8 },
  ]);
});

test('MiniDebugInfo names the static functions of a stripped binary', async (context) => {
  needTools(context, 'xz');
  const program = compile('inlined.c', BUILD);
  const mini = join(debugFolder(program, 'mini'), 'mini');
  const leaf = extentOf(program, 'leaf').start.toString(16);
  tool('strip', ['--strip-debug', mini]);
  tool('xz', [mini]);
  tool('strip', [program]);
  tool('objcopy', ['--add-section', `.gnu_debugdata=${mini}.xz`, program]);
  const capture = await recordRunning(program);
  expect((await folded(capture)).share(';main;outer;leaf$')).toBe(1);
  expect((await json('explain', capture, '--sample', 0)).frames[0].nameSource).toBe(
    'minidebuginfo',
  );

  const cut = fileOf(readFileSync(`${mini}.xz`).subarray(0, 100));
  const damaged = join(dirname(cut), 'damaged');
  tool('objcopy', ['--update-section', `.gnu_debugdata=${cut}`, program, damaged]);
  expect((await succeed(['symbolize', damaged, leaf])).stderr).toMatch(
    /gnu_debugdata.*does not decompress/,
  );
});

test('folded functions get one name, with the others shown', async (context) => {
  needTools(context, 'clang', 'ld.lld');
  const twin = (name) => `__attribute__((noinline)) int ${name}(int x) { return x * 77 + 5; }\n`;
  const source = fileOf(
    `${twin('twin_b')}${twin('twin_a')}int main(int n, char** v) { return twin_a(n) ^ twin_b(!v); }`,
    'twins.c',
  );
  const program = compile(source, '-O2 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all', 'clang');
  const [answer] = await jsonLines(
    'symbolize',
    program,
    extentOf(program, 'twin_b').start.toString(16),
  );
  expect(answer).toMatchObject({ frames: [{ function: 'twin_a' }], aliases: ['twin_b'] });
});
