/** The tables in which libjvm describes its own C++ types, for debuggers. */
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import { readCString } from './c-string.ts';

export const TABLE_PREFIX = 'gHotSpotVM';
const MOST_ENTRIES = 8192;

export interface VmField {
  /** An offset, or a static field's address. */
  place: number;
  /** Of its C++ type. */
  type: string;
}

export class VmTables {
  private readonly memory: Structures;
  private readonly symbols: Map<string, number>;
  private readonly origin: number;

  constructor(memory: Structures, symbols: Map<string, number>, origin: number) {
    [this.memory, this.symbols, this.origin] = [memory, symbols, origin];
    if (symbols.size === 0)
      throw new RuntimeFault(
        'unknown-version',
        "This libjvm.so does not describe itself as HotSpot's does.",
      );
  }

  private exported(name: string): number {
    const offset = this.symbols.get(TABLE_PREFIX + name);
    if (offset === undefined)
      throw new RuntimeFault('unknown-version', `This JVM does not export ${TABLE_PREFIX}${name}.`);
    return this.memory.at(this.origin + offset, TABLE_PREFIX + name);
  }

  private text(address: number): string {
    const pointer = this.memory.at(address, 'A name in libjvm');
    return pointer === 0 ? '' : readCString(this.memory, pointer, 'A name in libjvm');
  }

  /** Each entry's address and type name. A null name ends the table. */
  private *entries(kind: 'Struct' | 'Type'): Generator<[number, string]> {
    const [first, stride] = [this.exported(`${kind}s`), this.exported(`${kind}EntryArrayStride`)];
    const nameAt = this.exported(`${kind}EntryTypeNameOffset`);
    for (let index = 0; index < MOST_ENTRIES; index++) {
      const name = this.text(first + index * stride + nameAt);
      if (name === '') return;
      yield [first + index * stride, name];
    }
    throw new RuntimeFault('torn', `${TABLE_PREFIX}${kind}s has no end.`);
  }

  /** By names such as `CodeBlob._size`. */
  fields(): Map<string, VmField> {
    const [name, type, isStatic, offset, address] = [
      ...['FieldName', 'TypeString', 'IsStatic', 'Offset', 'Address'],
    ].map((part) => this.exported(`StructEntry${part}Offset`));
    const fields = new Map<string, VmField>();
    for (const [at, owner] of this.entries('Struct')) {
      const place = this.memory.at(at + isStatic, 'An entry', 4) ? address : offset;
      const field = { place: this.memory.at(at + place, 'An entry'), type: this.text(at + type) };
      fields.set(`${owner}.${this.text(at + name)}`, field);
    }
    return fields;
  }

  sizes(): Map<string, number> {
    const size = this.exported('TypeEntrySizeOffset');
    const sizes = new Map<string, number>();
    for (const [at, name] of this.entries('Type'))
      sizes.set(name, this.memory.at(at + size, 'An entry'));
    return sizes;
  }
}
