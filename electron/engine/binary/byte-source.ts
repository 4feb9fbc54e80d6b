import { closeSync, constants, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { errorCode, errorText, FormatError, UserError } from '../support/errors.ts';

/** Bytes that are read by position and need not be in memory. */
export interface ByteSource {
  /** What error messages call it. */
  readonly name: string;
  readonly size: number;
  /** Exactly `length` bytes, which stay valid and must not be changed. */
  read(offset: number, length: number): Uint8Array;
}

/** A length field in a damaged file must not make us allocate without bound. */
const LARGEST_READ = 256 << 20;
const CACHE_BYTES = 8 << 20;
const FILE_PAGE_BYTES = 32 << 10;

function checkRange(source: ByteSource, offset: number, length: number): void {
  if (offset >= 0 && length >= 0 && offset + length <= source.size) return;
  const problem = `${length} bytes are wanted here, but it ends at 0x${source.size.toString(16)}`;
  throw new FormatError(source.name, offset, problem);
}

export function memorySource(name: string, bytes: Uint8Array): ByteSource {
  return {
    name,
    size: bytes.length,
    read(offset, length): Uint8Array {
      checkRange(this, offset, length);
      return bytes.subarray(offset, offset + length);
    },
  };
}

export function sliceSource(
  name: string,
  whole: ByteSource,
  start: number,
  size: number,
): ByteSource {
  return {
    name,
    size,
    read(offset, length): Uint8Array {
      checkRange(this, offset, length);
      return whole.read(start + offset, length);
    },
  };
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
    checkRange(this, offset, length);
    if (length === 0) return new Uint8Array(0);
    const index = Math.floor(offset / this.pageBytes);
    const within = offset - index * this.pageBytes;
    if (within + length > this.pageBytes) return this.readAcrossPages(offset, length);
    return this.page(index).subarray(within, within + length);
  }

  private readAcrossPages(offset: number, length: number): Uint8Array {
    if (length > LARGEST_READ) {
      throw new FormatError(this.name, offset, `a record claims to be ${length} bytes long`);
    }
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

/** Opens only regular files: a path from a capture may name a pipe or a device. */
export function openRegularFile(path: string): number {
  let isFolder: boolean;
  try {
    const status = statSync(path);
    if (status.isFile()) return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    isFolder = status.isDirectory();
  } catch (error) {
    const remedy = OPEN_REMEDIES[errorCode(error) ?? ''];
    throw new UserError(`Cannot open ${path}: ${errorText(error)}.`, remedy);
  }
  const kind = isFolder ? 'a folder' : 'a pipe or a device';
  throw new UserError(`${path} is ${kind}.`, 'Name a regular file.');
}

/** Up to `length` bytes; fewer only where the file ends. */
export function readFileRange(fd: number, position: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  let done = 0;
  while (done < length) {
    const count = readSync(fd, bytes, done, length - done, position + done);
    if (count === 0) return bytes.subarray(0, done);
    done += count;
  }
  return bytes;
}

export class FileSource extends PagedSource {
  readonly fd: number;
  private closed = false;

  constructor(path: string, name = path) {
    const fd = openRegularFile(path);
    super(name, fstatSync(fd).size, FILE_PAGE_BYTES);
    this.fd = fd;
  }

  protected loadPage(offset: number, length: number): Uint8Array {
    if (this.closed) throw new UserError(`${this.name} has been closed.`, 'Open it again.');
    const page = readFileRange(this.fd, offset, length);
    if (page.length === length) return page;
    throw new UserError(`${this.name} shrank while it was open.`, 'Open it again.');
  }

  close(): void {
    if (!this.closed) closeSync(this.fd);
    this.closed = true;
  }
}
