import { mayBeStub } from '../elf/code-search.ts';
import type { Placed } from '../elf/placement.ts';
import type { Module } from './modules/module.ts';

export interface Placement {
  readonly module: Module;
  /** The runtime address of module offset 0. */
  readonly origin: number;
  /** As it was first mapped, before any other took a part of it. */
  readonly placed: Placed;
}

/** What is mapped, wherever that is. */
export interface Content extends Pick<Placed, 'offset' | 'segment'> {
  module: Module;
  isCopy: boolean;
  /** For an import, where the placement takes opening the binary, which waits until a stack reaches it. */
  place?: (mapping: WholeMapping) => Placement;
}

/** Executable memory, or what is left of it. User addresses are below 2^53, so plain numbers hold them exactly. */
export interface Mapping {
  readonly start: number;
  readonly end: number;
  readonly module: Module;
  readonly whole: WholeMapping;
}

/** There may be millions, so it holds little more than its addresses. */
export class WholeMapping implements Mapping, Placement {
  readonly start: number;
  readonly end: number;
  readonly module: Module;
  readonly whole: WholeMapping = this;
  readonly content: Content;
  origin = 0;

  constructor(start: number, end: number, content: Content) {
    this.start = start;
    this.end = end;
    this.module = content.module;
    this.content = content;
  }

  get placement(): Placement {
    return this.content.place?.(this) ?? this;
  }

  get placed(): Placed {
    const { offset, segment } = this.content;
    return { start: BigInt(this.start), end: BigInt(this.end), offset, segment, isInferred: false };
  }

  /** It is a short copy of a binary's code, which a JIT's own name for it goes before. */
  get mayBeStub(): boolean {
    return this.content.isCopy && mayBeStub(this);
  }
}
