/** How a runtime gives the frames of the language that it runs. runtimes/README.md is the guide. */
import type { Architecture } from '../arch/rules/architecture.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import type { GapCode } from '../process/runtime/faults.ts';
import type { KeptRuntime } from '../process/runtime/kept-runtime.ts';
import type { Layout } from '../process/runtime/layout.ts';
import type { ReadProgram } from '../process/runtime/read-program.ts';
import type { FieldRead, Structures } from '../process/runtime/structures.ts';
import type { TargetMemory } from '../process/runtime/target-memory.ts';
import type { LayoutFacts } from '../process/samples/events.ts';
import type { Sample } from '../process/samples/sample.ts';
import type { Regions } from '../support/regions.ts';
import type { SourceFrame } from '../symbols/names/source-frame.ts';
import type { Site } from './sites.ts';
import type { Walk } from './walk.ts';

/** A runtime's binary in a process that runs, or in a core. */
export interface RuntimeBinary {
  elf: ElfFile;
  arch: Architecture;
  /** The runtime address of module offset 0. */
  origin: number;
  memory: TargetMemory;
}

/** A process as the recorder finds it, some tens of milliseconds after its samples. */
export interface LiveRuntime {
  readonly arch: Architecture;
  /** What is read through this is not kept. Each page is read once for a batch of samples. */
  readonly structures: Structures;
  /** It grows with each batch. */
  readonly batch: number;
  /** Its executable memory that no file backs. */
  readonly generated: () => Regions;
  /**
   * The runtime has compiled this range, and unwinds its callers without their bytes. So the recorder neither
   * searches the binaries for its original, nor keeps more of it than surrounds a sample's own instruction.
   */
  readonly claim: (start: number, end: number) => void;
  /** Generated code is copied for the guesses that read it, unless the runtime says that it needs none. */
  readonly needsCopy: (start: number, end: number, isNeeded: boolean) => void;
  /**
   * Runs a reader, once for each key and batch, and keeps the bytes that it read unless the key has
   * them already. Undefined, with nothing kept, if it throws a `RuntimeFault`. `root` is kept too, for a
   * reader that starts from an address which its key does not give.
   */
  keep<T>(key: string, read: (structures: Structures) => T, root?: number): T | undefined;
  /** The same, but it runs each time, and always adds a version. */
  append<T>(key: string, read: (structures: Structures) => T, root?: number): T | undefined;
  /** What was kept under a key can no longer be read there. It gets a version with no bytes. */
  noteGone(key: string): void;
}

export interface Collector {
  /** `instant` has the words of the language's read program, if the sampler ran it. */
  examine(sample: Sample, instant: TargetMemory | undefined): void;
}

/** A line of a function. Make each once, as it is known again by its identity. */
export interface Place {
  /** It stands where a binary does for native code. Functions of one name in two scripts are two. */
  script: string;
  /** Any functions inlined there, innermost first, and then the one that holds them. A null name leaves it unnamed. */
  frames: SourceFrame[];
  /** It is a stub of the runtime's own, and no function of the program. */
  isMachinery?: boolean;
  /** The script as the process held it, if that was kept. Each script has one such function. */
  text?: () => string | undefined;
}

/** Repeats a frame's reads into the log, and says in a sentence or two why the frame is there. */
export type Reason = (log: FieldRead[]) => string;

/** Takes a language's frames for one sample. Add them leaf first. `native` numbers a frame of the walk. */
export interface Loom {
  readonly time: number;
  /** What the read program found; for a core, all of that too. Undefined if none was run. */
  readonly instant: TargetMemory | undefined;
  /** The native frame runs it, and stays as its caller. With the walk's depth, it lies beyond the walk's end. */
  addInside(native: number, place: Place, reason: Reason): void;
  /** The native frame is the function's own, and gives way to it. */
  addInstead(native: number, place: Place, reason: Reason): void;
  /** Some frames are missing or unnamed. The first such sentence of a sample counts. */
  noteGap(code: GapCode, sentence: string): void;
}

export interface Weaver {
  /** A `RuntimeFault` that it throws becomes a gap, and the frames that it had added are dropped. */
  weave(walk: Walk, loom: Loom): void;
}

export interface Language {
  /** As captures store it. */
  readonly id: string;
  readonly title: string;
  readonly mark: '_[py]' | '_[j]' | '_[js]';
  /** Generated code that has no name is the runtime's own machinery, as its binary is. */
  readonly ownsGeneratedCode?: boolean;

  /** It is asked of every binary that is recorded, and so must be quick. */
  recognises(elf: ElfFile, path: string): boolean;
  /** Undefined until the runtime has started, to be asked again. Throws a `RuntimeFault` if it never can be. */
  readLayout(binary: RuntimeBinary): LayoutFacts | undefined;
  readProgram?(layout: Layout, arch: Architecture): ReadProgram;
  /** Only a read program can get its frames. */
  readonly needsInstant?: boolean;
  /** Whether a native frame shows that a stack has some of its frames inside. */
  readonly isHost?: (site: Site) => boolean;
  /** For the runtime's own code that lies outside its binary. */
  isMachinery?(site: Site): boolean;
  /** For an object that its read program has sent, starting at `address`: a script of the user's own, to be kept. */
  scriptOf?(structures: Structures, address: number): string | undefined;
  createCollector?(runtime: LiveRuntime): Collector;
  /** One serves all the samples of a process. */
  createWeaver(runtime: KeptRuntime, layout: Layout): Weaver;
}
