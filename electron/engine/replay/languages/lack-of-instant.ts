import type { Capture } from '../../process/capture.ts';
import { RuntimeFault } from '../../process/runtime/faults.ts';
import { forSurface } from '../../support/surface.ts';
import type { Language } from '../../unwind/language.ts';

/** Why a sample of that event holds none of the words that a language's frames must be read from. */
export function lackOfInstant(
  { start, sampled }: Capture,
  event: number,
  { title }: Language,
): RuntimeFault {
  const { backend, readsRuntimes } = start;
  const isAble = backend === 'ebpf' || backend === 'ptrace';
  if (isAble && readsRuntimes) {
    return new RuntimeFault(
      'too-early',
      `The process had only just started, and the sampler had not yet been told where ${title} keeps its frames.`,
    );
  }
  const cause = isAble
    ? 'This recording is from a release that did not read them.'
    : `They are on the heap and must be read at the sample's instant, which ${backend === 'perf.data' ? 'perf record' : 'the perf sampler'} cannot do.`;
  const { unit } = sampled[event];
  const sampler = forSurface({
    command: '--backend ptrace, or as root with --backend ebpf',
    window: 'the ptrace or the eBPF sampler',
  });
  const remedy =
    unit === 'count' && backend !== 'ptrace'
      ? `The other samplers can, but sample only time.`
      : `Record again with ${sampler}.`;
  return new RuntimeFault('not-read', `${cause} ${remedy}`);
}
