/** A perf.data holds no kernel names. This machine's are right only for the very same kernel. */
import { WORD_RANGE } from '../../bytes/addresses.ts';
import type { ReportedMapping } from '../../linux/mapped-paths.ts';
import { runningKernelBuildId } from '../../linux/running-kernel.ts';
import { UPPER_HALF_BASE, UPPER_HALF_HIGH_WORD } from '../../process/modules/module.ts';
import type { CaptureEvent } from '../../process/samples/events.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { KERNEL_NAMES_FIX, KernelSymbols } from '../perf-events/kernel-symbols.ts';
import { KERNEL_PATH } from './timeline.ts';

const BUNDLE_THERE = 'convert it where it was recorded, before a reboot, with `--format capture`.';

function unnamed(reason: string): CaptureEvent[] {
  return [{ type: 'note', text: `Kernel frames have no names: ${reason}` }];
}

export class KernelNames {
  /** As offsets in the kernel's module. */
  private readonly sampled = new Set<number>();

  add({ chain, kernelDepth }: Sample): void {
    for (let depth = 0; depth < kernelDepth; depth++) {
      const high = chain[2 * depth + 1] - UPPER_HALF_HIGH_WORD;
      this.sampled.add(high * WORD_RANGE + chain[2 * depth] - (depth > 0 ? 1 : 0));
    }
  }

  /** Each is within its instruction. */
  addAll(addresses: BigUint64Array): void {
    for (const address of addresses.sort()) this.sampled.add(Number(address - UPPER_HALF_BASE));
  }

  /** The symbols of the sampled addresses, or a note on why there are none. */
  events(kernel: ReportedMapping | undefined, buildId: string | null): CaptureEvent[] {
    if (this.sampled.size === 0) return [];
    if (kernel === undefined || kernel.offset === 0n) {
      return unnamed(`perf could not see where the kernel was. Record after: ${KERNEL_NAMES_FIX}`);
    }
    if (buildId === null) {
      return unnamed(
        "the recording lacks the kernel's build id, so this machine's cannot be shown to be the same. Record with --buildid-mmap.",
      );
    }
    if (buildId !== runningKernelBuildId()) {
      return unnamed(`this machine runs another kernel. To keep them, ${BUNDLE_THERE}`);
    }
    const symbols = new KernelSymbols();
    if (!symbols.areVisible) return unnamed(`this user may not see them. ${KERNEL_NAMES_FIX}`);
    if (symbols.addressOf(kernel.path.slice(KERNEL_PATH.length)) !== kernel.offset) {
      return unnamed(`the kernel is now at another address. To keep them, ${BUNDLE_THERE}`);
    }
    // Modules and BPF programs come and go, so only the kernel's own code is proven.
    const start = Number(kernel.start - UPPER_HALF_BASE);
    const end = Number((symbols.addressOf('_etext') ?? kernel.end) - UPPER_HALF_BASE);
    const proven = [...this.sampled].filter((offset) => offset >= start && offset < end);
    const found = proven.flatMap(
      (offset) =>
        symbols.takeNew(offset >>> 0, Math.floor(offset / WORD_RANGE) + UPPER_HALF_HIGH_WORD) ?? [],
    );
    const text =
      'Frames in kernel modules and BPF programs have no names: what is at their addresses now may be other code. `unspool record` saves their names.';
    return proven.length < this.sampled.size ? [...found, { type: 'note', text }] : found;
  }
}
