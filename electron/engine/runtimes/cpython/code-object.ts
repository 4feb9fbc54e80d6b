import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import type { Place } from '../../unwind/language.ts';
import { lineByLocations, lineByPairs } from './line-table.ts';
import { StateBit } from './versions.ts';

export const LONGEST_NAME = 4096;
/** Beyond this much of its table, a function has no lines. */
export const LONGEST_LINE_TABLE = 64 << 10;
const LAST_CODE_POINT = 0x10ffff;

/** 3.10 keeps no qualified name in its code. */
export function nameField(layout: Layout): string {
  return layout.has('code_object.qualname') ? 'code_object.qualname' : 'code_object.name';
}

function readString(structures: Structures, address: number): string {
  const { layout } = structures;
  const length = structures.field(address, 'unicode_object.length');
  const state =
    structures.field(address, 'unicode_object.state', 4) >>>
    layout.get('unicode_object.kind_shift');
  const width = state & StateBit.kind;
  if (length > LONGEST_NAME || !(state & StateBit.compact) || ![1, 2, 4].includes(width))
    throw new RuntimeFault('unnamed', "A code object's name is not a plain string.");
  const header = state & StateBit.ascii ? 'asciiobject_size' : 'compactunicodeobject_size';
  const start = address + layout.get(`unicode_object.${header}`);
  const bytes = structures.bytes(start, length * width, 'its characters');
  if (width < 4) return bytes.toString(width === 1 ? 'latin1' : 'utf16le');
  const points = Array.from({ length }, (_, at) =>
    Math.min(LAST_CODE_POINT, bytes.readUInt32LE(4 * at)),
  );
  return String.fromCodePoint(...points);
}

function readLineTable(structures: Structures, code: number): Buffer {
  const table = structures.field(code, 'code_object.linetable');
  const size = Math.min(LONGEST_LINE_TABLE, structures.field(table, 'bytes_object.ob_size'));
  return structures.bytes(table + structures.layout.get('bytes_object.ob_sval'), size, 'its lines');
}

/** A `PyCodeObject`: one function's name, file and lines. */
export class CodeObject {
  readonly name: string;
  readonly file: string;
  /** How many instructions it has. 3.10 keeps those elsewhere. */
  readonly units: number;
  private readonly firstLine: number;
  private readonly table: Buffer | undefined;
  private readonly hasLocations: boolean;
  private readonly byUnit = new Map<number, Place>();
  private readonly byLine = new Map<number | null, Place>();

  constructor(structures: Structures, address: number) {
    const { layout } = structures;
    this.name = readString(structures, structures.field(address, nameField(layout)));
    this.file = readString(structures, structures.field(address, 'code_object.filename'));
    this.firstLine = structures.field(address, 'code_object.firstlineno', 4) | 0;
    this.hasLocations = layout.has('code_object.co_code_adaptive');
    this.units = this.hasLocations ? structures.field(address, 'bytes_object.ob_size') : Infinity;
    const table = orFault(() => readLineTable(structures, address));
    this.table = table instanceof RuntimeFault ? undefined : table;
  }

  /** The interpreter puts this under an `__init__`, to check what that returns. No traceback shows it. */
  get isShim(): boolean {
    return this.name === '__init__' && this.file === '__init__';
  }

  private lineAt(unit: number): number | null {
    const { table, firstLine } = this;
    if (table === undefined) return null;
    if (unit < 0) return firstLine;
    const line = (this.hasLocations ? lineByLocations : lineByPairs)(table, firstLine, unit);
    // A module's first instruction is at line 0.
    return line === null ? null : Math.max(1, line);
  }

  /** A frame that has not begun is at -1. */
  placeAt(unit: number): Place {
    let place = this.byUnit.get(unit);
    if (place) return place;
    const [line, { name, file }] = [this.lineAt(unit), this];
    place = this.byLine.get(line) ?? { script: file, frames: [{ function: name, file, line }] };
    this.byLine.set(line, place);
    this.byUnit.set(unit, place);
    return place;
  }
}
