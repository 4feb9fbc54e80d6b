/**
 * Functions, and the calls that were inlined into them.
 *
 * Follows DWARF 5, section 3.3:
 * https://dwarfstd.org/doc/DWARF5.pdf
 */
import { RangeIndex } from '../../support/columns.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import { Attribute, Trait } from './abbreviations.ts';
import type { Entry } from './entries.ts';
import { functionName, startLineOf } from './names.ts';
import { addRanges } from './ranges.ts';
import type { Unit } from './unit.ts';

/** A function that has code, or one place at which a function was inlined. */
export interface Scope {
  /** Where its entry starts. */
  start: number;
  /** Undefined until it is asked for, as a symbol names most functions that have code. */
  name: string | null | undefined;
  /** Null for a function in its own right. */
  caller: Scope | null;
  callFile: number;
  callLine: number;
  /** The calls inlined directly into it, by where their entries start. */
  calls: RangeIndex | undefined;
}

/** The name of the symbol that alone starts at an address. */
export type SymbolNamer = (address: number) => string | undefined;

/** The same for every copy of one function, inlined or not. */
function originKey(entry: Entry): number | undefined {
  const origin = entry.value(Attribute.origin);
  return origin === undefined ? undefined : 64 * origin + entry.form(Attribute.origin);
}

/** A unit's functions, by address. What is inside one is read when an address first falls in it. */
export class Scopes {
  private readonly unit: Unit;
  private readonly functions = new RangeIndex();
  private readonly opened = new Map<number, Scope>();
  /** By a reference to the inlined function, which all its calls share. */
  private names: Map<number, string | null> | undefined;
  /** By the same reference: where a copy that was not inlined starts. */
  private copies: Map<number, number> | undefined;
  private readonly symbolAt: SymbolNamer;

  constructor(unit: Unit, symbolAt: SymbolNamer) {
    this.unit = unit;
    this.symbolAt = symbolAt;
    // Siblings cannot be jumped to: a lambda's code is described inside its type, inside a function.
    const entry = unit.entryAt(unit.firstEntry);
    while (entry.seek(Trait.function, 0)) addRanges(entry, this.functions, entry.start);
  }

  /** The innermost. */
  at(address: number): Scope | null {
    let scope: Scope | null = null;
    let start = this.functions.find(address);
    for (let depth = 0; start !== undefined; depth++) {
      // Each level passes over the levels within it, so damage must not nest them without bound.
      if (depth > LIMITS.inlining.most)
        requireWithin(LIMITS.inlining, depth, this.unit.list.sections('info').name);
      scope = this.opened.get(start) ?? this.open(start, scope);
      start = scope.calls?.find(address);
    }
    return scope;
  }

  private open(start: number, caller: Scope | null): Scope {
    const entry = this.unit.entryAt(start);
    const scope: Scope = {
      start,
      name: undefined,
      caller,
      callFile: entry.value(Attribute.callFile) ?? -1,
      callLine: entry.value(Attribute.callLine) ?? 0,
      calls: undefined,
    };
    // Kept before it is complete, so that damage within it is met only once.
    this.opened.set(start, scope);
    while (entry.seek(Trait.function | Trait.inlinedCall, 0)) {
      if (entry.traits & Trait.inlinedCall)
        addRanges(entry, (scope.calls ??= new RangeIndex()), entry.start);
      entry.skipChildren();
    }
    return scope;
  }

  nameOf(scope: Scope): string | null {
    if (scope.name !== undefined) return scope.name;
    scope.name = null;
    const entry = this.unit.entryAt(scope.start);
    const key = originKey(entry);
    if (key === undefined) return (scope.name = functionName(entry, () => undefined));
    let name = (this.names ??= new Map<number, string | null>()).get(key);
    if (name === undefined)
      this.names.set(key, (name = functionName(entry, () => this.symbolOfCopy(key))));
    return (scope.name = name);
  }

  startLineOf(scope: Scope): number {
    return startLineOf(this.unit.entryAt(scope.start));
  }

  private symbolOfCopy(key: number): string | undefined {
    if (this.copies === undefined) {
      this.copies = new Map();
      const { sorted } = this.functions;
      for (let position = 0; position < sorted.count; position++) {
        const origin = originKey(this.unit.entryAt(sorted.valueAt(position)));
        if (origin !== undefined) this.copies.set(origin, sorted.startAt(position));
      }
    }
    const address = this.copies.get(key);
    return address === undefined ? undefined : this.symbolAt(address);
  }
}
