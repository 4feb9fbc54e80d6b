/** Copies one file to where it will outlive its original: the capture, or the store. */
import { statfsSync, statSync } from 'node:fs';
import { FileSource } from '../../bytes/byte-source.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { blankSections, unreadSections } from '../../elf/needed-bytes.ts';
import { isForAnotherUser } from '../../linux/asking-user.ts';
import { IMAGE_BLOCK_BYTES } from '../../process/file/chunks.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import { store, STORE_BYTES } from '../../process/modules/binary-store.ts';
import type { EventOf } from '../../process/samples/events.ts';
import { attempt, errorCode, errorText, UserError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';

/** Clear of the images' ids, and of those that a bundle adds. */
const FIRST_BLOCKS_ID = 2 ** 29;
const ROOM_FOR_SAMPLES = 16 << 20;
const SYSTEM_FOLDERS = /^\/(usr\/(?!local\/|src\/)|(s?bin|lib(32|64|x32)?)\/)/;

export type Copy = Pick<EventOf<'kept'>, 'entry' | 'blocks'>;

export interface CopyReports {
  /** For whoever reads the capture. */
  note(text: string): void;
  /** Only for whoever records it. */
  tell(text: string): void;
}

export function isDistributions({ source, name, buildId }: ElfFile): boolean {
  const isRoots = source instanceof FileSource && source.opened.uid === 0n;
  return isRoots && SYSTEM_FOLDERS.test(name) && buildId !== null;
}

export class FileCopier {
  private readonly writer: CaptureWriter;
  private readonly output: string;
  private readonly reports: CopyReports;
  private nextId = FIRST_BLOCKS_ID;
  /** Under sudo the store would be root's, and closed to the user who opens the capture. */
  private hasStore = !isForAnotherUser();
  private bytesUnderWay = 0;
  private hasToldOfRoom = false;

  constructor(writer: CaptureWriter, output: string, reports: CopyReports) {
    this.writer = writer;
    this.output = output;
    this.reports = reports;
  }

  /** Undefined if it could not be kept, which has then been reported. */
  *copy(elf: ElfFile, source: FileSource): Work<Copy | undefined> {
    const buildId = attempt(() => (isDistributions(elf) ? elf.buildId : null));
    if (this.hasStore && buildId && source.size <= STORE_BYTES / 2) {
      try {
        return { entry: yield* store(source, buildId) };
      } catch (error) {
        if (!(error instanceof UserError) && errorCode(error) === undefined) throw error;
        if (source.failure === undefined) this.giveUpStore(error);
      }
    }
    if (!this.hasRoomFor(source)) return undefined;
    this.bytesUnderWay += source.size;
    const copy = yield* this.embed(elf, source);
    this.bytesUnderWay -= source.size;
    return copy;
  }

  private giveUpStore(error: unknown): void {
    const cause =
      error instanceof UserError ? error.reason : `Cannot write to the cache: ${errorText(error)}.`;
    if (this.hasStore) {
      this.reports.tell(
        `${cause} So the distribution's files go into the capture, which is larger.`,
      );
    }
    this.hasStore = false;
  }

  /** Samples cannot be had again, so they come first. */
  private hasRoomFor({ name, size }: FileSource): boolean {
    const needed = this.bytesUnderWay + size + ROOM_FOR_SAMPLES;
    const disk = attempt(() => statSync(this.output).isFile() && statfsSync(this.output));
    if (!disk || disk.blocks === 0 || disk.bavail * disk.bsize >= needed) return true;
    if (!this.hasToldOfRoom) {
      this.reports.note(
        `The disk was nearly full, so not all binaries were kept in the capture, ${name} among them. It needs them unchanged.`,
      );
    }
    this.hasToldOfRoom = true;
    return false;
  }

  private *embed(elf: ElfFile, source: FileSource): Work<Copy | undefined> {
    const [blocks, unread] = [this.nextId++, unreadSections(elf)];
    for (let at = 0; at < source.size; at += IMAGE_BLOCK_BYTES) {
      const bytes = attempt(() =>
        source.loadPage(at, Math.min(IMAGE_BLOCK_BYTES, source.size - at)),
      );
      if (bytes === undefined) {
        const cause = source.failure?.reason ?? `${source.name} cannot be read.`;
        this.reports.note(`${cause} So the capture has no copy of it.`);
        return undefined;
      }
      blankSections(elf, unread, bytes, at);
      this.writer.addImageBlock(blocks, at / IMAGE_BLOCK_BYTES, bytes);
      yield at / source.size;
    }
    return { blocks };
  }
}
