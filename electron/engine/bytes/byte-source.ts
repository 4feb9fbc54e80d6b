import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readSync,
  statSync,
  type BigIntStats,
} from 'node:fs';
import { unboxed } from '../support/columns.ts';
import {
  attempt,
  errorCode,
  errorText,
  FormatError,
  OutOfDescriptors,
  rethrowShortage,
  UserError,
} from '../support/errors.ts';
import { LIMITS, overLimit } from '../support/limits.ts';
import { Cursor } from './cursor.ts';
import { HeldFile } from './held-file.ts';
import { fitOpenFiles, noteUse } from './open-files.ts';

/** Bytes that are read by position and need not be in memory. */
export interface ByteSource {
  /** What error messages call it. */
  readonly name: string;
  readonly size: number;
  /** Exactly `length` bytes, which stay valid and must not be changed. */
  read(offset: number, length: number): Uint8Array;
  cursor(offset: number, length: number): Cursor;
}

const CACHE_BYTES = 8 << 20;
const FILE_PAGE_BYTES = 32 << 10;

function checkRange(source: ByteSource, offset: number, length: number): void {
  if (offset >= 0 && length >= 0 && offset + length <= source.size) return;
  const problem = `${length} bytes are wanted here, but it ends at 0x${source.size.toString(16)}`;
  throw new FormatError(source.name, offset, problem);
}

export class MemorySource implements ByteSource {
  readonly name: string;
  readonly size: number;
  private readonly bytes: Uint8Array;

  constructor(name: string, bytes: Uint8Array) {
    this.name = name;
    this.size = bytes.length;
    this.bytes = bytes;
  }

  read(offset: number, length: number): Uint8Array {
    return this.cursor(offset, length).rest();
  }

  cursor(offset: number, length: number): Cursor {
    checkRange(this, offset, length);
    return new Cursor(this.bytes, this.name, offset, offset, offset + length);
  }
}

export class SliceSource implements ByteSource {
  readonly name: string;
  readonly size: number;
  private readonly whole: ByteSource;
  private readonly start: number;

  constructor(name: string, whole: ByteSource, start: number, size: number) {
    this.name = name;
    this.size = size;
    this.whole = whole;
    this.start = start;
  }

  read(offset: number, length: number): Uint8Array {
    return this.cursor(offset, length).rest();
  }

  cursor(offset: number, length: number): Cursor {
    checkRange(this, offset, length);
    return this.whole.cursor(this.start + offset, length).placedIn(this.name, offset);
  }
}

/** Serves reads from a bounded cache of pages. */
export abstract class PagedSource implements ByteSource {
  readonly name: string;
  readonly size: number;
  private readonly pageBytes: number;
  private readonly pages = new Map<number, Uint8Array>();
  private lastIndex = -1;
  private lastPage: Uint8Array = new Uint8Array(0);

  constructor(name: string, size: number, pageBytes: number) {
    this.name = name;
    this.size = size;
    this.pageBytes = pageBytes;
  }

  protected abstract loadPage(offset: number, length: number): Uint8Array;

  read(offset: number, length: number): Uint8Array {
    return this.cursor(offset, length).rest();
  }

  cursor(offset: number, length: number): Cursor {
    checkRange(this, offset, length);
    const index = Math.floor(offset / this.pageBytes);
    const within = unboxed(offset - index * this.pageBytes);
    return length === 0 || within + length > this.pageBytes
      ? new Cursor(this.readAcrossPages(offset, length), this.name, offset)
      : new Cursor(this.page(index), this.name, offset, within, unboxed(within + length));
  }

  private readAcrossPages(offset: number, length: number): Uint8Array {
    if (length > LIMITS.record.most) {
      throw new FormatError(this.name, offset, `it is ${overLimit(LIMITS.record)}`);
    }
    return this.gather(offset, length);
  }

  protected gather(offset: number, length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    for (let done = 0; done < length;) {
      const count = Math.min(length - done, this.pageBytes - ((offset + done) % this.pageBytes));
      bytes.set(this.read(offset + done, count), done);
      done += count;
    }
    return bytes;
  }

  private page(index: number): Uint8Array {
    if (index === this.lastIndex) return this.lastPage;
    let page = this.pages.get(index);
    if (page === undefined) {
      const offset = index * this.pageBytes;
      page = this.loadPage(offset, Math.min(this.pageBytes, this.size - offset));
      if (this.pages.size * this.pageBytes >= CACHE_BYTES) {
        this.pages.delete(this.pages.keys().next().value ?? index);
      }
      this.pages.set(index, page);
    }
    this.lastIndex = index;
    return (this.lastPage = page);
  }
}

const OPEN_REMEDIES: Record<string, string | undefined> = {
  ENOENT: 'Check the path.',
  EACCES: 'Run as a user who may read it.',
};

