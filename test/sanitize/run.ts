/**
 * npm run test:sanitize [-- FILTER…]. Runs the native code's tests under AddressSanitizer and UBSan.
 * They run in a copy of the tree, so the usual build is left as it is.
 */
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { SYSTEM_NODE } from '../support/cli.ts';
import { ROOT, scratchFolder, scratchPath, systemLibrary, tool } from '../support/machine.ts';
import { NATIVE_PRODUCTS } from '../support/native-products.ts';
import setUpScratch from '../support/scratch-setup.ts';

const FLAGS =
  '-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS';
const TESTS = [
  'record/sampler',
  'record/ebpf',
  'record/ptrace',
  'record/reloading',
  'record/wall',
  'runtimes/cpython.test',
  'faults/recording',
  'faults/output',
  'diagnose/verify',
  'symbols/names',
  'replay/batches',
  'replay/plain-steps',
  'formats/perf-data',
  'formats/perf-releases',
  'process/file',
  'fuzz/samples',
  'fuzz/native-binaries',
  'fuzz/pprof-samples',
  'profile/stack-sums',
];
/** Kept between runs, so that make has little to do. */
const OUT = join(ROOT, 'dist/native-sanitized');

function build() {
  // Exceptions must come from the shared library, and the demangler is only in the static one.
  const settings = [
    `OUT=${OUT}`,
    `CFLAGS=${FLAGS}`,
    `CXXFLAGS=${FLAGS}`,
    'LIBSTDCXX=-lstdc++ -lsupc++',
  ];
  tool('make', ['-C', join(ROOT, 'native'), `-j${availableParallelism()}`, ...settings]);
  tool('make', ['-C', join(ROOT, 'native/bpf'), ...settings]);
  for (const name of NATIVE_PRODUCTS) {
    const imports = tool('nm', ['-D', join(OUT, name)]);
    if (!/__asan_report/.test(imports) || !/__ubsan_handle/.test(imports)) {
      throw new Error(`${name} was built without the sanitizers`);
    }
  }
}

function copyTree() {
  const tree = scratchFolder();
  for (const part of ['package.json', 'tsconfig.json', 'build', 'electron', 'test', 'dist/node']) {
    cpSync(join(ROOT, part), join(tree, part), { recursive: true });
  }
  for (const name of NATIVE_PRODUCTS) cpSync(join(OUT, name), join(tree, 'dist/native', name));
  symlinkSync(join(ROOT, 'node_modules'), join(tree, 'node_modules'));
  return tree;
}

function runTests(tree, reports, filters) {
  // Node itself leaks, and must have the runtime first. own-options.cjs undoes both for its children.
  const forNode = {
    LD_PRELOAD: systemLibrary('libasan.so'),
    ASAN_OPTIONS: `log_path=${reports}/report:handle_abort=1:detect_leaks=0`,
    // Beside ASan, gcc's UBSan writes only to standard error. Its abort makes ASan leave a report.
    UBSAN_OPTIONS: `log_path=${reports}/report:abort_on_error=1`,
  };
  const undo = join(tree, 'test/sanitize/own-options.cjs');
  const assignments = Object.entries(forNode).map(([name, value]) => `${name}='${value}'`);
  const node = scratchPath('node');
  writeFileSync(
    node,
    `#!/bin/sh\n${assignments.join(' ')} exec '${SYSTEM_NODE}' -r '${undo}' "$@"\n`,
    { mode: 0o755 },
  );

  const vitest = join(ROOT, 'node_modules/vitest/vitest.mjs');
  const args = [vitest, 'run', '-c', 'test/sanitize/vitest.config.ts', ...filters];
  const env = { ...process.env, ...forNode, npm_node_execpath: node };
  return spawnSync(process.execPath, args, { cwd: tree, env, stdio: 'inherit' }).status === 0;
}

const cleanUp = setUpScratch();
try {
  build();
  // Some tests run as an ordinary user, and some expect a failure, which would hide a finding.
  const reports = scratchFolder();
  chmodSync(reports, 0o777);
  const hasPassed = runTests(
    copyTree(),
    reports,
    process.argv.length > 2 ? process.argv.slice(2) : TESTS,
  );
  const findings = readdirSync(reports);
  for (const name of findings) console.error(readFileSync(join(reports, name), 'utf8'));
  console.log(
    `The sanitizers made ${findings.length} reports, and the tests ${hasPassed ? 'passed' : 'failed'}.`,
  );
  process.exitCode = hasPassed && findings.length === 0 ? 0 : 1;
} finally {
  cleanUp();
}
