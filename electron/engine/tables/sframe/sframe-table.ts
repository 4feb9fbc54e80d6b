import { architectureOf } from '../../arch/architectures.ts';
import type { Architecture } from '../../arch/rules/architecture.ts';
import { deltaOf } from '../../arch/rules/spelling.ts';
import { elfAddressPrinter, hex, type FileOffset } from '../../bytes/addresses.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { PT } from '../../elf/elf-headers.ts';
import { FormatError } from '../../support/errors.ts';
import { finish, type Work } from '../../support/work.ts';
import { ListingBuilder } from '../rows/listing-builder.ts';
import {
  findEntry,
  SortedEntries,
  type RecordListing,
  type RowVisitor,
  type TableEntry,
  type UnwindTable,
} from '../rows/unwind-table.ts';
import { readRows, type SframeRow } from './rows.ts';
import { SframeSection } from './section.ts';

const ENTRIES_PER_STEP = 2048;

class SframeTable implements UnwindTable {
  readonly source = 'sframe';
  readonly file: string;
  readonly fileOffset: FileOffset;
  readonly size: number;
  private readonly elf: ElfFile;
  private readonly arch: Architecture;
  private readonly section: SframeSection;
  private entries: SortedEntries | undefined;

  constructor(elf: ElfFile, section: SframeSection, fileOffset: FileOffset) {
    this.elf = elf;
    this.arch = architectureOf(elf.header.machine);
    this.section = section;
    this.file = elf.name;
    this.fileOffset = fileOffset;
    this.size = section.bytes.size;
  }

  find(address: number): TableEntry | undefined {
    return findEntry(this.entries ?? finish(this.index()), address);
  }

  private isInFile({ start, end }: TableEntry): boolean {
    return end - start <= this.elf.source.size && this.elf.loadAt(end - 1) !== undefined;
  }

  *index(): Work<SortedEntries> {
    if (this.entries) return this.entries;
    const { section } = this;
    const entries = new SortedEntries();
    for (let index = 0; index < section.functionCount; index++) {
      if (index % ENTRIES_PER_STEP === 0) yield index / section.functionCount;
      const offset = section.entryOffset(index);
      try {
        const func = section.function(offset);
        if (func.blockBytes > 0 && !this.isInFile(func)) {
          throw new FormatError(
            section.bytes.name,
            offset,
            'a repeating block runs out of the file',
          );
        }
        if (func.end > func.start) entries.add(func);
      } catch (error) {
        if (!(error instanceof FormatError)) throw error;
        if (!entries.addDamage(offset, error.problem)) break;
      }
    }
    return (this.entries = entries);
  }

  rows(entry: TableEntry, visit: RowVisitor): void {
    const func = this.section.function(entry.offset);
    const step = func.blockBytes || Infinity;
    for (let block = func.start; block < func.end; block += step) {
      const blockEnd = Math.min(func.end, block + step);
      let last: SframeRow | undefined;
      const visitLast = (until: number): boolean => {
        const [start, end] = [block + (last?.start ?? 0), Math.min(until, blockEnd)];
        return last !== undefined && start < end && visit(start, end, last.rule) === true;
      };
      for (const row of readRows(this.section, func, this.arch)) {
        if (visitLast(block + row.start)) return;
        last = row;
      }
      if (visitLast(blockEnd)) return;
    }
  }

  describe(entry: TableEntry): RecordListing[] {
    const { section, arch } = this;
    const func = section.function(entry.offset);
    const address = elfAddressPrinter(this.elf.base);
    const title = `SFrame version ${section.version} function at ${hex(func.offset)}`;
    const record = new ListingBuilder(title, section.bytes, func.offset);
    record.add(section.entryBytes, `covers ${address(func.start)}..${address(func.end)}`);

    const traits = [
      `${func.rowCount} rows`,
      func.blockBytes > 0 && `repeating every ${func.blockBytes} bytes`,
      func.isFlexible && 'flexible',
      func.isSignalFrame && 'a signal frame',
    ];
    const rows = new ListingBuilder(
      `Rows at ${hex(func.attributesOffset)}`,
      section.bytes,
      func.attributesOffset,
    );
    rows.addUpTo(func.rowsOffset, traits.filter(Boolean).join(', '));
    for (const { start, rule, next } of readRows(section, func, arch)) {
      if (rows.isFull) break;
      const { cfa, ra, fp } = deltaOf(rule, arch).text;
      const text = `from +${start}: cfa ${cfa}, ra ${ra}${rule.signedReturn ? ' (signed)' : ''}, fp ${fp}`;
      rows.addUpTo(next, text, func.blockBytes > 0 ? undefined : address(func.start + start));
    }
    return [record.done(), rows.done()];
  }
}

export function openSframe(elf: ElfFile): UnwindTable | undefined {
  const section = elf.section('.sframe');
  const place = elf.sections.length > 0 ? section : elf.segment(PT.GNU_SFRAME);
  if (place === undefined) return undefined;
  const start = elf.relative(place.address);
  const size = 'size' in place ? place.size : place.fileSize;
  const bytes = section ? elf.sectionSource(section) : elf.loadedSource('.sframe', start, size);
  return (
    bytes && new SframeTable(elf, new SframeSection(bytes, start, elf.header.machine), place.offset)
  );
}
