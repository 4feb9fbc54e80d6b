import { randomBytes } from 'node:crypto';
import {
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileSource } from '../../../electron/engine/bytes/byte-source.ts';
import { Capture } from '../../../electron/engine/process/capture.ts';
import { openStored, store } from '../../../electron/engine/process/modules/binary-store.ts';
import { finish } from '../../../electron/engine/support/work.ts';
import { json, KEEPING, recordCommand, recordRunning, succeed } from '../../support/cli.ts';
import { needTools, scratchFolder, scratchPath, tool, until } from '../../support/machine.ts';
import { needSampler, startRecording, unshared, usedCpu } from '../../support/recording.ts';
import { openService } from '../../support/service.ts';
import { explainAll, folded, TO_MAIN } from '../../support/stacks.ts';
import { compile, NO_FP, start, subjectPath } from '../../support/subjects.ts';

const BRIEFLY = ['--no-kernel', '-d', 0.25, KEEPING];
const INLINED = `${TO_MAIN};outer;middle;inner;leaf$`;
const impostor = () => compile('spin.c', '-O0 -g');

function reading(path, read) {
  const capture = new Capture(path);
  try {
    return read(capture);
  } finally {
    capture.close();
  }
}

const keptIn = (path) => reading(path, ({ history }) => history.ofType('kept'));

/** Each sample's explanation holds its frames, names, lines and the bytes of its rules. */
const answers = (capture) => ['auto', 'fp'].map((unwinder) => explainAll(capture, unwinder));

function separateDebugFile(program) {
  tool('objcopy', ['--only-keep-debug', program, `${program}.debug`]);
  tool('objcopy', ['--strip-all', `--add-gnu-debuglink=${program}.debug`, program]);
}

function packDwo(program) {
  const dwo = readdirSync(dirname(program)).find((name) => name.endsWith('.dwo'));
  tool('llvm-dwp', ['-e', program, '-o', `${program}.dwp`]);
  rmSync(join(dirname(program), dwo));
}

test.for([
  ['DWARF of its own', '-g3'],
  ['no build id', '-g -Wl,--build-id=none'],
  ['a debug file', '-g', separateDebugFile],
  ['a debug file and no build id', '-g -Wl,--build-id=none', separateDebugFile],
  ['a .dwo', '-g -gsplit-dwarf'],
  ['a .dwp', '-gdwarf-4 -gsplit-dwarf', packDwo],
  ['the eBPF sampler', '-g', undefined, 'ebpf'],
])('with %s, a capture outlives its build', async ([, flags, then, backend = 'perf'], context) => {
  await needSampler(context, backend);
  if (then === packDwo) needTools(context, 'llvm-dwp');
  const program = compile('inlined.c', `${NO_FP} ${flags}`);
  then?.(program);
  const capture = await recordRunning(program, [], [...BRIEFLY, '--backend', backend]);
  const before = answers(capture);
  const [folder, other] = [dirname(program), impostor()];
  for (const name of readdirSync(folder)) copyFileSync(other, join(folder, name));
  expect(answers(capture)).toEqual(before);
  rmSync(folder, { recursive: true });
  expect(answers(capture)).toEqual(before);
  const env = { ...process.env, XDG_CACHE_HOME: scratchFolder() };
  const { stdout, stderr } = await succeed(['report', capture, '--format', 'folded'], { env });
  expect([stdout, stderr]).toEqual([expect.stringContaining('outer;middle;inner;leaf '), '']);
});

test('a build that is cleaned during the recording outlives a killed recorder too', async () => {
  const program = compile('inlined.c', `${NO_FP} -g -gsplit-dwarf`);
  separateDebugFile(program);
  await using subject = await start(program);
  const { capture, child, done } = await startRecording(subject.pid);
  const own = () => keptIn(capture).filter(({ path }) => path.startsWith(dirname(program)));
  await until(() => own().length === 3, 'the copies');
  rmSync(dirname(program), { recursive: true });
  await usedCpu(subject.pid, 200);
  child.kill('SIGKILL');
  await done;
  expect((await folded(capture)).share(INLINED)).toBe(1);
});

test('a binary that is overwritten while its capture is open is read on from the copy', async () => {
  const program = compile('inlined.c', `${NO_FP} -g -static`);
  const original = readFileSync(program);
  const path = await recordRunning(program, [], BRIEFLY);
  reading(path, ({ modules }) => {
    const { source } = modules.all.find((module) => module.path === program).binary.elf;
    expect(source).toBeInstanceOf(FileSource);
    copyFileSync(impostor(), program);
    expect(Buffer.from(source.read(200_000, 64))).toEqual(original.subarray(200_000, 200_064));
  });
});

test('a second Ctrl-C skips the copying of a large binary, and leaves a whole capture', async () => {
  const program = compile('inlined.c', `${NO_FP} -g`);
  truncateSync(program, 2 ** 30);
  await using subject = await start(program);
  const { capture, child, done, waitFor } = await startRecording(subject.pid);
  await usedCpu(subject.pid, 100);
  child.kill('SIGINT');
  await waitFor('stderr', /Keeping copies of 1,\d+ MB of binaries.* Ctrl-C skips that/);
  child.kill('SIGINT');
  const { status, stderr } = await done;
  expect([status, stderr]).toEqual([0, expect.stringContaining(`has no copy of ${program}`)]);
  expect(reading(capture, ({ end }) => end.reason)).toBe('Interrupted by Ctrl-C.');
  expect(keptIn(capture).map(({ path }) => path)).not.toContain(program);
  expect((await folded(capture)).share(INLINED)).toBeGreaterThan(0.9);
});

