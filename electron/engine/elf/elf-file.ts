import {
  elfAddress,
  toElfAddress,
  toModuleOffset,
  type ElfAddress,
  type FileOffset,
} from '../bytes/addresses.ts';
import { FileSource, SliceSource, type ByteSource } from '../bytes/byte-source.ts';
import { attempt, UserError } from '../support/errors.ts';
import { hexBytes } from '../support/text.ts';
import {
  PF,
  PT,
  readElfHeader,
  readSections,
  readSegments,
  SHF,
  SHT,
  type ElfHeader,
  type Section,
  type Segment,
} from './elf-headers.ts';
import { findNote, NT_GNU_BUILD_ID, readNotes } from './notes.ts';

const NT_GO_BUILD_ID = 4;
const LARGEST_NOTE_AREA = 64 << 10;
const NOTE_BYTES_SEARCHED = 1 << 20;
const NOTHING = new Uint8Array(0);

/** A load segment with its address as a module offset. */
export interface LoadSegment extends Segment {
  start: number;
}

export class ElfFile {
  readonly source: ByteSource;
  readonly header: ElfHeader;
  readonly segments: Segment[];
  readonly sections: Section[] = [];
  readonly loads: LoadSegment[];
  /** The lowest load address, from which module offsets count. */
  readonly base: ElfAddress;
  /** It has names and lines, but its code and tables stayed in the binary. */
  readonly isDebugOnly: boolean;
  /** Damage that we could read past. */
  readonly warnings: string[] = [];
  private gnuId: string | null | undefined = undefined;
  private goId: string | null | undefined = undefined;

  constructor(source: ByteSource) {
    this.source = source;
    this.header = readElfHeader(source);
    this.segments = readSegments(source, this.header);
    const loads = this.segments.filter((segment) => segment.type === PT.LOAD);
    this.base = loads.reduce(
      (lowest, { address }) => (address < lowest ? address : lowest),
      loads.at(0)?.address ?? elfAddress(0),
    );
    this.loads = loads.map((segment) => ({ ...segment, start: this.relative(segment.address) }));
    try {
      this.sections = readSections(source, this.header);
    } catch (error) {
      // The loader ignores section headers, so a program can run without sound ones.
      const whole = loads.every((load) => load.offset + load.fileSize <= source.size);
      if (!(error instanceof UserError) || loads.length === 0 || !whole) throw error;
      this.warnings.push(`${error.message} Until then it is read without its section headers.`);
    }
    this.isDebugOnly = this.sections.some(
      ({ flags, type }) => flags & SHF.EXECINSTR && type === SHT.NOBITS,
    );
  }

  static open(path: string, name = path): ElfFile {
    const source = new FileSource(path, name);
    try {
      return new ElfFile(source.allowParking());
    } catch (error) {
      source.close();
      throw error;
    }
  }

  close(): void {
    if (this.source instanceof FileSource) this.source.close();
  }

  /** Why the file can no longer be read, once that has been found. */
  get failures(): string[] {
    const failure = this.source instanceof FileSource ? this.source.failure : undefined;
    return failure ? [failure.message] : [];
  }

  get name(): string {
    return this.source.name;
  }

  relative(address: bigint): number {
    return toModuleOffset(address, this.base);
  }

  absolute(moduleOffset: number): ElfAddress {
    return toElfAddress(moduleOffset, this.base);
  }

  /** Before it is linked, every section starts at 0 and every table waits for relocation. */
  requireLinked(): void {
    if (this.header.type !== 'ET_REL') return;
    throw new UserError(
      `${this.name} is an object file, whose code has no addresses yet.`,
      'Link it first, for example with `gcc -shared`.',
    );
  }

  /** A section that has bytes in this file. A debug file keeps headers for ones that it lacks. */
  section(name: string): Section | undefined {
    return this.sections.find((s) => s.name === name && s.type !== SHT.NOBITS && s.size > 0);
  }

