/** Which sampler suits a target and our rights best, and why. */
import { UserError } from '../support/errors.ts';
import { hasEbpfRights } from './ebpf/access.ts';
import { checkEbpf } from './ebpf/readiness.ts';
import { explainSamplerError, probe } from './perf/access.ts';
import { filterRefusal, lackOfTotals, yamaLimit, yamaRefusal } from './ptrace/access.ts';
import type { Backend, RecordSettings } from './sampling/settings.ts';
import { GO, runtimeOfTarget } from './target-runtime.ts';

export interface SamplerChoice {
  backend: Backend;
  /** A sentence. */
  reason: string;
}

/** Why the ptrace sampler cannot even record a command that we launch. */
export function ptraceObstacle(): UserError | undefined {
  return (
    lackOfTotals() ?? filterRefusal() ?? (yamaLimit() > 1 ? yamaRefusal(yamaLimit()) : undefined)
  );
}

const mayUseEbpf = async (): Promise<boolean> => hasEbpfRights() && (await checkEbpf()).isReady;

/** For frames that must be read at the sample's instant. Undefined if neither sampler that can will work. */
export async function samplerForFrames(language: string): Promise<SamplerChoice | undefined> {
  const reads = `it reads ${language}'s frames, which the perf sampler cannot`;
  if (await mayUseEbpf()) return { backend: 'ebpf', reason: `You have the rights, and ${reads}.` };
  return ptraceObstacle()
    ? undefined
    : { backend: 'ptrace', reason: `It needs no root, and ${reads}.` };
}

/** Never one that would ask for a password. With nothing that works, it is perf, whose refusal names the cure. */
export async function chooseSampler({
  target,
  event,
}: Partial<Pick<RecordSettings, 'target' | 'event'>>): Promise<SamplerChoice> {
  if (event) return { backend: 'perf', reason: `Only it can sample on ${event}.` };
  const refusal = probe(false);
  if (refusal !== undefined) {
    const error = explainSamplerError(refusal, process.pid);
    const cause = error instanceof UserError ? error.reason : 'Perf events are refused.';
    const obstacle = ptraceObstacle();
    return obstacle
      ? { backend: 'perf', reason: `No sampler can work here. ${cause} ${obstacle.reason}` }
      : { backend: 'ptrace', reason: `It needs no perf events. ${cause}` };
  }
  const runtime = target && runtimeOfTarget(target);
  const forFrames = runtime?.needsInstant && (await samplerForFrames(runtime.title));
  if (forFrames) return forFrames;
  if (runtime === GO && (await mayUseEbpf()))
    return {
      backend: 'ebpf',
      reason: 'You have the rights, and only it reads the labels of a Go program.',
    };
  return {
    backend: 'perf',
    reason:
      'Perf events are allowed, and it keeps the stack bytes that every unwinder and pane can use.',
  };
}
