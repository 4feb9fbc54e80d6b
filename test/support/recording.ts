/** Recordings that a test or a benchmark steers while they run. */
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkEbpf } from '../../electron/engine/record/ebpf/readiness.ts';
import { Capture } from '../../electron/engine/process/capture.ts';
import { recordPid, startUnspool, SYSTEM_NODE, UNSPOOL } from './cli.ts';
import { isRoot, needTools, ROOT, scratchFolder, scratchPath, until } from './machine.ts';

/** Any other failure, such as a rejected program or a loader that dies, is our fault. */
const MACHINE_LACKS_EBPF = /^The eBPF sampler (needs|was not built)|withholds the right/;

let readiness;

/** Why this sampler cannot be tried here, if it cannot. */
export async function obstacleTo(backend) {
  if (backend === 'perf') return undefined;
  if (!isRoot) return 'needs root, to load BPF without a password';
  readiness ??= await checkEbpf();
  return MACHINE_LACKS_EBPF.test(readiness.detail) ? readiness.detail : undefined;
}

export async function needSampler(context, backend) {
  const obstacle = await obstacleTo(backend);
  if (obstacle) context.skip(obstacle);
}

/** Returns once it is sampling. */
export async function startRecording(pid, flags = [], { kernel = false, ...options } = {}) {
  const capture = join(options.cwd ?? scratchFolder(), 'live.unspool');
  const recorder = startUnspool(
    ['record', '--pid', pid, '-o', capture, ...(kernel ? [] : ['--no-kernel']), ...flags],
    options,
  );
  await recorder.waitFor('stderr', /Sampling process/);
  return { ...recorder, capture };
}

/** A busy machine gives fewer samples in the same time, so this records for longer until there are enough. */
export async function recordAtLeast(count, pid, flags) {
  for (let seconds = 0.6; ; seconds *= 2) {
    const path = await recordPid(pid, [...flags, '-d', seconds]);
    const capture = new Capture(path);
    const isEnough = capture.sampleCount >= count;
    capture.close();
    if (isEnough || seconds > 4) return path;
  }
}

/** Skips the test if the kernel refuses these namespaces. What fails inside them fails the test. */
export function needNamespaces(context, flags) {
  needTools(context, 'unshare');
  const { status, stderr } = spawnSync('unshare', [...flags.map(String), 'true'], {
    env: { ...process.env, LC_ALL: 'C' },
  });
  if (/unshare failed|not permitted|Permission denied/.test(stderr))
    context.skip(`needs the right to run unshare ${flags.join(' ')}`);
  if (status !== 0) throw new Error(`unshare failed: ${stderr}`);
}

/** Options that run the command in namespaces of its own, after `setUp`. */
export function unshared(context, flags, setUp = 'true') {
  needNamespaces(context, flags);
  return behind(`exec unshare ${flags.join(' ')} sh -c '${setUp} && exec "$@"' sh`);
}

/** Options that append the command to this shell text. */
export function behind(text) {
  const script = scratchPath('wrapper');
  writeFileSync(script, `${text} "${SYSTEM_NODE}" "${UNSPOOL}" "$@"`);
  return { node: 'sh', script };
}

/** The kernel judges rights by capabilities, so this has an ordinary user's, and can still read root's files. */
export function withoutCapabilities() {
  return isRoot ? behind('exec setpriv --bounding-set=-all --inh-caps=-all') : {};
}

/** Slower, for what depends on who owns a file or a process. Root's checkout may be closed to others, so the user gets a copy. */
export function ordinaryUser() {
  const home = scratchFolder();
  chmodSync(home, 0o777);
  if (!isRoot) return { home, ids: {}, options: {} };
  for (const part of [
    'dist/node',
    'dist/native',
    'package.json',
    'node_modules/gecko-profiler-demangle',
  ]) {
    cpSync(join(ROOT, part), join(home, part), { recursive: true });
  }
  cpSync(SYSTEM_NODE, join(home, 'node'));
  const ids = { uid: 65534, gid: 65534, cwd: home };
  return {
    home,
    ids,
    options: { ...ids, node: join(home, 'node'), script: join(home, 'dist/node/unspool.cjs') },
  };
}

export function stateOf(pid) {
  return /^State:\s+(\S)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
}

export function cpuMilliseconds(pid) {
  return Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;
}

export function usedCpu(pid, milliseconds) {
  const goal = cpuMilliseconds(pid) + milliseconds;
  return until(() => cpuMilliseconds(pid) >= goal, 'the subject to run');
}
