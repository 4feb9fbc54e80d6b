/** No recorder has looked at a core's process, so its runtimes are found as it is read. */
import type { ElfFile } from '../../elf/elf-file.ts';
import { PF } from '../../elf/elf-headers.ts';
import type { Capture } from '../../process/capture.ts';
import type { ProcessMemory } from '../../process/process-memory.ts';
import { KeptObjects, KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import type { SpaceCursor } from '../../process/space-cursor.ts';
import { findLayout } from '../../runtimes/find-layout.ts';
import { RUNTIMES } from '../../runtimes/runtimes.ts';
import { attempt } from '../../support/errors.ts';

class CoreBytes implements TargetMemory {
  readonly when = 'core';
  private readonly memory: ProcessMemory;
  private readonly elf: ElfFile;
  private readonly origin: number;

  constructor(memory: ProcessMemory, elf: ElfFile, origin: number) {
    [this.memory, this.elf, this.origin] = [memory, elf, origin];
  }

  /** A core leaves out what the process could not have changed. */
  private constant(address: number, length: number): Uint8Array | undefined {
    const offset = address - this.origin;
    const load = this.elf.loadAt(offset);
    return load && !(load.flags & PF.W) ? this.elf.bytesAt(offset, length) : undefined;
  }

  read(address: number, length: number): DataView | undefined {
    const bytes = new Uint8Array(length);
    for (let done = 0; done < length;) {
      const [at, left] = [address + done, length - done];
      const piece = attempt(() => this.memory.bytesAt(at, left)?.rest() ?? this.constant(at, left));
      if (!piece?.length) return undefined;
      bytes.set(piece, done);
      done += piece.length;
    }
    return new DataView(bytes.buffer);
  }
}

export function runtimesInCore({ memory, arch }: Capture, cursor: SpaceCursor): KeptRuntime[] {
  const files = cursor.mappings.filter(({ module }) => module.kind === 'file');
  return RUNTIMES.flatMap((runtime) => {
    const { language } = runtime;
    if (language === undefined) return [];
    // Opening every library would bring warnings about ones that no stack needs.
    const candidates = files.filter(
      ({ module }, at) => at === 0 || runtime.isBinary?.(module.path),
    );
    for (const { start } of candidates) {
      const { module, origin = 0 } = cursor.find(start) ?? {};
      const elf = module?.binary?.elf;
      if (!elf || !attempt(() => language.recognises(elf, module.path))) continue;
      const core = new CoreBytes(memory, elf, origin);
      const found = findLayout(language, { elf, arch, origin, memory: core });
      if (found) return [new KeptRuntime(found, module, new KeptObjects(), core)];
    }
    return [];
  });
}
