import { Cursor } from '../../binary/cursor.ts';
import { Column, lastAtOrBefore } from '../../support/columns.ts';
import { readUnitLength } from './forms.ts';
import { LineHeader } from './line-header.ts';
import { isDiscarded, RangeIndex } from './ranges.ts';
import type { Unit } from './unit.ts';

const Opcode = {
  extended: 0,
  copy: 1,
  advancePc: 2,
  advanceLine: 3,
  setFile: 4,
  constAddPc: 8,
  fixedAdvancePc: 9,
};
const Extended = { endSequence: 1, setAddress: 2 };

export interface SourcePlace {
  file: string | null;
  line: number | null;
}

/** One unit's line program, run once into columns. */
export class LineTable {
  readonly header: LineHeader;
  private readonly addresses = new Column(Float64Array);
  private readonly files = new Column(Uint32Array);
  private readonly lines = new Column(Uint32Array);
  private readonly sequences = new RangeIndex();
  /** The first row of each sequence, and one more for the end of the last. */
  private readonly firstRows = [0];

  constructor(unit: Unit, offset: number) {
    const bytes = unit.list.sections('line');
    const prefix = Cursor.upTo(bytes, offset, 12);
    const { end, offsetBytes } = readUnitLength(prefix);
    const cursor = bytes.cursor(prefix.offset, end - prefix.offset);
    this.header = new LineHeader(unit, cursor, offsetBytes);
    while (cursor.remaining > 0) this.runSequence(cursor);
  }

  private addRow(address: number, file: number, line: number): void {
    this.addresses.push(address);
    this.files.push(file);
    this.lines.push(line);
  }

  private runSequence(cursor: Cursor): void {
    const { instructionBytes, lineBase, lineRange, operandCounts } = this.header;
    const firstSpecial = operandCounts.length + 1;
    // The first file is number 1 even in DWARF 5, where there is a file 0.
    let [address, file, line] = [0, 1, 1];
    while (cursor.remaining > 0) {
      const opcode = cursor.u8();
      if (opcode >= firstSpecial) {
        address += Math.floor((opcode - firstSpecial) / lineRange) * instructionBytes;
        line += lineBase + ((opcode - firstSpecial) % lineRange);
        this.addRow(address, file, line);
      } else if (opcode === Opcode.copy) this.addRow(address, file, line);
      else if (opcode === Opcode.advanceLine) line += cursor.sleb();
      else if (opcode === Opcode.setFile) file = cursor.uleb();
      else if (opcode === Opcode.advancePc) address += cursor.uleb() * instructionBytes;
      else if (opcode === Opcode.fixedAdvancePc) address += cursor.u16();
      else if (opcode === Opcode.constAddPc) {
        address += Math.floor((255 - firstSpecial) / lineRange) * instructionBytes;
      } else if (opcode === Opcode.extended) {
        const next = cursor.uleb() + cursor.position;
        const extended = cursor.u8();
        if (extended === Extended.setAddress) address = cursor.distance64();
        cursor.position = next;
        if (extended === Extended.endSequence) return this.endSequence(address);
      } else {
        for (let count = operandCounts[opcode - 1]; count > 0; count--) cursor.uleb();
      }
    }
  }

  private endSequence(end: number): void {
    const sequence = this.firstRows.length - 1;
    const first = this.firstRows[sequence];
    const start = this.addresses.values[first];
    if (first < this.addresses.length && !isDiscarded(start))
      this.sequences.add(start, end, sequence);
    this.firstRows.push(this.addresses.length);
  }

  /** Line 0, which compilers give to code from no one line, is null. */
  place(file: number, line: number): SourcePlace {
    return { file: this.header.path(file), line: line === 0 ? null : line };
  }

  at(address: number): SourcePlace | undefined {
    const sequence = this.sequences.find(address);
    if (sequence === undefined) return undefined;
    const [first, end] = [this.firstRows[sequence], this.firstRows[sequence + 1]];
    const row =
      first + lastAtOrBefore(end - first, (each) => this.addresses.values[first + each], address);
    return this.place(this.files.values[row], this.lines.values[row]);
  }
}
