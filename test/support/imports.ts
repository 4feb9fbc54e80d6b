/** Makes perf.data files and cores with the real tools, and asks about any kind of capture. */
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { openCapture } from '../../electron/engine/formats/open-capture.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../electron/engine/replay/sample-walk.ts';
import { finish } from '../../electron/engine/support/work.ts';
import { FileSearch } from '../../electron/engine/symbols/search/file-search.ts';
import { needTools, ROOT, scratchFolder, scratchPath, tool } from './machine.ts';
import { parseFolded } from './stacks.ts';
import { compile } from './subjects.ts';

export function open(path, search = {}) {
  const capture = finish(openCapture(path, new FileSearch(search)));
  return Object.assign(capture, { [Symbol.dispose]: () => capture.close() });
}

/** Every sample's stack, root first, with how its walk ended and what it was taken of. */
export function walkAll(path, unwinder = 'auto', search = {}) {
  using capture = open(path, search);
  const replay = new Replay(capture);
  const walk = new SampleWalk(replay, unwinder);
  const samples = Array.from({ length: capture.sampleCount }, (_, index) => {
    const sample = capture.sampleAt(index);
    walk.runOn(sample);
    const { time, pid, tid, event, period, kernelDepth } = sample;
    const sites = walk.frames.slice(0, walk.depth);
    const kernel = Array.from({ length: kernelDepth }, (_, at) =>
      replay.code.kernelSite(sample, at),
    );
    const names = [...kernel, ...sites].map(({ name }) => name).reverse();
    const leaf = sites[0] && {
      symbol: sites[0].symbol,
      ...(sites[0].module.kind === 'anonymous' && sites[0].module.framesAt(sites[0].address)[0]),
    };
    return { time, pid, tid, event, period, stop: walk.stop, line: names.join(';'), leaf };
  });
  const { count, share } = parseFolded(samples.map(({ line }) => `${line} 1`).join('\n'));
  const { events, lost } = capture;
  return { samples, count, share, events, lost, warnings: replay.warnings().join('\n') };
}

let cpuTimeout;

/**
 * Runs a command for a quarter of a second of CPU time, so that a busy machine gives as many samples
 * as a quiet one. It also makes for a fork and an exec.
 */
export function briefly(...command) {
  return [(cpuTimeout ??= compile('cpu-timeout.c')), '0.25', ...command];
}

/** `flags` are separated by spaces. With `-o -`, perf writes to a pipe. */
export function perfRecord(
  context,
  flags,
  command,
  { cache, cwd = scratchFolder(), perf = 'perf' } = {},
) {
  needTools(context, 'perf');
  const path = join(cwd, 'perf.data');
  const args = [
    ...['--buildid-dir', cache ?? cwd, 'record', '--no-bpf-event', ...(cache ? [] : ['-N'])],
    ...(flags.includes('-e ') ? [] : ['-e', 'cpu-clock:u']),
    ...flags.split(' ').filter(Boolean),
    ...['--', 'sh', '-c', 'exec "$@" >/dev/null', 'sh', ...command],
  ];
  // For a tracepoint perf mounts tracefs, and leaves it mounted.
  const [file, ...before] = flags.includes('-e sched:') ? ['unshare', '--mount', perf] : [perf];
  const { stdout, stderr } = spawnSync(file, [...before, ...args], { cwd, maxBuffer: 1 << 30 });
  if (flags.includes('-o -')) writeFileSync(path, stdout);
  if (/Captured and wrote/.test(stderr)) return path;
  if (/perf_event_paranoid setting is/.test(stderr)) context.skip('needs the right to run perf');
  throw new Error(`perf record failed: ${stderr}`);
}

export function gcore(context, pid) {
  needTools(context, 'gcore');
  const prefix = scratchPath('core');
  const { status, stderr } = spawnSync('gcore', ['-o', prefix, pid]);
  if (/ptrace: Operation not permitted/.test(stderr)) context.skip('needs the right to attach gdb');
  if (status !== 0) throw new Error(`gcore failed: ${stderr}`);
  return `${prefix}.${pid}`;
}

/** Lets a command crash, and returns the core that the kernel, or QEMU, wrote. */
export function crash(context, command, name = /^core/) {
  const pattern = readFileSync('/proc/sys/kernel/core_pattern', 'utf8');
  if (!/^core[^/]*$/.test(pattern)) context.skip('needs cores to be written where programs run');
  if (tool('sh', ['-c', 'ulimit -Hc']).trim() !== 'unlimited')
    context.skip('needs the right to dump core');
  const cwd = scratchFolder();
  const script = 'ulimit -c unlimited; ulimit -s 1024; exec "$@"';
  const { status, signal, stderr } = spawnSync('sh', ['-c', script, 'sh', ...command], { cwd });
  const core = readdirSync(cwd).find((each) => name.test(each));
  if (!core) throw new Error(`${command[0]} left no core (${signal ?? status}): ${stderr}`);
  return join(cwd, core);
}

/** Decompresses one of the shared arm64 files into a folder. */
export function sharedArm64(context, name, folder) {
  const shared = process.env.UNSPOOL_SHARED ?? join(ROOT, '../shared');
  const source = join(shared, 'data/arm64', `${name}.xz`);
  if (!existsSync(source)) context.skip('needs the shared arm64 recordings');
  needTools(context, 'xz');
  const path = join(folder, basename(name));
  writeFileSync(path, tool('xz', ['-dc', source], { encoding: 'buffer' }));
  return path;
}
