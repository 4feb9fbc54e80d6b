/** All that a walk is given. */
import type { DecodedCode } from '../inference/generated/decoded-code.ts';
import type { GeneratedRule } from '../inference/generated/generated-rule.ts';
import type { KeptRuntime } from '../process/runtime/kept-runtime.ts';
import type { Language } from './language.ts';
import type { Memory, Word } from './memory.ts';
import type { PlainSteps } from './plain-steps.ts';
import type { Runtime } from './runtime.ts';
import type { Site } from './sites.ts';

export type CodeQuestion = (code: DecodedCode, address: number) => number | null;

/** What generated code says of itself. Each answer is undefined where its bytes are not known. */
export interface GeneratedCode {
  /** `start` is its function's, if a name says so. Null if the code does not show its frame. */
  ruleAt(address: number, start: number | undefined): GeneratedRule | null | undefined;
  followsCall(address: number): boolean | undefined;
  /** For what only a runtime can read from the code. The answer is remembered while the code stays. */
  ask(question: CodeQuestion, address: number): number | null;
}

/** Tells what code is at an address of the thread's process. */
export interface CodeFinder {
  /** By the signed halves of an address. Undefined where no code is mapped. */
  siteAt(low: number, high: number, isReturn: boolean): Site | undefined;
  /** Stands for an address at which no code is mapped. */
  unmappedSite(address: Word): Site;
  /** Answers about binaries hold for as long as this stays the same. It is never 0. */
  readonly version: number;
  readonly generated: GeneratedCode;
  /** Without it, every step is the stepper's. */
  readonly plainSteps?: PlainSteps;
  /** Whether the process has mapped the runtime's own binary. */
  runs(runtime: Runtime): boolean;
  /** What was kept of the process's runtime for a language, and the time of the sample. */
  runtimeOf?(language: Language): KeptRuntime | undefined;
  readonly time?: number;
}

/** The addresses that the kernel found by following frame pointers, leaf first. */
export interface KernelChain {
  readonly length: number;
  /** The kernel stopped at its limit on depth. */
  readonly isFull: boolean;
  at(index: number): Word;
}

/** A thread at one instant. */
export interface Thread {
  /** A low and a high half for each, by DWARF number. */
  readonly registers: Uint32Array;
  /** A bit for each register that was recorded. The pc always is, and has no bit. */
  readonly known: number;
  readonly memory: Memory;
  readonly code: CodeFinder;
  readonly chain?: KernelChain;
}
