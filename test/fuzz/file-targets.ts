/** The recordings, profiles and smaller formats that are fuzzed. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { packed } from '../support/containers.ts';
import { withDeferredChains } from '../support/deferred-chains.ts';
import { briefly, crash, perfRecord } from '../support/imports.ts';
import { needTools, ROOT, scratchFolder, tool } from '../support/machine.ts';
import {
  DIFFERENTIAL,
  HEAD_PROFILE,
  MAP,
  PERF_SCRIPT,
  SPEEDSCOPE,
  TEXTS,
} from '../support/profile-texts.ts';
import { exported, fileOf } from '../support/profiles.ts';
import { compile, NO_FP, subjectPath } from '../support/subjects.ts';
import { capture } from './capture-format.ts';
import * as aim from './formats.ts';

const fixture = (format) => join(ROOT, `test/fixtures/format-${format}.unspool`);

function file(reader, cases, damage, content, options = {}) {
  return {
    reader,
    cases,
    damage,
    make: async (context) => ({ path: fileOf(await content(context)), options }),
  };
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
  'perf script': PERF_SCRIPT,
  'flat perf script':
    `              dd    72       1000 cycles:            401136 main+0x6 (/opt/x)\n  a.c:3\n`.repeat(
      3,
    ),
  differential: DIFFERENTIAL,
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

const DWARF = '--call-graph dwarf,512';

export const FILE_TARGETS = {
  expressions: file('expression', 200, aim.anyBytes, () =>
    Buffer.from(EXPRESSION.replaceAll(' ', ''), 'hex'),
  ),
  'mangled names': file('mangledNames', 80, aim.text, () => MANGLED),
  zstd: file('zstd', 200, aim.anyBytes, (context) => {
    needTools(context, 'zstd');
    // Like perf and objcopy, we leave out the checksum, which would stop all damage.
    const args = ['-19', '--no-check', '-c', subjectPath('detours.c')];
    return tool('zstd', args, { encoding: 'buffer' });
  }),
  'perf.data': file('profile', 30, aim.perfData, recorded(`${DWARF} -e cpu-clock:u,task-clock:u`)),
  'perf.data, inside its compression': file(
    'profile',
    30,
    aim.withinPerfCompression,
    recorded(`${DWARF} -o -`),
  ),
  'perf.data, with deferred chains': file('profile', 30, aim.perfData, (context) =>
    withDeferredChains(recorded('-g -o -')(context)),
  ),
  'perf.data, compressed by perf': {
    rare: true,
    ...file('profile', 30, aim.perfData, recorded('-g -z --buildid-mmap -d -R')),
  },
  core: file('profile', 30, aim.core, (context) =>
    readFileSync(crash(context, [compile('crash.c', `${NO_FP} -pthread -static`), '3', 'crash'])),
  ),
  ...Object.fromEntries(
    [1, 2, 3, 4, 5].map((format) => [
      `capture format ${format}`,
      file('profile', 30, capture, () => readFileSync(fixture(format)), { bundle: true }),
    ]),
  ),
  pprof: file('profile', 80, aim.gzipped, async () =>
    gunzipSync(readFileSync(await exported(fixture(1), 'pprof'))),
  ),
  '.cpuprofile': file('profile', 50, aim.json, () => CPU_PROFILE),
  'old .cpuprofile': file('profile', 30, aim.json, () => JSON.stringify(HEAD_PROFILE)),
  speedscope: file('profile', 50, aim.json, () => JSON.stringify(SPEEDSCOPE)),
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