  segment(type: number): Segment | undefined {
    return this.segments.find((segment) => segment.type === type && segment.fileSize > 0);
  }

  /** The section's bytes as they are stored. */
  sectionSource(section: Section): ByteSource {
    const name = `${section.name} of ${this.name}`;
    return new SliceSource(name, this.source, section.offset, section.size);
  }

  loadAt(moduleOffset: number): LoadSegment | undefined {
    return this.loads.find(
      (load) => moduleOffset >= load.start && moduleOffset < load.start + load.fileSize,
    );
  }

  fileOffsetOf(moduleOffset: number): FileOffset | undefined {
    const load = this.loadAt(moduleOffset);
    return load && ((load.offset + moduleOffset - load.start) as FileOffset);
  }

  /** From an address to the end of its load segment, or `size` bytes if that is fewer. */
  loadedSource(what: string, moduleOffset: number, size = Infinity): ByteSource | undefined {
    const load = this.loadAt(moduleOffset);
    if (load === undefined) return undefined;
    const within = moduleOffset - load.start;
    const length = Math.min(size, load.fileSize - within);
    return new SliceSource(`${what} of ${this.name}`, this.source, load.offset + within, length);
  }

  /** Up to `length` bytes at an address; none where the file holds none. */
  bytesAt(moduleOffset: number, length: number): Uint8Array {
    const load = this.loadAt(moduleOffset);
    if (load === undefined) return NOTHING;
    const within = moduleOffset - load.start;
    return this.source.read(load.offset + within, Math.min(length, load.fileSize - within));
  }

  /** The same for a pass over much code, which the file must hold. They last until `room` is used again. */
  passingBytesAt(moduleOffset: number, room: Uint8Array): Uint8Array {
    const { source } = this;
    const load = this.loadAt(moduleOffset);
    if (!load || !(source instanceof FileSource)) return this.bytesAt(moduleOffset, room.length);
    const within = moduleOffset - load.start;
    const length = Math.min(room.length, load.fileSize - within);
    return source.loadPage(load.offset + within, length, room.subarray(0, length));
  }

  /** The load segment that a mapping of these file bytes belongs to. */
  segmentForMapping(offset: FileOffset, length: number): Segment | undefined {
    const overlap = (load: Segment): number =>
      Math.min(load.offset + load.fileSize, offset + length) - Math.max(load.offset, offset);
    // lld packs several segments into one page, so the offset alone does not tell them apart.
    return this.loads
      .filter((load) => overlap(load) > 0)
      .sort((a, b) => (b.flags & PF.X) - (a.flags & PF.X) || overlap(b) - overlap(a))
      .at(0);
  }

  get buildId(): string | null {
    if (this.gnuId !== undefined) return this.gnuId;
    const bytes = this.note('GNU', NT_GNU_BUILD_ID);
    return (this.gnuId = bytes?.length ? hexBytes(bytes, '') : null);
  }

  get goBuildId(): string | null {
    if (this.goId !== undefined) return this.goId;
    const bytes = this.note('Go', NT_GO_BUILD_ID);
    return (this.goId = bytes ? new TextDecoder().decode(bytes) : null);
  }

  private note(owner: string, type: number): Uint8Array | undefined {
    const areas = [
      ...this.sections.filter((section) => section.type === SHT.NOTE),
      ...this.segments.filter((s) => s.type === PT.NOTE).map((s) => ({ ...s, size: s.fileSize })),
    ];
    let left = NOTE_BYTES_SEARCHED;
    for (const { offset, size, alignment } of areas) {
      const length = Math.min(size, LARGEST_NOTE_AREA);
      if ((left -= length) < 0) break;
      const found = attempt(() => {
        const cursor = this.source.cursor(offset, length);
        return findNote(readNotes(cursor, this.name, alignment === 8 ? 8 : 4), owner, type);
      });
      if (found) return found;
    }
    return undefined;
  }
}
