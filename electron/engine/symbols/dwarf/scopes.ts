import { demangle } from '../demangle.ts';
import { Attribute, Entry, Tag } from './entries.ts';
import { RangeIndex, visitRanges } from './ranges.ts';
import type { Unit } from './unit.ts';

/** An origin may itself have one, and damage could make a cycle of them. */
const LONGEST_ORIGIN_CHAIN = 16;

/** A function that has code, or one place at which a function was inlined. */
export interface Scope {
  offset: number;
  /** Null for a function in its own right. */
  caller: Scope | null;
  callFile: number;
  callLine: number;
  name?: string | null;
}

/** A unit's functions and inlined calls, by address. */
export class Scopes {
  private readonly unit: Unit;
  private readonly scopes: Scope[] = [];
  private readonly ranges = new RangeIndex();

  constructor(unit: Unit) {
    this.unit = unit;
    const entry = new Entry();
    const enclosing: (Scope | null)[] = [];
    const addRange = (start: number, end: number): void =>
      this.ranges.add(start, end, this.scopes.length - 1);
    let current: Scope | null = null;
    for (const cursor = unit.cursorAt(unit.firstEntry); cursor.remaining > 0;) {
      const { offset } = cursor;
      const { tag, hasChildren } = entry.read(cursor, unit.abbreviations, unit);
      if (tag === 0) current = enclosing.pop() ?? null;
      if (hasChildren) enclosing.push(current);
      if (tag !== Tag.subprogram && tag !== Tag.inlinedSubroutine) continue;
      if (!entry.has(Attribute.lowPc) && !entry.has(Attribute.ranges)) continue;
      const scope: Scope = {
        offset,
        caller: tag === Tag.subprogram ? null : current,
        callFile: entry.value(Attribute.callFile) ?? -1,
        callLine: entry.value(Attribute.callLine) ?? 0,
      };
      this.scopes.push(scope);
      visitRanges(unit, entry, addRange);
      if (hasChildren) current = scope;
    }
  }

  /** The innermost. */
  at(address: number): Scope | null {
    return this.scopes[this.ranges.find(address) ?? -1] ?? null;
  }

  nameOf(scope: Scope): string | null {
    if (scope.name === undefined) scope.name = this.readName(scope.offset);
    return scope.name;
  }

  /** The linkage name has the scopes and the parameters, so it is preferred wherever it is. */
  private readName(offset: number): string | null {
    let plain: string | undefined;
    let place: ReturnType<Unit['reference']> = { unit: this.unit, offset };
    for (let count = 0; place && count < LONGEST_ORIGIN_CHAIN; count++) {
      const unit: Unit = place.unit;
      const entry = unit.entryAt(place.offset);
      const linkage = unit.text(entry, Attribute.linkageName);
      if (linkage !== undefined) return demangle(linkage);
      plain ??= unit.text(entry, Attribute.name);
      place = unit.reference(entry, Attribute.origin);
    }
    return plain ?? null;
  }
}
