import type { Architecture } from '../arch/rules/architecture.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import type { ReportedMapping } from '../linux/mapped-paths.ts';
import type { AddressSpace } from '../process/address-space.ts';
import type { KeptRuntime } from '../process/runtime/kept-runtime.ts';
import type { Sample } from '../process/samples/sample.ts';
import type { Row } from '../tables/rows/unwind-table.ts';
import type { FrameList } from './frame-list.ts';
import type { Language } from './language.ts';
import type { Site } from './sites.ts';
import type { StopCode } from './stop-reasons.ts';
import type { CodeFinder } from './thread.ts';
import type { Walk } from './walk.ts';

/** Takes one walk through a runtime's frames. It is asked only where guesses are allowed. */
export interface RuntimeSteps {
  /** Forgets the last sample. */
  reset?(): void;
  /**
   * Adds the caller of the walk's last frame and returns null, or says why the stack ends there.
   * Undefined, with no register changed, if the runtime has nothing to say about the frame.
   */
  advance(site: Site): StopCode | null | undefined;
}

/** The runtimes of a process whose structures can be read. */
export type KeptIn = (space: AddressSpace) => readonly KeptRuntime[];

/** Watches the stacks of a runtime's processes, and says what would make them more useful. */
export interface Adviser {
  observe(space: AddressSpace, stack: FrameList): void;
  /** For stacks that lie wholly in binaries with tables. One that lacks this is shown every stack. */
  observePlain?(space: AddressSpace, count: number): void;
  readonly warnings: string[];
}

/** Cuts off the part of a stack copy that no walk will read, before it is recorded. */
export interface StackTrimmer {
  noteMapping(mapping: ReportedMapping, elf: ElfFile | undefined): void;
  /** The process has ended, or has become another program. */
  forget(pid: number): void;
  trim(sample: Sample): void;
}

/** All that is known of one language's machinery. The walks ask these, and name no language. */
export interface Runtime {
  /** Whether a binary is the runtime's own, by its path. */
  isBinary?(path: string): boolean;
  /** A process that has mapped that binary may write a perf map before it has generated any code. */
  readonly writesPerfMap?: boolean;
  /** The names of the frames between a thread's root and the program's own first function. */
  readonly startUp?: RegExp;

  /** How to read the frames of the programs that it runs. */
  readonly language?: Language;

  createSteps(walk: Walk): RuntimeSteps;
  createAdviser?(keptIn: KeptIn): Adviser;
  createTrimmer?(arch: Architecture): StackTrimmer;

  /**
   * The table's row at a site, with what the runtime's conventions add to it. If `isPlain`, its
   * steps would do no more than apply that row.
   */
  completeRow?(site: Site): { row: Row; isPlain: boolean } | undefined;
  /** Whether generated code at an address is returned to, though no call comes before it. */
  returnsWithoutCall?(code: CodeFinder, address: number): boolean;
  /** The caller's frame pointer, where the walk's last frame has saved it just below the stack copy. */
  framePointerBelowCopy?(walk: Walk, site: Site): { value: number; note: string } | undefined;
}
