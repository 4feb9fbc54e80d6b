import type { Placed } from '../elf/placement.ts';
import type { KeptCode } from './kept-code.ts';
import type { JitModule } from './modules/jit-module.ts';
import type { Module } from './modules/module.ts';
import type { KeptRuntime } from './runtime/kept-runtime.ts';

/** Executable memory. User addresses are below 2^53, so plain numbers hold them exactly. */
export interface Mapping {
  time: number;
  start: number;
  end: number;
  /** The runtime address of module offset 0. */
  origin: number;
  module: Module;
  /** As it was first mapped, before any other took a part of it. */
  placed: Placed;
  /** It is a short copy of a binary's code, which a JIT's own name for it goes before. */
  mayBeStub?: boolean;
  /** Gives the three above where that takes opening the binary, which a cursor's `find` alone does. */
  place?: () => Pick<Mapping, 'origin' | 'module' | 'placed'>;
}

/** The code mappings of one process, from its fork or exec until its next exec. */
export class AddressSpace {
  readonly since: number;
  readonly startedByExec: boolean;
  pid = 0;
  /** What names its generated code, the best first. A child does not inherit them. */
  readonly jits: JitModule[] = [];
  /** The bytes of its generated code, if any were kept. */
  code: KeptCode | undefined = undefined;
  /** Those that the recorder recognised. */
  runtimes: KeptRuntime[] = [];
  /** Its parent's at the fork, in address order. Siblings share the list. */
  readonly inherited: readonly Mapping[];
  /** Those that it has made itself, in order of time. */
  readonly history: Mapping[] = [];

  constructor(since: number, startedByExec: boolean, inherited: readonly Mapping[] = []) {
    this.since = since;
    this.startedByExec = startedByExec;
    this.inherited = inherited;
  }

  get everMapped(): Mapping[] {
    return this.inherited.concat(this.history);
  }

  add(mapping: Mapping): void {
    mapping.time = Math.max(mapping.time, this.history.at(-1)?.time ?? 0);
    this.history.push(mapping);
  }
}
