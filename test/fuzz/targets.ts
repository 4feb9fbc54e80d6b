/** What is fuzzed: how a sound file is made, where it is damaged, what reads it, and how often. */
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { codeRanges } from '../../electron/engine/binary/code-ranges.ts';
import { elfOf, packed } from '../support/containers.ts';
import { briefly, crash, perfRecord } from '../support/imports.ts';
import { needTools, ROOT, scratchFolder, scratchPath, tool } from '../support/machine.ts';
import { MAP, TEXTS } from '../support/profile-texts.ts';
import { exported, fileOf } from '../support/profiles.ts';
import { compile, NO_FP, subjectPath } from '../support/subjects.ts';
import { ARM64_GCC, buildGo, sframeBinutils } from '../support/toolchains.ts';
import * as aim from './formats.ts';

const fixture = (format) => join(ROOT, `test/fixtures/format-${format}.unspool`);

/** Spread over the code, and so over its units, functions and stubs. */
function addressesIn(path) {
  return codeRanges(elfOf(readFileSync(path))).flatMap(({ start, end, section }) => {
    const count = section === '.text' ? 24 : 1;
    return Array.from(
      { length: count },
      (_, at) => start + 4 * Math.floor(((at + 0.5) * (end - start)) / count / 4),
    );
  });
}

function binary(reader, cases, damage, build) {
  const make = (context) => {
    const path = build(context);
    return { path, options: { addresses: addressesIn(path) } };
  };
  return { reader, cases, damage, make };
}

function built(source, flags, compiler = 'gcc') {
  return (context) => {
    needTools(context, compiler);
    return compile(source, `${NO_FP} ${flags}`, compiler);
  };
}

function file(reader, cases, damage, content, options = {}) {
  return {
    reader,
    cases,
    damage,
    make: async (context) => ({ path: fileOf(await content(context)), options }),
  };
}

const withSframe = (version) => (context) =>
  compile('chain.c', `${NO_FP} -B${sframeBinutils(context, version)} -Wa,--gsframe`);

function withZstd(context) {
  const path = built('inlined.c', '-g -fno-asynchronous-unwind-tables')(context);
  tool('objcopy', ['--compress-debug-sections=zstd', path]);
  return path;
}

function withMiniDebugInfo(context) {
  needTools(context, 'xz');
  const [path, mini] = [compile('inlined.c'), scratchPath('mini')];
  copyFileSync(path, mini);
  tool('xz', [mini]);
  tool('objcopy', ['--strip-all', '--add-section', `.gnu_debugdata=${mini}.xz`, path]);
  return path;
}

/** The package is what is damaged, and the binary beside it what is opened. */
function splitDwarf(context) {
  needTools(context, 'dwp');
  const cwd = scratchFolder();
  tool('gcc', ['-O2', '-gdwarf-4', '-gsplit-dwarf', subjectPath('inlined.c'), '-o', 'split'], {
    cwd,
  });
  tool('dwp', ['-e', 'split'], { cwd });
  const opened = join(cwd, 'split');
  return { path: `${opened}.dwp`, opened, options: { addresses: addressesIn(opened) } };
}

const recorded = (flags) => (context) => {
  const program = compile('chain.c', `${NO_FP} -static`);
  return readFileSync(perfRecord(context, `-F 100 ${flags}`, briefly(program)));
};

function jitdump() {
  const cwd = scratchFolder();
  tool(compile('jit.c'), [], { cwd });
  return readFileSync(join(cwd, readdirSync(cwd)[0]));
}

const node = (id, functionName, children) => ({
  id,
  callFrame: { functionName, url: 'file:///a%20b.js', lineNumber: id },
  hitCount: 1,
  children,
});
const CPU_PROFILE = JSON.stringify({
  nodes: [node(1, '(root)', [2]), node(2, 'outer', [3, 4]), node(3, 'inner'), node(4, '')],
  startTime: 1,
  endTime: 9,
  samples: [3, 4, 2],
  timeDeltas: [1, 2, 3],
});
const CPU_WORDS = [
  0, 3, 0, 10, 0, 1, 2, 0x401010, 0x402001, 2, 3, 0x401020, 0x401020, 0x402001, 0, 1, 0,
];
const MORE_TEXTS = {
  threadz: `--- threadz 1 ---
--- Thread 7f (name: main/1) stack: ---
  PC: 0x401011: main
  0x402001 0x402011
--- Thread 7e (name: other/2) stack: ---
  [same as previous thread]
--- Memory map: ---
  a=/opt/app
  00400000-00409000: $a/server (@1000) abcd
`,
  goroutine:
    'goroutine profile: total 3\n3 @ 0x401011 0x402001\n#\t0x401010\tmain.f+0x10\t/src/main.go:7\n',
};
const MANGLED = `_ZNSt6vectorISt4pairIiSsESaIS1_EE17_M_realloc_insertIJRKS1_EEEvN9__gnu_cxx17__normal_iteratorIPS1_S3_EEDpOT_
_ZZN4core3runIiEEvT_ENKUlvE_clEv
_ZN4core3fmt5write17h0123456789abcdefE
_RINvNtC3std3mem8align_ofTjNtB2_3FooEEC3foo
`;
/** Literals, registers, reads, arithmetic, each move of the stack, and both branches. */
const EXPRESSION =
  '77 08 06 09 ff 1b 12 14 17 16 22 10 e5 8e 26 1d 92 07 78 1c 15 01 24 31 28 01 00 96 2f 00 00 77 00 94 02 23 08 27 19 1f';

