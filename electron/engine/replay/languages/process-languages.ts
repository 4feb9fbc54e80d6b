import type { Architecture } from '../../arch/rules/architecture.ts';
import { joinWords } from '../../bytes/addresses.ts';
import type { Capture } from '../../process/capture.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import { Layout } from '../../process/runtime/layout.ts';
import { Input, type ReadProgram } from '../../process/runtime/read-program.ts';
import { runProgram } from '../../process/runtime/run-program.ts';
import { InstantMemory, type TargetMemory } from '../../process/runtime/target-memory.ts';
import type { Sample } from '../../process/samples/sample.ts';
import { forSurface, type Surface } from '../../support/surface.ts';
import type { Language, Weaver } from '../../unwind/language.ts';
import { lackOfInstant } from './lack-of-instant.ts';

/** A language that one process runs. Without `kept`, its runtime is known only by a path. */
export class ProcessLanguage {
  readonly language: Language;
  readonly kept: KeptRuntime | undefined;
  readonly layout: Layout | undefined;
  readonly weaver: Weaver | RuntimeFault | undefined;
  /** No sampler has run it on a core's threads, so we do. */
  private coreProgram: ReadProgram | undefined;
  /** By event. Under perf, every sample has one. */
  private readonly lacks: Record<Surface, RuntimeFault[]> = { command: [], window: [] };

  constructor(language: Language, kept?: KeptRuntime) {
    [this.language, this.kept] = [language, kept];
    const layout = kept?.layoutOrFault;
    this.layout = layout instanceof Layout ? layout : undefined;
    this.weaver =
      kept && layout instanceof Layout
        ? orFault(() => language.createWeaver(kept, layout))
        : (layout as RuntimeFault | undefined);
  }

  /** Where no sample can have its frames, the interpreter's own are all that there is to show. */
  isReadableIn({ start }: Capture): boolean {
    return !this.language.needsInstant || start.readsRuntimes === true || start.backend === 'core';
  }

  lackIn({ event }: Pick<Sample, 'event'>, capture: Capture): RuntimeFault {
    return (forSurface(this.lacks)[event] ??= lackOfInstant(capture, event, this.language));
  }

  instantOf(sample: Sample, arch: Architecture): TargetMemory | undefined {
    const { language, layout, kept } = this;
    const program =
      kept?.core && layout && (this.coreProgram ??= language.readProgram?.(layout, arch));
    if (!program)
      return sample.runtimeWords.count > 0 ? new InstantMemory(sample.runtimeWords) : kept?.core;
    const { registers, tid, stackLength } = sample;
    const input = (which: number): bigint => {
      if (which < arch.registerCount)
        return joinWords(registers[2 * which], registers[2 * which + 1]);
      if (which === Input.stackTop) return input(arch.sp) + BigInt(stackLength);
      return BigInt(which === Input.ownTid ? tid : 0);
    };
    return new InstantMemory(runProgram(program, kept.core, input), kept.core);
  }
}
