import { architectureOf } from '../../arch/architectures.ts';
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { FileOffset } from '../../bytes/addresses.ts';
import { SliceSource } from '../../bytes/byte-source.ts';
import type { OpenCache } from '../../elf/answer-cache.ts';
import { readDebugSection } from '../../elf/debug-sections.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { attempt, FormatError } from '../../support/errors.ts';
import { KeptRecords, NOT_KEPT } from '../../support/kept-records.ts';
import { memoized, MOST_FUNCTIONS } from '../../support/memoized.ts';
import { finish, type Work } from '../../support/work.ts';
import {
  findEntry,
  type SortedEntries,
  type RecordListing,
  type RowVisitor,
  type TableEntry,
  type UnwindTable,
} from '../rows/unwind-table.ts';
import { Interpreter } from './interpreter.ts';
import { listFde } from './listing.ts';
import { CfiRecords, type CfiDialect } from './records.ts';
import { scanEntries } from './scan.ts';
import { SearchHeader } from './search-header.ts';

/** A smaller table is scanned about as soon as an entry of the cache is read. */
const LONG_SCAN_BYTES = 128 << 10;

/** `.eh_frame` or `.debug_frame`. */
export class CfiTable implements UnwindTable {
  readonly source: CfiDialect;
  readonly file: string;
  readonly fileOffset: FileOffset | null;
  readonly size: number;
  caveat: string | null = null;
  private readonly arch: Architecture;
  readonly records: CfiRecords;
  private readonly header: SearchHeader | undefined;
  private readonly interpreter: Interpreter;
  private readonly cached: OpenCache | undefined;
  /** Addresses that a scan of the whole section has shown to have no entry. */
  private gaps: KeptRecords | null | undefined;
  private entries: SortedEntries | undefined;
  private readonly entryAt = memoized((offset): TableEntry | undefined => {
    const fde = attempt(() => this.records.fde(offset));
    return fde && { start: fde.start, end: fde.end, offset };
  }, MOST_FUNCTIONS);

  constructor(
    elf: ElfFile,
    records: CfiRecords,
    at: FileOffset | null,
    header?: SearchHeader,
    cached?: OpenCache,
  ) {
    this.cached = records.bytes.size > LONG_SCAN_BYTES ? cached : undefined;
    this.source = records.dialect;
    this.file = elf.name;
    this.fileOffset = at;
    this.size = records.bytes.size;
    this.arch = architectureOf(elf.header.machine);
    this.records = records;
    this.header = header;
    this.interpreter = new Interpreter(records, this.arch);
  }

  find(address: number): TableEntry | undefined {
    // The header saves scanning the section, but only the section is believed.
    const offset = attempt(() => this.header?.candidate(address));
    const entry = offset === undefined ? undefined : this.entryAt(offset);
    if (entry && entry.start <= address && address < entry.end) return entry;
    if (this.gaps === undefined) this.gaps = KeptRecords.of(this.cached?.('gaps')) ?? null;
    if (this.gaps && this.gaps.find(address) !== NOT_KEPT) return undefined;
    const index = finish(this.index());
    const found = findEntry(index, address);
    const [first] = index.damage;
    if (found === undefined && first) {
      this.caveat ??= `${new FormatError(this.records.bytes.name, first.offset, first.problem).message} Code that seems to have no rule may have had it there. Copy or build the file again.`;
    } else if (found === undefined) this.gaps?.add(address, []);
    return found;
  }

  *index(): Work<SortedEntries> {
    return (this.entries ??= yield* scanEntries(this.records));
  }

  rows(entry: TableEntry, visit: RowVisitor, everyRegister = false): void {
    this.interpreter.rows(this.records.fde(entry.offset), visit, everyRegister);
  }

  describe(entry: TableEntry): RecordListing[] {
    return listFde(this.records, this.records.fde(entry.offset), this.arch);
  }
}

export function openDebugFrame(elf: ElfFile | undefined): CfiTable | undefined {
  const section = elf && readDebugSection(elf, 'frame');
  if (elf === undefined || section === undefined) return undefined;
  const records = new CfiRecords('debug_frame', section.bytes, elf.base, 0);
  return new CfiTable(elf, records, section.fileOffset);
}

export function openEhFrame(elf: ElfFile, cached?: OpenCache): CfiTable | undefined {
  const header = attempt(() => SearchHeader.read(elf));
  const section = elf.section('.eh_frame');
  if (section) {
    const start = elf.relative(section.address);
    const records = new CfiRecords('eh_frame', elf.sectionSource(section), elf.base, start);
    return new CfiTable(elf, records, section.offset, header, cached);
  }
  const rest = header && elf.loadedSource('.eh_frame', header.framesStart);
  if (header === undefined || rest === undefined) return undefined;
  const size = measure(new CfiRecords('eh_frame', rest, elf.base, header.framesStart), header);
  const bytes = new SliceSource(rest.name, rest, 0, size);
  const records = new CfiRecords('eh_frame', bytes, elf.base, header.framesStart);
  return new CfiTable(elf, records, elf.fileOffsetOf(header.framesStart) ?? null, header, cached);
}

/** Without section headers, nothing states the table's size: it ends with its last record. */
function measure(records: CfiRecords, header: SearchHeader): number {
  let offset = 0;
  for (let index = 0; index < header.count; index++) {
    const listed = header.fdeOffset(index);
    if (listed < records.bytes.size) offset = Math.max(offset, listed);
  }
  for (;;) {
    const record = attempt(() => records.header(offset));
    if (!record || (record.cieOffset !== null && !attempt(() => records.fde(offset)))) break;
    offset = record.nextOffset;
  }
  return offset;
}
