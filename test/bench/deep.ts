/** Deep stacks and large frames: how many are whole by default, and how many joins are wrong. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Binary } from '../../electron/engine/binary/binary.ts';
import { ElfFile } from '../../electron/engine/elf/elf-file.ts';
import { record } from '../../electron/engine/record/recorder.ts';
import { attempt } from '../../electron/engine/support/errors.ts';
import { FileSearch } from '../../electron/engine/symbols/search/file-search.ts';
import { json, succeed } from '../support/cli.ts';
import { auditJoins, auditPaths, withSmallerCopies } from '../support/join-audit.ts';
import { findTool, scratchFolder, scratchPath, tool } from '../support/machine.ts';
import { obstacleTo, withoutCapabilities } from '../support/recording.ts';
import { compile } from '../support/subjects.ts';
import { findGo, goEnvironment, TOOLCHAINS } from '../support/toolchains.ts';
import { perfData, perfShare } from './completeness.ts';
import { installed } from './installed.ts';
import { lacking, target } from './measure.ts';
import { video } from './truth/workloads.ts';

const SAMPLY = join(TOOLCHAINS, 'samply/bin/samply');
const SAMPLY_COPY = 'dwarf,32000';

function fileWith(name, content) {
  const path = scratchPath(name);
  writeFileSync(path, content);
  return path;
}

const clang = () => [
  findTool('clang++'),
  ...['-O2', '-c', '-o', scratchPath('out.o')],
  fileWith(
    'match.cc',
    '#include <regex>\nbool f(const char* s) { return std::regex_match(s, std::regex("a+")); }\n',
  ),
];

const PROGRAMS = {
  clang,
  numpy: () => [
    installed('numpy', 'python'),
    '-c',
    'import numpy\na = numpy.random.rand(700, 700)\nfor _ in range(12): numpy.linalg.solve(a, a @ a); numpy.linalg.eigh(a[:300, :300])',
  ],
  x264: () => [
    installed('x264', 'x264'),
    ...['--quiet', '--preset', 'slow', '--input-res', '640x352', '-o', '/dev/null'],
    fileWith('input.yuv', video(640, 352, 120)),
  ],
  go() {
    const go = findGo('current');
    // A flag that changes each time has this one package compiled afresh.
    const build = ['build', '-o', '/dev/null'];
    if (go) tool(go, [...build, 'go/types'], { env: goEnvironment() });
    const { GOCACHE } = goEnvironment();
    return [
      go && 'sh',
      '-c',
      `GOCACHE=${GOCACHE} GOFLAGS= exec ${go} ${build.join(' ')} -gcflags="-D=$$$(date +%N)" go/types`,
    ];
  },
  recursion: () => [compile('deep-steady.c'), '3000', '2'],
  rustc: () => [
    findTool('rustc'),
    ...['-O', '-o', scratchPath('out')],
    fileWith(
      'two.rs',
      'use std::collections::*;\nfn main() { println!("{:?}", (0..9).map(|n| (n.to_string(), (0..n).collect::<HashSet<u32>>())).collect::<BTreeMap<_, _>>()); }\n',
    ),
  ],
};

/** samply names no frames, so a stack is whole if a table, or the entry point, marks its last as a root. */
function samplyShare(command) {
  const saved = scratchPath('samply.json');
  tool(SAMPLY, ['import', '--save-only', '-o', saved, perfData(command, SAMPLY_COPY)]);
  const { libs, threads } = JSON.parse(readFileSync(saved, 'utf8'));
  const binaries = libs.map(({ path }) =>
    attempt(() => new Binary(ElfFile.open(path), new FileSearch())),
  );
  let [whole, all] = [0, 0];
  for (const { samples, stackTable, frameTable, funcTable, resourceTable } of threads) {
    samples.stack.forEach((leaf, index) => {
      let root = leaf;
      while (root !== null && stackTable.prefix[root] !== null) root = stackTable.prefix[root];
      const frame = stackTable.frame[root];
      const binary = binaries[resourceTable.lib[funcTable.resource[frameTable.func[frame]]]];
      const address = frameTable.address[frame];
      const fromEntry = binary ? address - binary.elf.relative(binary.elf.header.entry) : -1;
      const weight = samples.weight?.[index] ?? 1;
      all += weight;
      if (
        attempt(() => binary?.tables.rowAt(address)?.rule.isRoot) ||
        (fromEntry >= 0 && fromEntry < 256)
      )
        whole += weight;
    });
  }
  for (const binary of binaries) binary?.close();
  return (100 * whole) / all;
}

