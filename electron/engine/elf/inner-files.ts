/**
 * Binaries that are mapped from inside a larger file, such as an APK or a self-extracting bundle.
 *
 * A zip entry's name follows PKWARE's APPNOTE.TXT, "Local file header".
 */
import { fileOffset } from '../bytes/addresses.ts';
import { FileSource, readFileRange } from '../bytes/byte-source.ts';
import { ELF_MAGIC } from '../bytes/file-kind.ts';
import { attempt } from '../support/errors.ts';
import { Regions } from '../support/regions.ts';
import { ElfFile } from './elf-file.ts';
import { PF, sectionTableEnd, SHT, type Segment } from './elf-headers.ts';

/** What is mapped must start on a page, and so must the binary that it is a part of. */
const PAGE_BYTES = 4096;
const LARGEST_PAGE = 64 << 10;
const FARTHEST_HEADER = 128 << 20;
const ZIP_ENTRY = { magic: 'PK\x03\x04', bytes: 30, farthest: 128 << 10 };

class FilePart extends FileSource {
  declare size: number;
  override readonly start: number;

  constructor(path: string, name: string, start: number) {
    super(path, name);
    this.start = start;
    this.size = Math.max(0, this.size - start);
  }

  override loadPage(offset: number, length: number, room?: Uint8Array): Uint8Array {
    return super.loadPage(this.start + offset, length, room);
  }
}

export function openInner(path: string, start: number, name = path): ElfFile {
  const source = new FilePart(path, name, start);
  try {
    const elf = new ElfFile(source);
    const end = [
      ...elf.segments.map(({ offset, fileSize }) => offset + fileSize),
      ...elf.sections.map(({ type, offset, size }) => (type === SHT.NOBITS ? 0 : offset + size)),
    ].reduce(
      (last, each) => Math.max(last, each),
      sectionTableEnd(elf.header, elf.sections.length),
    );
    source.size = Math.min(source.size, end);
    return elf;
  } catch (error) {
    source.close();
    throw error;
  }
}

/** A loader maps code from the start of its segment. Any other mapping may be of an inner file. */
export function startsCode(loads: Segment[], offset: number): boolean {
  return loads.some(
    (load) =>
      load.flags & PF.X &&
      offset <= load.offset &&
      load.offset < offset + Math.max(PAGE_BYTES, Math.min(load.alignment, LARGEST_PAGE)),
  );
}

function zipEntryName(fd: number, start: number): string | undefined {
  const from = Math.max(0, start - ZIP_ENTRY.farthest);
  const bytes = Buffer.from(readFileRange(fd, from, start - from));
  const at = bytes.lastIndexOf(ZIP_ENTRY.magic, -ZIP_ENTRY.bytes, 'latin1');
  if (at < 0) return undefined;
  const nameEnd = at + ZIP_ENTRY.bytes + bytes.readUInt16LE(at + 26);
  const isOurs = nameEnd + bytes.readUInt16LE(at + 28) === bytes.length;
  return isOurs ? bytes.toString('utf8', at + ZIP_ENTRY.bytes, nameEnd) : undefined;
}

export interface InnerFile {
  /** Where it starts in the outer file. */
  start: number;
  /** As Android writes it, `app.apk!/lib/name.so`, or else `bundle!0x4000`. */
  path: string;
}

/** The binaries inside one file. No page of it is looked at twice. */
export class InnerFiles {
  private readonly path: string;
  private readonly searched = new Regions();
  private readonly found: (InnerFile & { elf: ElfFile })[] = [];

  constructor(path: string) {
    this.path = path;
  }

  /** The one whose code these bytes are. `place` is where the outer file can be opened. */
  holding(place: string, offset: number, length: number): InnerFile | undefined {
    const holds = ({ start, elf }: InnerFiles['found'][number]): boolean =>
      start <= offset &&
      ((elf.segmentForMapping(fileOffset(offset - start), length)?.flags ?? 0) & PF.X) !== 0;
    if (!this.found.some(holds)) attempt(() => this.searchDown(place, offset, holds));
    return this.found.find(holds);
  }

  private searchDown(
    place: string,
    offset: number,
    isWanted: (file: InnerFiles['found'][number]) => boolean,
  ): void {
    const outer = new FileSource(place);
    try {
      const lowest = Math.max(PAGE_BYTES, offset - FARTHEST_HEADER);
      for (let at = offset - (offset % PAGE_BYTES); at >= lowest; at -= PAGE_BYTES) {
        const searchedFrom = this.searched.startOf(at);
        if (searchedFrom !== undefined) {
          at = searchedFrom;
          continue;
        }
        this.searched.add(at, at + PAGE_BYTES);
        const magic = String.fromCharCode(...readFileRange(outer.fd, at, ELF_MAGIC.length));
        const elf = magic === ELF_MAGIC ? attempt(() => openInner(place, at)) : undefined;
        if (elf === undefined) continue;
        // Only its segments are needed from here on.
        elf.close();
        const entry = zipEntryName(outer.fd, at);
        const file = {
          start: at,
          elf,
          path: `${this.path}!${entry ? `/${entry}` : `0x${at.toString(16)}`}`,
        };
        this.found.push(file);
        if (isWanted(file)) return;
      }
    } finally {
      outer.close();
    }
  }
}
