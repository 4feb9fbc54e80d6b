import { copyFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { demangle } from '../../../electron/engine/symbols/names/demangle.ts';
import { json } from '../../support/cli.ts';
import { ourFrames, placeOf, spreadAddresses, theirFrames } from '../../support/llvm-symbolizer.ts';
import {
  needLibcDebugFile,
  needTools,
  scratchFolder,
  scratchPath,
  systemLibrary,
  tool,
} from '../../support/machine.ts';
import { compile, subjectPath } from '../../support/subjects.ts';

const PLAIN = '-std=c++17 -O2 -gdwarf-5';

/** Either of two symbols at one address is a right name for it. */
function aliasTest(file) {
  const addressesOf = new Map();
  for (const [, address, name] of tool('nm', [file]).matchAll(/^(\w+) [tTwWi] ([^@\n]+)/gm)) {
    addressesOf.set(demangle(name), [...(addressesOf.get(demangle(name)) ?? []), address]);
  }
  return (a, b) => addressesOf.get(a)?.some((address) => addressesOf.get(b)?.includes(address));
}

async function expectAgreement(binary, symbolFile = binary) {
  const addresses = await spreadAddresses(binary, 5000);
  const [{ answers, stderr }, theirs] = [
    await ourFrames(binary, addresses),
    theirFrames(binary, addresses),
  ];
  const areAliases = aliasTest(symbolFile);
  // It reads no symbols from a separate debug file, and so calls `f.cold` plain `f`.
  const spellings = (name) => (symbolFile === binary ? [name] : [name, name?.split('.')[0]]);
  // Where g++ wrote no linkage name, it gives the bare one.
  const isScoped = (our, their) =>
    our?.endsWith(their) === false &&
    RegExp(`(^|[: ])${RegExp.escape(their.replace(/(?<=.)<.*/, ''))}[<(]`).test(our);
  const isSame = (our, their) =>
    placeOf(our) === placeOf(their) &&
    spellings(our.function).some(
      (name) =>
        name === demangle(their.function) ||
        isScoped(name, their.function) ||
        areAliases(name, demangle(their.function)),
    );
  // llvm-symbolizer answers for the padding after a function too; we do not.
  const known = [...addresses.keys()].filter(
    (index) => theirs[index].at(-1).line > 0 && theirs[index].at(-1).function !== '',
  );
  const wrong = known
    .map((index) => ({ address: addresses[index], ours: answers[index], theirs: theirs[index] }))
    .filter(
      ({ ours, theirs }) =>
        ours.length !== theirs.length ||
        !ours.every((frame, depth) => isSame(frame, theirs[depth])),
    );
  expect(stderr).toBe('');
  expect(known.length).toBeGreaterThan(2000);
  expect(answers.filter((frames) => frames.length > 1).length).toBeGreaterThan(200);
  expect(wrong.length / known.length, JSON.stringify(wrong.slice(0, 3))).toBeLessThanOrEqual(0.005);
}

describe('at least 99.5% of addresses have the function, file and line of llvm-symbolizer in every frame', () => {
  test.for([
    ['g++', '-gdwarf-2'],
    ['g++', '-gdwarf-4'],
    ['g++', '-gdwarf-5 -flto'],
    ['g++', '-gdwarf-5 -gz -ffunction-sections -Wl,--gc-sections'],
    ['clang++', '-gdwarf-4 -ffunction-sections -fuse-ld=lld -Wl,--gc-sections'],
    ['clang++', '-gdwarf-5 -gdwarf64'],
  ])('%s %s', async ([compiler, flags], context) => {
    needTools(context, compiler, 'llvm-symbolizer', 'ld.lld');
    await expectAgreement(compile('compile-me.cc', `-std=c++17 -O2 ${flags}`, compiler));
  });

  test('rustc', async (context) => {
    needTools(context, 'rustc', 'llvm-symbolizer');
    const program = scratchPath('words');
    tool('rustc', ['-O', '-g', subjectPath('words.rs'), '-o', program]);
    await expectAgreement(program);
  });

  test("libc's debug file", async (context) => {
    needTools(context, 'llvm-symbolizer');
    needLibcDebugFile(context);
    const libc = systemLibrary('libc.so.6');
    const { debugFile } = await json('sections', libc);
    expect(debugFile).toMatch(/\.debug$/);
    await expectAgreement(libc, debugFile);
  });
});

describe('.debug_aranges only saves time', () => {
  test.for([
    ['absent', undefined],
    ['damaged', Buffer.alloc(64, 0x55)],
  ])('where it is %s, the frames are the same', async ([, contents]) => {
    const program = compile('compile-me.cc', PLAIN, 'g++');
    const addresses = await spreadAddresses(program, 500);
    const [changed, section] = [scratchPath('changed'), scratchPath('aranges')];
    writeFileSync(section, contents ?? '');
    const change = contents
      ? `--update-section=.debug_aranges=${section}`
      : '--remove-section=.debug_aranges';
    tool('objcopy', [change, program, changed]);
    const { answers, stderr } = await ourFrames(changed, addresses);
    expect(answers).toEqual((await ourFrames(program, addresses)).answers);
    expect(stderr).toMatch(contents ? /\.debug_aranges .* is damaged/ : /^$/);
  });

  test("clang's unit, which it does not list, is found beside gcc's", async (context) => {
    needTools(context, 'clang++', 'llvm-symbolizer');
    const [source, listed] = [scratchPath('listed.c'), scratchPath('listed.o')];
    writeFileSync(source, 'int listed(int number) { return number + 1; }\n');
    tool('gcc', ['-g', '-c', source, '-o', listed]);
    await expectAgreement(compile('compile-me.cc', `-std=c++17 -O2 -g ${listed}`, 'clang++'));
  });
});

describe('DWARF in other files gives the frames of the plain build', () => {
  async function plainBuild(compiler, flags) {
    const program = compile('compile-me.cc', flags, compiler);
    const addresses = await spreadAddresses(program, 2000);
    return { program, addresses, expected: await ourFrames(program, addresses) };
  }

  test.for([
    ['g++', 4],
    ['g++', 5],
    ['clang++', 4],
    ['clang++', 5],
  ])('%s -gdwarf-%i -gsplit-dwarf', async ([compiler, version], context) => {
    needTools(context, compiler, 'llvm-dwp');
    const flags = `-std=c++17 -O2 -gdwarf-${version}`;
    const { addresses, expected } = await plainBuild(compiler, flags);
    const object = compile('compile-me.cc', `${flags} -gsplit-dwarf -c`, compiler);
    const program = compile(object, '-O2', compiler);
    expect(await ourFrames(program, addresses)).toEqual(expected);

    const dwo = join(
      dirname(object),
      readdirSync(dirname(object)).find((name) => name.endsWith('.dwo')),
    );
    const elsewhere = scratchPath('moved.dwo');
    renameSync(dwo, elsewhere);
    expect((await ourFrames(program, addresses)).stderr).toContain(`${dwo} is missing`);
    tool('llvm-dwp', [elsewhere, '-o', `${program}.dwp`], { timeout: 20_000 });
    expect(await ourFrames(program, addresses)).toEqual(expected);
  });

  test('dwz', async (context) => {
    needTools(context, 'dwz');
    const { program, addresses, expected } = await plainBuild('g++', PLAIN);
    const [twin, shared, folder] = [`${program}2`, scratchPath('shared.debug'), scratchFolder()];
    copyFileSync(program, twin);
    tool('dwz', ['-m', shared, program, twin]);
    expect(await ourFrames(program, addresses)).toEqual(expected);
    copyFileSync(shared, join(folder, 'another name'));
    rmSync(shared);
    expect((await ourFrames(program, addresses)).stderr).toContain(`${shared} is missing`);
    expect(await ourFrames(program, addresses, '--debug-dir', folder)).toEqual(expected);
  });
});