function openMakingRoom(path: string): number {
  const flags = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY;
  try {
    return openSync(path, flags);
  } catch (error) {
    if (errorCode(error) !== 'EMFILE' && errorCode(error) !== 'ENFILE') throw error;
    fitOpenFiles();
    return openSync(path, flags);
  }
}

/** Opens only regular files: a path from a capture may name a pipe or a device. */
export function openRegularFile(path: string): number {
  let isFolder: boolean;
  try {
    const status = statSync(path);
    if (status.isFile()) {
      // The path may have come to name something else meanwhile.
      const fd = openMakingRoom(path);
      if (fstatSync(fd).isFile()) return fd;
      closeSync(fd);
    }
    isFolder = status.isDirectory();
  } catch (error) {
    rethrowShortage(error);
    const remedy = OPEN_REMEDIES[errorCode(error) ?? ''];
    throw new UserError(`Cannot open ${path}: ${errorText(error)}.`, remedy);
  }
  const kind = isFolder ? 'a folder' : 'a pipe or a device';
  throw new UserError(`${path} is ${kind}.`, 'Name a regular file.');
}

/** Up to `length` bytes; fewer only where the file ends. */
export function readFileRange(
  fd: number,
  position: number,
  length: number,
  bytes: Uint8Array = new Uint8Array(length),
): Uint8Array {
  let done = 0;
  while (done < length) {
    const count = readSync(fd, bytes, done, length - done, position + done);
    if (count === 0) return bytes.subarray(0, done);
    done += count;
  }
  return bytes;
}

export class FileSource extends PagedSource {
  /** The file as it was when it was opened. */
  readonly opened: BigIntStats;
  /** Where these bytes start in it, which is not 0 for a file inside another. */
  readonly start: number = 0;
  /** The first read that failed. Those who go on without the bytes leave it to be told. */
  failure: UserError | undefined;
  /** Gives the same bytes from elsewhere, once the file no longer has them. */
  findCopy: (() => ByteSource | undefined) | undefined;
  private readonly file: HeldFile;
  private copy: ByteSource | undefined;
  private hasBeenRead = false;
  private closed = false;

  constructor(path: string, name = path) {
    const file = new HeldFile(path, name, openRegularFile);
    super(name, Number(file.opened.size), FILE_PAGE_BYTES);
    this.file = file;
    this.opened = file.opened;
  }

  /** From here on, `fd` is valid only until a few other files have been used. */
  allowParking(): this {
    this.file.mayPark = true;
    noteUse(this.file);
    return this;
  }

  private requireOpen(): void {
    if (this.closed) throw new UserError(`${this.name} has been closed.`, 'Open it again.');
  }

  get fd(): number {
    this.requireOpen();
    return this.file.fd;
  }

  status(): BigIntStats | undefined {
    return this.file.status();
  }

  /** `room`, if given, is of that length, and may be used for the result. */
  loadPage(offset: number, length: number, room?: Uint8Array): Uint8Array {
    this.requireOpen();
    if (this.copy) return this.copy.read(offset, length);
    try {
      return this.readUnchanged(offset, length, room);
    } catch (error) {
      if (!(error instanceof UserError) || error instanceof OutOfDescriptors) throw error;
      this.copy = this.findCopy?.();
      if (this.copy) return this.copy.read(offset, length);
      throw (this.failure ??= error);
    }
  }

  private readUnchanged(offset: number, length: number, room?: Uint8Array): Uint8Array {
    let problem: string;
    try {
      const { fd } = this;
      const page = readFileRange(fd, offset, length, room);
      // Pages of two builds, one copied over the other, would pass for one binary. The first has
      // none to differ from, and is all that is read to tell the kind of a capture that still grows.
      const { size, mtimeNs } = fstatSync(fd, { bigint: true });
      const isUnmixed = mtimeNs === this.opened.mtimeNs || !this.hasBeenRead;
      this.hasBeenRead = true;
      if (page.length === length && isUnmixed) return page;
      problem = `${page.length < length || size < this.size ? 'shrank' : 'changed'} while it was open`;
    } catch (error) {
      if (errorCode(error) === undefined) throw error;
      problem = `cannot be read: ${errorText(error)}`;
    }
    throw new UserError(`${this.name} ${problem}.`, 'Open it again.');
  }

  /** A long read goes straight to the file, which spares a copy and leaves the cache alone. */
  protected override gather(offset: number, length: number): Uint8Array {
    return length > FILE_PAGE_BYTES ? this.loadPage(offset, length) : super.gather(offset, length);
  }

  close(): void {
    this.file.close();
    if (this.copy instanceof FileSource) this.copy.close();
    this.closed = true;
  }
}

/**
 * Bypasses a file's page cache, which a pass over the whole of it would only flush. Gives nothing
 * of a file that has changed.
 */
export function readUncached(source: ByteSource, offset: number, length: number): Uint8Array {
  if (!(source instanceof FileSource)) return source.read(offset, length);
  return attempt(() => source.loadPage(offset, length)) ?? new Uint8Array(0);
}
