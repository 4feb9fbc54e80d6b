import { hex, WORD_RANGE } from '../../../bytes/addresses.ts';
import { RuntimeFault } from '../../../process/runtime/faults.ts';
import type { Layout } from '../../../process/runtime/layout.ts';
import type { Structures } from '../../../process/runtime/structures.ts';

/** V8 marks a pointer into its heap by the lowest bit. */
export const isTagged = (value: number): boolean =>
  value > 0xffff && value <= Number.MAX_SAFE_INTEGER && value % 8 === 1;

/** V8 takes memory in such pages. */
export const PAGE_BYTES = 256 << 10;
export const BYTE_ARRAYS = ['ByteArray', 'TrustedByteArray'];
/** The tables of the largest function that V8 compiles are smaller. */
const LONGEST_TABLE = 2 << 20;

export function torn(sentence: string): never {
  throw new RuntimeFault('torn', sentence);
}

/** Reads V8's objects, which go by their untagged addresses. A small integer is the high half of its word. */
export class Heap {
  readonly structures: Structures;
  readonly layout: Layout;

  constructor(structures: Structures) {
    [this.structures, this.layout] = [structures, structures.layout];
  }

  /** Undefined if the field holds no pointer. */
  maybeObject(base: number, field: string): number | undefined {
    const value = this.structures.field(base, field);
    return isTagged(value) ? value - 1 : undefined;
  }

  /** The layout gives each type's number under its bare name. With `types`, it must be of one of them. */
  object(base: number, field: string, ...types: string[]): number {
    const object = this.maybeObject(base, field) ?? torn(`${field} holds no object.`);
    return types.length > 0 ? this.expect(object, ...types) : object;
  }

  integer(base: number, field: string): number {
    const value = this.structures.field(base, field) / WORD_RANGE;
    return Number.isInteger(value) ? value | 0 : torn(`${field} holds no small integer.`);
  }

  /** Undefined for an integer, or a weak reference that has been cleared. */
  element(array: number, index: number, what: string): number | undefined {
    const value = this.structures.at(array + this.layout.get('Array.data') + 8 * index, what);
    const strong = value % 8 === 3 ? value - 2 : value;
    return isTagged(strong) ? strong - 1 : undefined;
  }

  /** An object that is being moved has its new address in place of its map, and so has no type. */
  typeOf(object: number): number {
    return this.structures.field(this.object(object, 'HeapObject.map'), 'Map.instance_type', 2);
  }

  isOneOf(type: number, ...names: string[]): boolean {
    for (const name of names)
      if (this.layout.has(name) && this.layout.get(name) === type) return true;
    return false;
  }

  is(object: number, ...names: string[]): boolean {
    return this.isOneOf(this.typeOf(object), ...names);
  }

  expect(object: number, ...names: string[]): number {
    return this.is(object, ...names) ? object : torn(`No ${names[0]} is at ${hex(object)}.`);
  }

  /** The contents of an array of bytes, which start at the field `from`. */
  bytesOf(array: number, what: string, from = 'Array.data'): Buffer {
    const length = this.integer(array, 'Array.length');
    if (length < 0 || length > LONGEST_TABLE) torn(`${what} has an impossible length.`);
    return this.structures.bytes(array + this.layout.get(from), length, what);
  }
}
