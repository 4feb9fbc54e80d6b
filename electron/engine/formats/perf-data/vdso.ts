/** Which vDSO a perf.data was recorded with. The kernel gives perf no build id for it, as it is no file. */
import { machine, release } from 'node:os';
import { VDSO, type ReportedMapping } from '../../linux/mapped-paths.ts';
import { runningKernelBuildId, runningVdso } from '../../linux/running-kernel.ts';
import type { Identity } from '../imported/imported-files.ts';
import type { PerfHeader } from './header.ts';

export function vdsoIdentity(
  header: PerfHeader,
  kernelId: string | null,
  { start, end }: ReportedMapping,
): Identity {
  // A 32-bit process has a vDSO of its own.
  if (start < 2 ** 32) return { buildId: null };
  const stated = header.buildIds.get(VDSO);
  if (stated) return { buildId: stated };
  const own = runningVdso();
  // A kernel has one 64-bit vDSO, so the kernel's build id vouches for it too.
  if (kernelId !== null)
    return { buildId: (kernelId === runningKernelBuildId() && own?.buildId) || null };
  const isAlike =
    header.kernelRelease === release() &&
    header.machine === machine() &&
    own?.source.size === Number(end - start);
  return { buildId: null, kernelRelease: isAlike ? release() : undefined };
}
