/** Runs commands and measures them. */
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { SYSTEM_NODE, UNSPOOL } from '../support/cli.ts';
import { findTool, scratchFolder, scratchPath } from '../support/machine.ts';

export const UNSPOOL_COMMAND = [SYSTEM_NODE, UNSPOOL];

/**
 * Reports the CPU time and peak memory of a command, which Node cannot. It adopts what the command
 * does not wait for, as perf leaves behind the addr2line processes that find its inlined frames.
 */
const WAIT4 = `
import ctypes, os, resource, sys, time
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
before = resource.getrusage(resource.RUSAGE_CHILDREN)
start = time.monotonic()
_, status, own = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall = time.monotonic() - start
try:
    while True: os.wait()
except ChildProcessError:
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
open(sys.argv[1], "w").write(f"{status} {seconds} {own.ru_maxrss} {wall}")
`;

function measureOnce(command, input) {
  const report = scratchPath('usage');
  const { stderr } = spawnSync('python3', ['-c', WAIT4, report, ...command], {
    input,
    // Given extra certificates, Node parses them all before it runs any script.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  const [status, seconds, kilobytes, wall] = readFileSync(report, 'utf8').split(' ').map(Number);
  if (status !== 0) throw new Error(`${command.join(' ')} failed: ${stderr}`);
  return { seconds, wall, megabytes: (kilobytes * 1024) / 1e6 };
}

/**
 * For each command, the median CPU time (user and system, on all threads) and wall time, and the highest peak RSS.
 * The commands take turns, so that a change in the machine's load falls on all alike.
 */
export function measure(commands, { input = '', runs = 9 } = {}) {
  const rounds = Array.from({ length: runs }, () =>
    commands.map((command) => measureOnce(command, input)),
  );
  return commands.map((_, index) => {
    const results = rounds.map((round) => round[index]);
    const median = (key) =>
      results.map((each) => each[key]).sort((a, b) => a - b)[Math.floor(runs / 2)];
    const seconds = median('seconds');
    const megabytes = Math.max(...results.map((each) => each.megabytes));
    return {
      seconds,
      wall: median('wall'),
      megabytes,
      text: `${seconds.toFixed(seconds < 0.1 ? 3 : 2)} s, ${Math.round(megabytes)} MB`,
    };
  });
}

/** The command with an empty cache at each run, which it pays for filling; and with one that has been filled. */
export function coldAndWarm(command, input = '') {
  const cold = ['sh', '-c', `XDG_CACHE_HOME=${scratchFolder()}/$$ exec "$@"`, 'sh', ...command];
  const warm = ['env', `XDG_CACHE_HOME=${scratchFolder()}`, ...command];
  measureOnce(warm, input);
  return [cold, warm];
}

export function lacking(...tools) {
  const missing = tools.filter((name) => !findTool(name));
  if (missing.length > 0) console.log(`  skipped: needs ${missing.join(', ')}`);
  return missing.length > 0;
}

/** Prints a figure against its target. A miss fails the run. */
export function target(label, value, { atMost = Infinity, atLeast = -Infinity, unit = '' }) {
  const isMet = value <= atMost && value >= atLeast;
  const limit = atMost < Infinity ? `at most ${atMost}` : `at least ${atLeast}`;
  const bound = atMost === atLeast ? `exactly ${atMost}` : limit;
  console.log(
    `  ${label}: ${value.toFixed(2)}${unit} (${bound}${unit}: ${isMet ? 'met' : 'MISSED'})`,
  );
  if (!isMet) process.exitCode = 1;
}