async function measureShare(label, command, flags, options, atLeast) {
  const capture = scratchPath('deep.unspool');
  await succeed(
    ['record', '-o', capture, '--no-keep-binaries', ...flags, '--', ...command],
    options,
  );
  const { userSamples, userComplete, joined, lost, stops } = await json('health', capture);
  target(`${label}, ${userSamples} samples`, (100 * userComplete) / userSamples, {
    atLeast,
    unit: '%',
  });
  const broken = stops.filter((each) => !each.complete && each.userSamples > 0);
  console.log(
    `    ${[`${joined} joined`, `${lost} lost`, ...broken.map((each) => `${each.userSamples} ${each.code}`)].join(', ')}`,
  );
}

async function measureProgram(name, hasEbpf) {
  const command = PROGRAMS[name]();
  if (!command[0]) return console.log(`  ${name}: skipped: it is not installed`);
  await measureShare(
    `${name}, by default`,
    command,
    [],
    withoutCapabilities(),
    name === 'rustc' ? 95 : 99,
  );
  const options = { env: { ...process.env, XDG_CACHE_HOME: scratchFolder() } };
  for (const [cache, atLeast] of hasEbpf
    ? [
        ['empty', 95],
        ['warm', 99.5],
      ]
    : [])
    await measureShare(
      `${name}, eBPF with the cache ${cache}`,
      command,
      ['--backend', 'ebpf'],
      options,
      atLeast,
    );
  if (lacking('perf')) return;
  const samply = existsSync(SAMPLY) ? `${samplyShare(command).toFixed(2)}%` : 'not installed';
  console.log(`    perf: ${perfShare(command).toFixed(2)}%; samply: ${samply}`);
}

function reportWrong(label, { cut, joined, wrong }) {
  target(
    `${label}: of ${cut} cut, ${joined} are joined, and wrong`,
    (100 * wrong) / (joined || 1),
    { atMost: 0.1, unit: '%' },
  );
}

async function measureJoins() {
  const program = compile('two-paths.c');
  for (const [label, ...args] of [
    ['3 µs', 3e3, 3e3, 3],
    ['3 ms', 3e6, 3e6, 3],
    ['30 ms', 3e7, 3e7, 3],
    ['second', 1e9, 1e9, 5],
    ['300 µs, for 2 µs', 3e5, 2e3, 3],
  ]) {
    const capture = scratchPath('paths.unspool');
    await succeed(
      ['record', '-o', capture, '--no-keep-binaries', '--', program, ...args],
      withoutCapabilities(),
    );
    reportWrong(`paths that alternate every ${label}`, auditPaths(capture));
  }
  for (const [then, seconds] of [
    ['work', 3],
    ['sleep', 0.2],
  ]) {
    const capture = scratchPath('left.unspool');
    await succeed(
      [
        'record',
        '-o',
        capture,
        '--no-keep-binaries',
        '--',
        compile('left-behind.c'),
        then,
        seconds,
      ],
      withoutCapabilities(),
    );
    reportWrong(`a brief call, and then other ${then}`, auditPaths(capture));
  }
  if (lacking('clang++')) return;
  const output = scratchPath('clang.unspool');
  const settings = { output, frequency: 999, kernel: false, keepBinaries: false, readsAbove: 8192 };
  const launch = { command: clang(), stdio: 'ignore', terminate: false };
  await record({ ...settings, target: launch }, { stop: new AbortController().signal });
  for (const [bytes, keepsReads] of [
    [32768, true],
    [8192, true],
    [32768, false],
  ]) {
    const counts = auditJoins(output, withSmallerCopies(output, bytes, keepsReads));
    reportWrong(`clang++ cut to ${bytes} bytes, ${keepsReads ? 'with' : 'without'} reads`, counts);
  }
}

/** `parts` are names of programs, or `joins`. */
export default async function deep(parts) {
  const hasEbpf = !(await obstacleTo('ebpf'));
  for (const part of parts.length > 0 ? parts : [...Object.keys(PROGRAMS), 'joins'])
    await (part === 'joins' ? measureJoins() : measureProgram(part, hasEbpf));
}
