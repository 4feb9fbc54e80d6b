import { mayBeProgram } from '../linux/mapped-paths.ts';
import { RangeMap } from '../support/range-map.ts';
import type { KeptCode } from './kept-code.ts';
import type { Mapping } from './mapping.ts';
import type { JitModule } from './modules/jit-module.ts';
import type { Module } from './modules/module.ts';
import type { KeptRuntime } from './runtime/kept-runtime.ts';

export type { Mapping };

const NOTHING = new RangeMap<Mapping>();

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
  /** Its parent's at the fork, which siblings share. Only copies of it are changed. */
  readonly inherited: RangeMap<Mapping>;
  /** Those that it has made itself, in order of time. One that is made again is the same object. */
  readonly history: { time: number; mapping: Mapping }[] = [];
  /** The mappings at even steps through `history`, which cursors leave so that none need start again. */
  readonly milestones: RangeMap<Mapping>[];

  constructor(since: number, startedByExec: boolean, inherited = NOTHING) {
    this.since = since;
    this.startedByExec = startedByExec;
    this.inherited = inherited;
    this.milestones = [inherited];
  }

  /** The kernel maps it first, and below the libraries, so a running process lists it first too. */
  get program(): Module | undefined {
    const isProgram = ({ module }: Mapping): boolean =>
      module.kind === 'file' && mayBeProgram(module.path);
    for (const mapping of this.inherited.values()) if (isProgram(mapping)) return mapping.module;
    return this.history.find(({ mapping }) => isProgram(mapping))?.mapping.module;
  }

  get everMapped(): Mapping[] {
    const mappings = new Set(this.inherited.values());
    for (const { mapping } of this.history) mappings.add(mapping);
    return [...mappings];
  }

  add(time: number, mapping: Mapping): void {
    this.history.push({ time: Math.max(time, this.history.at(-1)?.time ?? 0), mapping });
  }
}
