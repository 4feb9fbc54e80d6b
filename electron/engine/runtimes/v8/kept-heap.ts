import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import { Structures, type FieldRead } from '../../process/runtime/structures.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import { Heap } from './heap/heap.ts';
import { Reuse } from './reuse.ts';

/** Without the right to read a process's memory, the recorder keeps its layout and nothing more. */
export function hasHeap({ layoutOrFault, core, later }: KeptRuntime): boolean {
  return !(layoutOrFault instanceof RuntimeFault) && (core !== undefined || !later.isEmpty);
}

/** V8's heap as a capture has it: in the objects that the recorder kept, or in a core. */
export class KeptHeap {
  readonly layout: Layout;
  readonly core: TargetMemory | undefined;
  private readonly runtime: KeptRuntime;
  private readonly reuse: Reuse;

  constructor(runtime: KeptRuntime, layout: Layout) {
    [this.runtime, this.layout, this.core] = [runtime, layout, runtime.core];
    this.reuse = new Reuse(runtime.later, (object) => this.over(object));
  }

  over(memory: TargetMemory, log?: FieldRead[]): Heap {
    return new Heap(new Structures(this.layout, memory, log));
  }

  /** Runs a reader on what never changes under its key. Undefined if that was not kept, or is damaged. */
  read<T>(key: string, read: (heap: Heap) => T, log?: FieldRead[]): T | undefined {
    const memory = this.runtime.objectAt(key, Infinity);
    const outcome = memory && orFault(() => read(this.over(memory, log)));
    return outcome instanceof RuntimeFault ? undefined : outcome;
  }

  /** What an address held at a sample, by the looks before and after it. Undefined if that is in doubt. */
  at<T extends { identity: string }>(
    key: string,
    time: number,
    read: (memory: TargetMemory) => T | undefined,
  ): T | undefined {
    if (this.core) return read(this.core);
    const versions = this.runtime.later.versionsOf(key);
    if (versions.length === 0) return undefined;
    const index = this.runtime.later.indexAt(key, time);
    const version = versions[index];
    const after = read(version);
    if (time > version.time) return after;
    const before = index > 0 ? read(versions[index - 1]) : undefined;
    if (after && after.identity === before?.identity) return after;
    // The dead stay intact until their place is taken, so the look before may have seen one that had already gone.
    const [found, unseenFrom] = after ? [after, time] : [before, version.since];
    return found && !this.reuse.isInDoubt(key, time, version.time - unseenFrom) ? found : undefined;
  }
}
