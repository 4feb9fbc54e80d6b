/** Makes the samplers that a recording's settings call for. */
import type { Socket } from 'node:net';
import { KERNEL_NAMES_FIX, KernelSymbols } from '../formats/perf-events/kernel-symbols.ts';
import type { CaptureWriter } from '../process/file/writer.ts';
import { LARGEST_STACK_COPY } from '../process/samples/sample.ts';
import type { Work } from '../support/work.ts';
import { elevateLoader } from './ebpf/access.ts';
import { EbpfSampler } from './ebpf/ebpf-sampler.ts';
import { Foresight } from './ebpf/foresight.ts';
import {
  eventOptions,
  hostArchitecture,
  KERNEL_FRAMES_FIX,
  probe,
  requireEvent,
} from './perf/access.ts';
import { PerfSampler } from './perf/perf-sampler.ts';
import { PtraceSampler } from './ptrace/ptrace-sampler.ts';
import { SnapshotSampler } from './ptrace/snapshot-sampler.ts';
import { COUNTED_EVENTS } from './sampling/counted-events.ts';
import { dismiss, type Ask, type Elevated } from './sampling/elevation.ts';
import type { Sampler } from './sampling/sampler.ts';
import {
  DEFAULT_STACK_BYTES,
  DEFAULT_TABLE_BUDGET,
  type RecordSettings,
} from './sampling/settings.ts';
import type { Target } from './sampling/target.ts';
import { SwitchSampler } from './wall/switch-sampler.ts';
import { WallClock } from './wall/wall-clock.ts';

export type Closing = <T extends { close(): void }>(resource: T) => T;

/** In steps, as a capture must start by saying how large a copy the sampler could get. */
export class SamplerSetup {
  readonly kernel: boolean;
  /** Kernel time was asked for, and the user has no right to it. */
  readonly isKernelRefused: boolean;
  readonly kernelSymbols: KernelSymbols | null;
  readonly stackBytes: number;
  /** What each of the sampler's own samples stands for, in its event's unit. */
  readonly period: number;
  private readonly settings: RecordSettings;
  private readonly closing: Closing;
  private readonly perf: PerfSampler | undefined;
  private foresight: Foresight | undefined;
  private loader: Elevated | undefined;

  constructor(settings: RecordSettings, closing: Closing) {
    [this.settings, this.closing] = [settings, closing];
    const { backend = 'perf', frequency, event } = settings;
    const wantsKernel = settings.kernel && backend !== 'ptrace';
    this.kernel = wantsKernel && (backend === 'ebpf' || probe(true) === undefined);
    this.isKernelRefused = wantsKernel && !this.kernel;
    this.kernelSymbols = this.kernel ? new KernelSymbols() : null;
    if (event) requireEvent(event, this.kernel);

    const asked =
      settings.stackBytes ?? (backend === 'ebpf' ? DEFAULT_STACK_BYTES : LARGEST_STACK_COPY);
    const options = {
      ...eventOptions(frequency, asked - (asked % 8), this.kernel),
      ...(event && COUNTED_EVENTS[event]),
    };
    this.period = options.period = settings.period ?? options.period;
    const readsAbove =
      settings.stackBytes === undefined ? (settings.readsAbove ?? LARGEST_STACK_COPY) : undefined;
    this.perf = backend === 'perf' ? closing(new PerfSampler(options, readsAbove)) : undefined;
    this.stackBytes = (this.perf ?? options).stackBytes;
  }

  get notes(): string[] {
    if (this.settings.backend === 'ptrace' && !this.settings.snapshot && process.arch === 'arm64')
      return [
        'On arm64, a pause can make a call fail with EINTR, or read or write less than was asked. The perf sampler never does.',
      ];
    const what = this.settings.event ? 'Events in the kernel are' : 'Time in the kernel is';
    if (this.isKernelRefused) return [`${what} not sampled. To allow it: ${KERNEL_FRAMES_FIX}`];
    return this.kernelSymbols?.areVisible === false
      ? [`Kernel frames have no names. To allow them: ${KERNEL_NAMES_FIX}`]
      : [];
  }

  private get budgetBytes(): number {
    return Math.round((this.settings.tableBudget ?? DEFAULT_TABLE_BUDGET) * 2 ** 20);
  }

  /** Comes before `create`, which starts the recording's clock. */
  *foresee(target: Target): Work<void> {
    if (this.settings.backend !== 'ebpf' || !('command' in this.settings.target)) return;
    this.foresight = this.closing(new Foresight(target));
    yield* this.foresight.prepare(this.budgetBytes);
  }

  /** Comes last before `create`, as the loader is not listened to until then. */
  async askForRights(ask: Ask, stop: AbortSignal): Promise<void> {
    if (this.settings.backend !== 'ebpf') return;
    const loader = (this.loader = await elevateLoader(ask, stop));
    if (loader) this.closing({ close: () => dismiss(loader) });
  }

  private createEbpf(writer: CaptureWriter): Sampler {
    const { kernel, stackBytes, settings, closing, budgetBytes, foresight } = this;
    const { frequency, audit = false } = settings;
    const wholeStacks = settings.stackBytes === undefined;
    const options = { frequency, budgetBytes, kernel, stackBytes, wholeStacks, audit };
    return closing(new EbpfSampler(options, hostArchitecture(), writer, foresight, this.loader));
  }

  /** `socket` leads to the watcher above a launched command. */
  create(
    writer: CaptureWriter,
    socket: Socket | undefined,
    note: (text: string) => void,
  ): { sampler: Sampler; wall?: WallClock } {
    const { closing } = this;
    const { backend, frequency, wall, snapshot } = this.settings;
    const watching = {
      frequency,
      stackBytes: this.settings.stackBytes && this.stackBytes,
      socket,
      note,
    };
    if (snapshot) return { sampler: closing(new SnapshotSampler(watching, snapshot.wake, writer)) };
    if (backend === 'ptrace') {
      const sampler = closing(new PtraceSampler({ ...watching, task: wall ? 'wall' : 'cpu' }));
      return {
        sampler,
        wall: wall ? new WallClock(sampler, sampler, undefined, frequency) : undefined,
      };
    }
    const sampler = this.perf ?? this.createEbpf(writer);
    if (!wall) return { sampler };
    const { epoch } = sampler;
    const watcher = closing(new PtraceSampler({ ...watching, task: 'waits', epoch }));
    const switches =
      probe(true) === undefined ? closing(new SwitchSampler(epoch, note)) : undefined;
    return { sampler, wall: new WallClock(sampler, watcher, switches, frequency) };
  }
}
