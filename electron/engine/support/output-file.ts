import {
  closeSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, errorCode, errorText, UserError } from './errors.ts';

/** A file that replaces what was at its path only on `publish`, so a failure costs nothing. */
export class OutputFile {
  readonly path: string;
  bytesWritten = 0;
  private readonly fd: number;
  private readonly destination: string;
  private draft: string | undefined;

  constructor(path: string, mode = 0o666) {
    this.path = path;
    this.destination = attempt(() => realpathSync(path)) ?? path;
    // A device or a pipe, such as /dev/stdout, is written to and never replaced.
    if (attempt(() => statSync(path).isFile()) ?? true) {
      this.draft = join(
        dirname(this.destination),
        `.unspool-${Math.random().toString(36).slice(2)}`,
      );
    }
    this.fd = this.reporting(() => openSync(this.draft ?? path, this.draft ? 'wx' : 'w', mode));
  }

  private reporting<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      const isFull = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(errorCode(error) ?? '');
      throw new UserError(
        `Cannot write ${this.path}: ${errorText(error)}.`,
        isFull
          ? 'Free some space, or write elsewhere.'
          : 'Name a file in a folder that you can write to.',
      );
    }
  }

  write(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      done += this.reporting(() => writeSync(this.fd, bytes, done));
    }
    this.bytesWritten += bytes.length;
  }

  /** Gives the file its name. Writing may go on. */
  publish(): void {
    const { draft } = this;
    if (draft !== undefined) this.reporting(() => renameSync(draft, this.destination));
    this.draft = undefined;
  }

  /** Discards the file unless it was published. */
  close(): void {
    closeSync(this.fd);
    if (this.draft !== undefined) rmSync(this.draft, { force: true });
  }
}

export function writeWholeFile(
  path: string,
  pieces: Iterable<Uint8Array | string>,
  mode?: number,
): void {
  const file = new OutputFile(path, mode);
  try {
    for (const piece of pieces) file.write(typeof piece === 'string' ? Buffer.from(piece) : piece);
    file.publish();
  } finally {
    file.close();
  }
}
