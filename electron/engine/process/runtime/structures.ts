import { hex, WORD_RANGE, type Hex } from '../../bytes/addresses.ts';
import { RuntimeFault } from './faults.ts';
import type { Layout } from './layout.ts';
import type { ReadTime, TargetMemory } from './target-memory.ts';

/** No name, table or script that we read is longer. */
export const LONGEST_READ = 16 << 20;

/** One read of a runtime's memory, as an explanation shows it. */
export interface FieldRead {
  /** Such as `PyCodeObject.co_name`, or a description. */
  field: string;
  address: Hex;
  /** Within its structure, and where that offset came from. Both are null for what is no field. */
  offset: number | null;
  source: string | null;
  /** A number in hex, or a count of bytes. */
  value: string;
  when: ReadTime;
}

export type FieldSize = 1 | 2 | 4 | 8;

/** Reads fields by their names in a layout. What cannot be read throws a `RuntimeFault`. */
export class Structures {
  readonly layout: Layout;
  readonly memory: TargetMemory;
  private readonly log: FieldRead[] | undefined;

  /** Each read is added to `log`. */
  constructor(layout: Layout, memory: TargetMemory, log?: FieldRead[]) {
    [this.layout, this.memory, this.log] = [layout, memory, log];
  }

  /** The same layout and log, on other memory. */
  over(memory: TargetMemory): Structures {
    return new Structures(this.layout, memory, this.log);
  }

  private view(what: string, address: number, length: number): DataView {
    const isSane =
      address > 0 &&
      length >= 0 &&
      length <= LONGEST_READ &&
      Number.isSafeInteger(address + length);
    const view = isSane ? this.memory.read(address, length) : undefined;
    if (view) return view;
    const place = isSane ? ` at ${hex(address)}` : ', as its address or length is impossible';
    throw new RuntimeFault(isSane ? 'unreadable' : 'torn', `${what} could not be read${place}.`);
  }

  private note(field: string, address: number, offset: number | null, value: string): void {
    const source = offset === null ? null : this.layout.sourceOf(field);
    this.log?.push({ field, address: hex(address), offset, source, value, when: this.memory.when });
  }

  private unsigned(what: string, address: number, size: FieldSize, offset: number | null): number {
    const view = this.view(what, address, size);
    let value = size < 4 ? view.getUint8(0) : view.getUint32(0, true);
    if (size === 2) value = view.getUint16(0, true);
    if (size === 8) value += view.getUint32(4, true) * WORD_RANGE;
    if (this.log)
      this.note(what, address, offset, hex(size === 8 ? view.getBigUint64(0, true) : value));
    return value;
  }

  /** Unsigned, and rounded above 2^53, where no address lies. */
  field(base: number, name: string, size: FieldSize = 8): number {
    const offset = this.layout.get(name);
    return this.unsigned(name, base + offset, size, offset);
  }

  /** The same for what is no field of the layout, such as an array's element. */
  at(address: number, what: string, size: FieldSize = 8): number {
    return this.unsigned(what, address, size, null);
  }

  /** The caller owns them. */
  bytes(address: number, length: number, what: string): Buffer {
    if (length === 0) return Buffer.alloc(0);
    const { buffer, byteOffset } = this.view(what, address, length);
    if (this.log) this.note(what, address, null, `${length} bytes`);
    return Buffer.from(new Uint8Array(buffer, byteOffset, length));
  }
}