test('what no stack reaches and no answer reads is left out', async () => {
  const noise = scratchPath('noise');
  writeFileSync(noise, randomBytes(1 << 20));
  const idle = compile('plugin.c', '-shared -fPIC -DWORK=idle');
  const program = compile('inlined.c', `${NO_FP} -g -Wl,--no-as-needed,-z,now ${idle}`);
  tool('objcopy', ['--add-section', `.debug_macinfo=${noise}`, program]);
  // The loader leaves addresses within each library deep in the stack, above which main runs.
  const capture = await recordRunning(program, [], [...BRIEFLY, '--stack-size', 64]);
  const paths = keptIn(capture).map(({ path }) => path);
  expect([paths.includes(program), paths.includes(idle)]).toEqual([true, false]);
  expect(statSync(capture).size).toBeLessThan(100_000);
});

async function recordWithCache(cache, options) {
  const [capture, env] = [scratchPath('a.unspool'), { ...process.env, XDG_CACHE_HOME: cache }];
  const flags = ['-o', capture, '-d', 0.2, '--terminate', '--no-kernel'];
  const { stderr } = await succeed(['record', ...flags, compile('spin.c')], { env, ...options });
  return { capture, stderr, libc: keptIn(capture).find(({ path }) => /libc\.so/.test(path)) };
}

test("the distribution's files go to the store, and serve after an upgrade", async (context) => {
  const cache = scratchFolder();
  const { capture, libc } = await recordWithCache(cache);
  expect(statSync(join(cache, 'unspool/binaries', libc.entry)).mode & 0o777).toBe(0o600);
  const { samples } = await json('report', capture);
  const args = ['explain', capture, '--sample', samples - 1];
  const env = { ...process.env, XDG_CACHE_HOME: cache };
  // Another build of libc that still runs: the same, but for its build id.
  const [upgraded, bytes] = [scratchPath('libc.so.6'), readFileSync(libc.path)];
  bytes[bytes.indexOf(libc.entry.split('-')[0], 0, 'hex')] ^= 1;
  writeFileSync(upgraded, bytes, { mode: 0o755 });
  const upgrade = `mount --bind ${upgraded} ${libc.path} && (mount -t tmpfs none /usr/lib/debug || true)`;
  const after = await succeed(args, { env, ...unshared(context, ['-rm'], upgrade) });
  expect(after.stdout).toContain('_start');
  expect(after.stdout).toBe((await succeed(args, { env })).stdout);
});

test('with a cache that cannot be written, they go into the capture', async () => {
  const file = scratchPath('not-a-folder');
  writeFileSync(file, '');
  const { libc, stderr } = await recordWithCache(file);
  expect(libc.blocks).toBeDefined();
  expect(stderr).toContain("the distribution's files go into the capture");
});

test('the store evicts what was used longest ago, refuses damage, and takes two writers', async () => {
  const cache = scratchFolder();
  vi.stubEnv('XDG_CACHE_HOME', cache);
  onTestFinished(() => vi.unstubAllEnvs());
  const folder = join(cache, 'unspool/binaries');
  const [a, b, c] = [1, 2, 3].map(() => {
    const path = scratchPath('file');
    writeFileSync(path, randomBytes(1000));
    const source = new FileSource(path);
    onTestFinished(() => source.close());
    return source;
  });
  const put = (source) => finish(store(source, 'ab', 2500));
  const changedAt = (entry) => statSync(join(folder, entry)).ctimeMs;
  const rival = store(a, 'ab', 2500);
  while (!readdirSync(cache, { recursive: true }).some((name) => name.endsWith('.part')))
    rival.next();
  const first = put(a);
  expect(finish(rival)).toBe(first);
  const second = put(b);
  await until(() => changedAt(put(a)) > changedAt(second), 'a later use');
  const third = put(c);
  expect(readdirSync(folder).sort()).toEqual([first, third].sort());

  writeFileSync(join(folder, first), randomBytes(1000));
  expect(openStored(first, 'a')).toBeUndefined();
  const mended = openStored(put(a), 'a');
  expect(mended.read(0, 1000)).toEqual(a.read(0, 1000));
  mended.close();
});

test('the Source pane warns of an edit, though the binary has been rebuilt since', async () => {
  const file = scratchPath('edited.c');
  copyFileSync(subjectPath('inlined.c'), file);
  const build = () => compile(file, `${NO_FP} -g -I${subjectPath('')}`);
  const program = build();
  const capture = await recordRunning(program, [], BRIEFLY);
  const moduleId = reading(capture, ({ modules }) =>
    modules.all.findIndex(({ path }) => path === program),
  );
  const list = async () => (await openService(capture))('listSource', { file, moduleId });
  expect((await list()).warning).toBeNull();
  writeFileSync(file, `\n\n${readFileSync(file)}`);
  copyFileSync(build(), program);
  const { warning, lines } = await list();
  expect(lines.map(({ line }) => line)).toContain(6);
  expect(warning).toContain('has changed since the binary was built');
});

test('record --no-keep-binaries keeps none', async () => {
  const flags = ['-d', 0.2, '--terminate', '--no-keep-binaries', KEEPING];
  const capture = await recordCommand([compile('spin.c')], flags);
  expect((await json('report', capture)).samples).toBeGreaterThan(0);
  expect(keptIn(capture)).toEqual([]);
});
