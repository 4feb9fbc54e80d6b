/** Whether attaching to a process takes an administrator's rights. */
import { readlinkSync } from 'node:fs';
import { kernelSetting, processOwner, readStatus, threadsOf } from '../linux/proc.ts';
import { errorCode } from '../support/errors.ts';
import { chooseSampler } from './choose-sampler.ts';
import { probe } from './perf/access.ts';
import { yamaLimit } from './ptrace/access.ts';
import type { RecordSettings } from './sampling/settings.ts';
import { findProcess } from './sampling/target.ts';

/** The kernel guards this link as it does sampling, and Yama has no say in it. */
function isClosedToUs(pid: number): boolean {
  try {
    readlinkSync(`/proc/${pid}/task/${threadsOf(pid).at(-1)}/exe`);
    return false;
  } catch (error) {
    return errorCode(error) === 'EACCES';
  }
}

/** Finishes the sentence "Process 1 …". Undefined if our own rights will do, or root's would not either. */
export async function whyRootIsNeeded(
  id: number,
  { backend = 'perf', wall, event }: Pick<RecordSettings, 'backend' | 'wall' | 'event'>,
): Promise<string | undefined> {
  if (process.geteuid?.() === 0) return undefined;
  const { pid } = findProcess(id);
  if (isClosedToUs(pid)) {
    return readStatus(pid, 'Uid') === String(process.getuid?.())
      ? 'is setuid, holds capabilities or made itself undumpable'
      : `belongs to ${processOwner(pid)}`;
  }
  const sampler =
    backend === 'auto' ? (await chooseSampler({ target: { pid }, event })).backend : backend;
  const [scope, paranoid] = [yamaLimit(), kernelSetting('perf_event_paranoid') ?? 2];
  if ((wall || sampler === 'ptrace') && (scope === 1 || scope === 2))
    return `may not be traced by you, as kernel.yama.ptrace_scope is ${scope}`;
  if (sampler === 'perf' && paranoid > 2 && probe(false) !== undefined)
    return `may not be sampled by you, as kernel.perf_event_paranoid is ${paranoid}`;
  return undefined;
}
