/** What this machine allows, tried for real, and the fix for what it does not. */
import { release } from 'node:os';
import { KERNEL_NAMES_FIX, KernelSymbols } from '../formats/perf-events/kernel-symbols.ts';
import { hasCapability, kernelSetting } from '../linux/proc.ts';
import { chooseSampler, ptraceObstacle } from '../record/choose-sampler.ts';
import { checkEbpf } from '../record/ebpf/readiness.ts';
import {
  eventOptions,
  explainSamplerError,
  hostArchitecture,
  KERNEL_FRAMES_FIX,
  probe,
  RING_MEMORY_FIX,
} from '../record/perf/access.ts';
import { PerfSampler } from '../record/perf/perf-sampler.ts';
import { CAP_SYS_PTRACE, yamaLimit, yamaRefusal } from '../record/ptrace/access.ts';
import { DEFAULT_FREQUENCY, DEFAULT_STACK_BYTES } from '../record/sampling/settings.ts';
import { UserError } from '../support/errors.ts';
import { typedCommand } from '../support/installation.ts';
import { addon } from '../support/native.ts';
import { cacheFolder } from '../support/paths.ts';

export interface Check {
  name: string;
  /** `limited`: recording works, without something. `failed`: it does not work. */
  status: 'ok' | 'limited' | 'failed';
  detail: string;
  fix: string | null;
}

type Finding = Omit<Check, 'name'>;

const CAP_PERFMON = 38n;
const COMFORTABLE_RING_BYTES = 1 << 20;

const ok = (detail: string): Finding => ({ status: 'ok', detail, fix: null });
const limited = (detail: string, fix: string): Finding => ({ status: 'limited', detail, fix });

const PROBES: Record<string, () => Finding | Promise<Finding>> = {
  machine: () =>
    ok(`${hostArchitecture().name}, Linux ${release()}, Node ${process.versions.node}`),
  addon() {
    addon();
    return ok('The native addon loads.');
  },
  sampling() {
    const refusal = probe(false);
    if (refusal !== undefined) throw explainSamplerError(refusal, process.pid);
    const level = kernelSetting('perf_event_paranoid');
    return ok(`You can sample your own processes (kernel.perf_event_paranoid is ${level}).`);
  },
  'other users': () =>
    hasCapability(CAP_SYS_PTRACE) && (hasCapability(CAP_PERFMON) || process.getuid?.() === 0)
      ? ok("You can sample other users' processes.")
      : limited(
          "You cannot sample other users' processes.",
          `sudo ${typedCommand()} record --pid PID -o FILE`,
        ),
  'kernel frames': () =>
    probe(true) === undefined
      ? ok('Time in the kernel is sampled.')
      : limited('Time in the kernel is not sampled.', KERNEL_FRAMES_FIX),
  'kernel names': () =>
    new KernelSymbols().areVisible
      ? ok('/proc/kallsyms shows addresses.')
      : limited('/proc/kallsyms hides its addresses.', KERNEL_NAMES_FIX),
  buffers() {
    if (probe(false) !== undefined) {
      return limited('Not tried, as sampling is refused.', 'See "sampling".');
    }
    const sampler = new PerfSampler(eventOptions(DEFAULT_FREQUENCY, DEFAULT_STACK_BYTES, false));
    const { ringBytes } = sampler;
    sampler.close();
    const detail = `Each CPU gets a ring of ${ringBytes >> 10} KiB.`;
    return ringBytes >= COMFORTABLE_RING_BYTES
      ? ok(detail)
      : limited(`${detail} Samples may be lost under load.`, RING_MEMORY_FIX);
  },
  'process memory': () =>
    (kernelSetting('yama/ptrace_scope') ?? 0) === 0 || hasCapability(CAP_SYS_PTRACE)
      ? ok("Deleted libraries can be read from a process's memory.")
      : limited(
          'Deleted libraries cannot be read from a process that you attach to.',
          'sudo sysctl kernel.yama.ptrace_scope=0',
        ),
  async ebpf() {
    const { isReady, detail, fix } = await checkEbpf();
    return { status: isReady ? 'ok' : 'limited', detail, fix };
  },
  ptrace() {
    const obstacle = ptraceObstacle() ?? (yamaLimit() > 0 ? yamaRefusal(yamaLimit()) : undefined);
    return obstacle
      ? limited(obstacle.reason, obstacle.remedy ?? '')
      : ok('The ptrace sampler, snapshots and wall-clock profiles work on your own processes.');
  },
  async sampler() {
    const { backend, reason } = await chooseSampler({});
    return ok(`--backend auto chooses ${backend}. ${reason}`);
  },
  cache: () => ok(`The workbench keeps its recordings in ${cacheFolder('recordings')}.`),
};

export async function checkMachine(): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [name, check] of Object.entries(PROBES)) {
    try {
      checks.push({ name, ...(await check()) });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      checks.push({ name, status: 'failed', detail: error.reason, fix: error.remedy });
    }
  }
  return checks;
}
