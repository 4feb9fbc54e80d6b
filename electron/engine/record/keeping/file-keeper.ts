import { FileSource } from '../../bytes/byte-source.ts';
import { findDebugSection } from '../../elf/debug-sections.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { stampOf } from '../../elf/identity.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import type { EventOf } from '../../process/samples/events.ts';
import { attempt } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import { findDebugFile } from '../../symbols/search/debug-file.ts';
import { FileSearch } from '../../symbols/search/file-search.ts';
import { isSlowToList, openDwarfFiles } from './dwarf-files.ts';
import { FileCopier, type Copy, type CopyReports } from './file-copier.ts';

export interface KeptBinary {
  id: number;
  path: string;
  elf: ElfFile;
  /** It is already on its way into the capture, whole. */
  isEmbedded: boolean;
}

/** Keeps binaries with their debug files. The work goes in turns, so a large file holds up no other. */
export class FileKeeper {
  /** The files whose copy is not yet whole. */
  readonly underWay = new Set<ElfFile>();
  private readonly writer: CaptureWriter;
  private readonly copier: FileCopier;
  private readonly search = new FileSearch();
  private readonly chores: Work<void>[] = [];
  private readonly atEnd: Work<void>[] = [];
  private readonly debugFiles = new Map<number, ElfFile | undefined>();
  private readonly opened: ElfFile[] = [];
  /** By stamp, as binaries may share a file. Each has those who wait for it, until it is made. */
  private readonly copies = new Map<string, Copy | ((copy: Copy) => void)[]>();
  /** No stack will reach another binary. */
  private isEnding = false;

  constructor(writer: CaptureWriter, output: string, reports: CopyReports) {
    this.writer = writer;
    this.copier = new FileCopier(writer, output, reports);
  }

  /** Opens its debug file, which may be deleted before a stack reaches the binary. */
  hold(binary: KeptBinary): void {
    this.chores.push(this.holding(binary));
  }

  private *holding(binary: KeptBinary): Work<void> {
    if (!this.isEnding) this.debugFileOf(binary);
    yield 1;
  }

  private debugFileOf({ id, elf, path }: KeptBinary): ElfFile | undefined {
    if (!this.debugFiles.has(id)) {
      const found = attempt(() => findDebugFile(elf, path, this.search).elf);
      this.debugFiles.set(id, found);
      if (found) this.opened.push(found);
    }
    return this.debugFiles.get(id);
  }

  keep(binary: KeptBinary): void {
    if (!binary.isEmbedded) this.keepFile(binary.id, 'binary', binary.elf);
    this.chores.push(this.keepDebugFiles(binary));
  }

  private *keepDebugFiles(binary: KeptBinary): Work<void> {
    const debugFile = this.debugFileOf(binary);
    if (debugFile) this.keepFile(binary.id, 'debug', debugFile);
    const owner = [binary.elf, debugFile].find((elf) => elf && findDebugSection(elf, 'info'));
    if (owner === undefined) return;
    const listing = openDwarfFiles(owner, binary.path, (file) => {
      this.opened.push(file);
      this.keepFile(binary.id, 'dwarf', file);
    });
    if (isSlowToList(owner)) this.atEnd.push(listing);
    else yield* listing;
  }

  private keepFile(image: number, role: EventOf<'kept'>['role'], elf: ElfFile): void {
    const [{ source, name: path }, stamp] = [elf, stampOf(elf)];
    if (!(source instanceof FileSource) || stamp === null) return;
    const announce = (copy: Copy): void =>
      this.writer.addEvent({ type: 'kept', image, role, path, size: source.size, stamp, ...copy });
    const known = this.copies.get(stamp);
    if (Array.isArray(known)) known.push(announce);
    else if (known) announce(known);
    else {
      const waiting = [announce];
      this.copies.set(stamp, waiting);
      this.underWay.add(elf);
      this.chores.push(this.copying(elf, source, stamp, waiting));
    }
  }

  private *copying(
    elf: ElfFile,
    source: FileSource,
    stamp: string,
    waiting: ((copy: Copy) => void)[],
  ): Work<void> {
    const copy = yield* this.copier.copy(elf, source);
    this.underWay.delete(elf);
    if (copy === undefined) return;
    this.copies.set(stamp, copy);
    for (const announce of waiting) announce(copy);
  }

  /** Gives one chore its turn. False if there is none. */
  private step(): boolean {
    const chore = this.chores.shift();
    if (chore && !chore.next().done) this.chores.push(chore);
    return chore !== undefined;
  }

  workUntil(deadline: number): void {
    while (performance.now() < deadline) if (!this.step()) return;
  }

  /** All that is left once sampling has ended. */
  *keepRest(): Work<void> {
    this.isEnding = true;
    do {
      while (this.step()) yield 0;
    } while (this.chores.push(...this.atEnd.splice(0)) > 0);
  }

  close(): void {
    for (const chore of this.chores) chore.return();
    for (const elf of this.opened) elf.close();
  }
}
