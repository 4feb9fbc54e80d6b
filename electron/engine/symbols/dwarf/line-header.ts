import type { Cursor } from '../../binary/cursor.ts';
import { Attribute } from './entries.ts';
import { Form, readOffset, readValue, type Encoding } from './forms.ts';
import type { Unit } from './unit.ts';

const Content = { path: 1, directory: 2 };

interface NamedEntry {
  /** Read when it is asked for: most of a unit's files hold no code. */
  name: () => string;
  directory: number;
}

/** The parameters of a line program, and its files. */
export class LineHeader implements Encoding {
  readonly version: number;
  readonly offsetBytes: number;
  readonly instructionBytes: number;
  readonly lineBase: number;
  readonly lineRange: number;
  /** How many operands each standard opcode takes. Opcodes past these are special. */
  readonly operandCounts: Uint8Array;
  private readonly unit: Unit;
  private readonly directories: NamedEntry[];
  private readonly files: NamedEntry[];
  private readonly paths: (string | undefined)[] = [];

  /** The cursor is after the length, and is left at the program. */
  constructor(unit: Unit, cursor: Cursor, offsetBytes: number) {
    this.unit = unit;
    this.offsetBytes = offsetBytes;
    this.version = cursor.u16();
    if (this.version < 2 || this.version > 5)
      cursor.fail(`line table version ${this.version} is unknown`);
    if (this.version === 5) cursor.skip(2);
    const program = readOffset(cursor, this) + cursor.position;
    this.instructionBytes = cursor.u8();
    this.lineBase = cursor.skip(this.version >= 4 ? 2 : 1).i8();
    this.lineRange = cursor.u8() || cursor.fail('the line range is zero');
    this.operandCounts = cursor.take(cursor.u8() - 1);
    const isDescribed = this.version === 5;
    this.directories = isDescribed ? this.readDescribed(cursor) : readPlain(cursor, false);
    this.files = isDescribed ? this.readDescribed(cursor) : readPlain(cursor, true);
    cursor.position = program;
  }

  private readDescribed(cursor: Cursor): NamedEntry[] {
    const fields = Array.from({ length: cursor.u8() }, () => [cursor.uleb(), cursor.uleb()]);
    const count = cursor.uleb();
    if (count > cursor.remaining) cursor.fail('there are more files than bytes');
    return Array.from({ length: count }, () => {
      const entry: NamedEntry = { name: () => '', directory: 0 };
      for (const [content, form] of fields) {
        const value = form === Form.string ? cursor.string() : readValue(cursor, form, this);
        if (content === Content.directory) entry.directory = Number(value);
        if (content !== Content.path) continue;
        entry.name = () =>
          typeof value === 'string' ? value : (this.unit.string(form, value) ?? '');
      }
      return entry;
    });
  }

  path(number: number): string | null {
    const file = number >= 0 ? this.files.at(number) : undefined;
    if (file === undefined || (number === 0 && this.version < 5)) return null;
    if (this.paths[number] === undefined) {
      const root = this.unit.text(this.unit.root, Attribute.directory) ?? '';
      const parts = [root, this.directories.at(file.directory)?.name() ?? '', file.name()];
      // In DWARF 5, directory 0 is the unit's own.
      if (this.version === 5 && file.directory === 0) parts.shift();
      const first = Math.max(
        0,
        parts.findLastIndex((part) => part.startsWith('/')),
      );
      this.paths[number] = parts.slice(first).filter(Boolean).join('/').replaceAll('//', '/');
    }
    return this.paths[number];
  }
}

/** Before DWARF 5, a list counts from 1 and ends with an empty name. */
function readPlain(cursor: Cursor, hasDetails: boolean): NamedEntry[] {
  const entries: NamedEntry[] = [{ name: () => '', directory: 0 }];
  for (;;) {
    const name = cursor.string();
    if (name === '') return entries;
    const [directory = 0] = hasDetails ? [cursor.uleb(), cursor.uleb(), cursor.uleb()] : [];
    entries.push({ name: () => name, directory });
  }
}