const DEBUG = /^\.debug_/;
const DWARF = '--call-graph dwarf,512';
const GO_TABLES = /gopclntab|go\.(module|buildinfo)|noptrdata/;
const stripped = (release) => (context) => buildGo(context, release, { link: '-s -w' });

/** `cases` is for a run of `npm test`. The `rare` ones take long to build, and are left out of that. */
export const TARGETS = {
  ELF: binary('tables', 80, aim.elfStructure(), built('chain.c', '-rdynamic -Wa,--gsframe')),
  'ELF without sections': binary(
    'tables',
    50,
    aim.elfStructure({ hasSections: false }),
    built('chain.c', '-rdynamic'),
  ),
  'ELF with custom labels': binary(
    'labels',
    50,
    aim.elfStructure(),
    built('custom-labels-library.c', '-shared -fPIC -mtls-dialect=gnu2'),
  ),
  '.eh_frame': binary(
    'tables',
    80,
    aim.elfSections(/eh_frame/),
    built('frames.c', '-shared -fPIC'),
  ),
  '.eh_frame and code on arm64': binary(
    'tables',
    50,
    aim.elfSections(/eh_frame|text|plt/),
    built('chain.c', '-mbranch-protection=standard', ARM64_GCC),
  ),
  'code on x86-64': binary(
    'tables',
    30,
    aim.elfSections(/text|plt/),
    built('frames.c', '-shared -fPIC'),
  ),
  '.debug_frame in zstd': binary('tables', 30, aim.elfContents(/debug_frame/), withZstd),
  'SFrame 1': binary('tables', 30, aim.elfContents(/sframe/), withSframe(1)),
  'SFrame 2': binary('tables', 30, aim.elfContents(/sframe/), withSframe(2)),
  'SFrame 3': binary('tables', 30, aim.elfContents(/sframe/), withSframe(3)),
  pclntab: binary('tables', 8, aim.elfSections(GO_TABLES), stripped('system')),
  'pclntab of the oldest Go': {
    rare: true,
    ...binary('tables', 8, aim.elfSections(GO_TABLES), stripped('oldest')),
  },
  'pclntab of the current Go': {
    rare: true,
    ...binary('tables', 8, aim.elfSections(GO_TABLES), stripped('current')),
  },
  "Go's types": {
    rare: true,
    ...binary('labels', 40, aim.goTypes, (context) =>
      buildGo(context, 'system', { subject: 'go-labels', link: '-compressdwarf=false' }),
    ),
  },
  'DWARF 4': binary('names', 150, aim.elfContents(DEBUG), built('inlined.c', '-gdwarf-4')),
  'DWARF 5 in zlib': binary(
    'names',
    150,
    aim.elfContents(DEBUG),
    built('inlined.c', '-gdwarf-5 -gz'),
  ),
  "clang's 64-bit DWARF": binary(
    'names',
    150,
    aim.elfContents(DEBUG),
    built('inlined.c', '-gdwarf-5 -gdwarf64 -ffunction-sections', 'clang'),
  ),
  'compressed sections': binary('names', 50, aim.elfSections(DEBUG), withZstd),
  '.dwp': { reader: 'names', cases: 100, damage: aim.elfContents(DEBUG), make: splitDwarf },
  MiniDebugInfo: binary('names', 6, aim.miniDebugInfo, withMiniDebugInfo),
  expressions: file('expression', 200, aim.anyBytes, () =>
    Buffer.from(EXPRESSION.replaceAll(' ', ''), 'hex'),
  ),
  'mangled names': file('mangledNames', 80, aim.text, () => MANGLED),
  zstd: file('zstd', 200, aim.anyBytes, (context) => {
    needTools(context, 'zstd');
    return tool('zstd', ['-19', '-c', subjectPath('detours.c')], { encoding: 'buffer' });
  }),
  'perf.data': file('profile', 30, aim.perfData, recorded(`${DWARF} -e cpu-clock:u,task-clock:u`)),
  'perf.data, inside its compression': file(
    'profile',
    30,
    aim.withinPerfCompression,
    recorded(`${DWARF} -o -`),
  ),
  'perf.data, compressed by perf': {
    rare: true,
    ...file('profile', 30, aim.perfData, recorded('-g -z --buildid-mmap -d -R')),
  },
  core: file('profile', 30, aim.core, (context) =>
    readFileSync(crash(context, [compile('crash.c', `${NO_FP} -pthread -static`), '3', 'crash'])),
  ),
  ...Object.fromEntries(
    [1, 2, 3].map((format) => [
      `capture format ${format}`,
      file('profile', 30, aim.capture, () => readFileSync(fixture(format)), { bundle: true }),
    ]),
  ),
  pprof: file('profile', 80, aim.gzipped, async () =>
    gunzipSync(readFileSync(await exported(fixture(1), 'pprof'))),
  ),
  '.cpuprofile': file('profile', 50, aim.json, () => CPU_PROFILE),
  'gperftools CPU': file('profile', 50, aim.anyBytes, () =>
    Buffer.concat([packed(...CPU_WORDS.map((word) => [8, word])), Buffer.from(MAP)]),
  ),
  ...Object.fromEntries(
    Object.entries({ ...TEXTS, ...MORE_TEXTS }).map(([kind, text]) => [
      `${kind} text`,
      file('profile', 30, aim.text, () => text),
    ]),
  ),
  jitdump: file('jit', 150, aim.anyBytes, jitdump, { format: 'jitdump' }),
  'perf map': file('jit', 50, aim.text, () => '7f00 20 first\n0x7f10 0x10000 second one\n', {
    format: 'perf-map',
  }),
};
