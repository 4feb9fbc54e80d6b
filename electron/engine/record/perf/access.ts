/** What the kernel lets us sample, and what to do when it refuses. */
import { statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { architectureOf } from '../../arch/architectures.ts';
import type { Architecture } from '../../arch/rules/architecture.ts';
import { setting } from '../../replay/remedies/controls.ts';
import { kernelSetting, processOwner, readStatus } from '../../linux/proc.ts';
import {
  attempt,
  descriptorShortage,
  errorCode,
  errorText,
  UserError,
} from '../../support/errors.ts';
import { typedCommand } from '../../support/installation.ts';
import { addon, type EventOptions } from '../../support/native.ts';
import {
  COUNTED_EVENTS,
  CPU_CLOCK,
  isHardware,
  type EventName,
} from '../sampling/counted-events.ts';

export function hostArchitecture(): Architecture {
  if (process.arch === 'x64' || process.arch === 'arm64') {
    return architectureOf(process.arch === 'x64' ? 'x86-64' : 'arm64');
  }
  throw new UserError(
    `Unspool cannot sample on ${process.arch}.`,
    'Record on x86-64 or arm64; the capture opens anywhere.',
  );
}

export function eventOptions(frequency: number, stackBytes: number, kernel: boolean): EventOptions {
  const registerMask = hostArchitecture().perfRegisters.reduce((sum, [bit]) => sum + 2 ** bit, 0);
  return { ...CPU_CLOCK, period: Math.round(1e9 / frequency), registerMask, stackBytes, kernel };
}

/** The error that sampling this process would give, if any. Nothing is sampled. */
export function probe(kernel: boolean, event: Partial<EventOptions> = {}): unknown {
  const [native, options] = [addon(), { ...eventOptions(1, 8, kernel), ...event }];
  try {
    native.probeEvent(options, process.pid);
    return undefined;
  } catch (error) {
    return error;
  }
}

export const KERNEL_FRAMES_FIX = 'sudo sysctl kernel.perf_event_paranoid=1';
export const RING_MEMORY_FIX = 'sudo sysctl kernel.perf_event_mlock_kb=8196';

/** `kernel` says whether the kernel's own time is to be sampled. */
export function requireEvent(name: EventName, kernel: boolean): void {
  const event = COUNTED_EVENTS[name];
  if (probe(false) !== undefined) throw explainSamplerError(probe(false), process.pid);
  if (event.isInKernel && !kernel) {
    throw new UserError(
      `${name} happen in the kernel, so sampling them takes kernel frames.`,
      probe(true) === undefined
        ? 'Record with them.'
        : `Record as root, or run \`${KERNEL_FRAMES_FIX}\`. A wall-clock profile (--wall) shows where threads block without either.`,
    );
  }
  const refusal = probe(kernel, event);
  if (refusal === undefined) return;
  throw isHardware(event)
    ? new UserError(
        `This processor cannot sample on ${name} (perf_event_open: ${errorText(refusal)}). Virtual machines often have no hardware counters.`,
        'Sample on time, or on a software event such as page-faults.',
      )
    : explainSamplerError(refusal, process.pid);
}

const orByPtrace = (): string =>
  addon().mayTrace() ? ` Or record with ${setting('ptrace')}, which needs no perf events.` : '';

function explainRefusal(pid: number): UserError {
  const paranoid = kernelSetting('perf_event_paranoid') ?? 2;
  if (probe(false) === undefined) {
    const owner = processOwner(pid);
    const isMine = owner === attempt(() => userInfo().username);
    return new UserError(
      isMine
        ? `No permission to sample process ${pid}: it is setuid, holds capabilities or made itself undumpable.`
        : `No permission to sample process ${pid}: it belongs to ${owner}.`,
      `Run ${isMine ? '' : 'as that user, or '}\`sudo ${typedCommand()} record --pid ${pid} -o FILE\`.`,
    );
  }
  if (paranoid > 2 && process.getuid?.() !== 0) {
    return new UserError(
      `No permission to sample: kernel.perf_event_paranoid is ${paranoid}, which forbids it to ordinary users.`,
      `Run \`sudo sysctl kernel.perf_event_paranoid=2\`.${orByPtrace()}`,
    );
  }
  const isFiltered = readStatus(process.pid, 'Seccomp') === '2';
  return new UserError(
    `No permission to sample: ${isFiltered ? 'a seccomp filter' : 'a security policy'} refuses perf_event_open.`,
    `In a container, add \`--cap-add PERFMON\`; otherwise check SELinux or AppArmor.${orByPtrace()}`,
  );
}

/** Learned without a descriptor: a process's folder of threads has a link for each. */
function eventsNeeded(pid: number, cpuCount: number): number {
  const threads = attempt(() => statSync(`/proc/${pid}/task`).nlink) ?? 0;
  return threads * cpuCount;
}

export function explainSamplerError(error: unknown, pid: number, cpuCount = 1): unknown {
  const code = errorCode(error);
  if (code === undefined) return error;
  if (error instanceof Error && 'syscall' in error && error.syscall === 'mmap') {
    return new UserError(
      "There is too little lockable memory for the sampler's buffers.",
      `Stop other profilers, or run \`${RING_MEMORY_FIX}\`.`,
    );
  }
  if (code === 'EACCES' || code === 'EPERM') return explainRefusal(pid);
  const shortage = descriptorShortage(
    error,
    ', and attaching takes one for each thread on each CPU',
    eventsNeeded(pid, cpuCount),
  );
  if (shortage) return shortage;
  return new UserError(
    `The kernel refused to sample (perf_event_open: ${errorText(error)}).`,
    `This sampler needs Linux 4.1 or later with CONFIG_PERF_EVENTS.${orByPtrace()}`,
  );
}
