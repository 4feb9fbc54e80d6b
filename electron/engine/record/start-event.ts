import { release } from 'node:os';
import { kernelSetting } from '../linux/proc.ts';
import type { EventOf, SampledEvent } from '../process/samples/events.ts';
import { hostArchitecture } from './perf/access.ts';
import { snapshotEvents } from './ptrace/snapshot-sampler.ts';
import type { RecordSettings } from './sampling/settings.ts';
import type { Target } from './sampling/target.ts';
import { wallEvents } from './wall/wall-events.ts';

/** The kernel's default, and all that the BPF program and the watcher have room for. */
const USUAL_CHAIN_LIMIT = 127;
/** A reader keeps this much for each thread, and grows it at need. With all threads sampled, most need little. */
const FIRST_RING_BYTES = 2048;

/** Undefined for plain samples of CPU time, each with a copy of the stack. */
function eventsOf(
  { backend, wall, event, snapshot }: RecordSettings,
  stackBytes: number,
): SampledEvent[] | undefined {
  if (snapshot) return snapshotEvents(stackBytes);
  const form = {
    hasChain: true,
    stack: backend === 'ebpf' ? 'readings' : 'copy',
    stackBytes,
  } as const;
  if (wall) return wallEvents(form, backend === 'ptrace');
  if (event) return [{ name: event, unit: 'count', ...form }];
  return backend === 'ebpf' ? [{ name: 'cpu-clock', unit: 'nanoseconds', ...form }] : undefined;
}

/** What a capture says first about its recording. */
export function startEvent(
  settings: RecordSettings,
  stackBytes: number,
  target: Target,
): EventOf<'start'> {
  const { backend = 'perf', frequency, kernel, event, snapshot } = settings;
  const isWhole = settings.stackBytes === undefined;
  const kernelLimit = kernelSetting('perf_event_max_stack') ?? USUAL_CHAIN_LIMIT;
  const chainLimits = { perf: kernelLimit, ebpf: Math.min(kernelLimit, USUAL_CHAIN_LIMIT) };
  return {
    type: 'start',
    arch: hostArchitecture().name,
    backend,
    startedAt: new Date().toISOString(),
    kernelRelease: release(),
    pid: target.pid,
    command: target.command,
    frequency: event || snapshot ? 0 : frequency,
    stackBytes: isWhole && (settings.wall || snapshot) ? FIRST_RING_BYTES : stackBytes,
    wholeStacks: isWhole || undefined,
    readsRuntimes: backend !== 'perf' || settings.wall || undefined,
    kernel,
    chainLimit: backend === 'perf' || backend === 'ebpf' ? chainLimits[backend] : USUAL_CHAIN_LIMIT,
    events: eventsOf(settings, stackBytes),
  };
}
