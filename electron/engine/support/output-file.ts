import {
  closeSync,
  constants,
  existsSync,
  fchownSync,
  fdatasyncSync,
  lstatSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt, errorCode, errorText, UserError } from './errors.ts';
import { addon } from './native.ts';
import {
  inherit,
  isSameFile,
  lock,
  requireReplaceable,
  statusOf,
  WRITE_ELSEWHERE,
} from './replaced-file.ts';
import { finish, type Work } from './work.ts';

const O_TMPFILE = 0o20000000 | constants.O_DIRECTORY;
/** Even where one of these leads to a file, that is the shell's, and may be open for appending. */
const PERF_PART = /^data(\.\d+)?$/;
const DESCRIPTOR_PATH = /^\/(dev\/(stdout|stderr|fd\/\d+)|proc\/\w+\/fd\/\d+)$/;

/** A file with no name leaves nothing behind, however we end. Some file systems have none. */
function openNameless(folder: string, mode: number): number | undefined {
  if (!attempt(addon)?.nameFile || !existsSync('/proc/self/fd')) return undefined;
  return attempt(() => openSync(folder, O_TMPFILE | constants.O_WRONLY, mode));
}

/** A device or a pipe is written to and never replaced. */
export function isWrittenInPlace(path: string): boolean {
  return DESCRIPTOR_PATH.test(path) || statusOf(path)?.isFile() === false;
}

function remedyFor(code = ''): string {
  if (['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code)) return 'Free some space, or write elsewhere.';
  if (code === 'EPIPE') return 'Read the pipe to its end, or write to a file.';
  return 'Name a file in a folder that you can write to.';
}

export interface OutputOptions {
  /** The path is in a cache of our own, where anything may be replaced. */
  isCached?: boolean;
  /** The user who gets the file, if it lies where that user could have made it. */
  owner?: number;
}

/** All that the writer of a capture needs. */
export type ByteSink = Pick<OutputFile, 'path' | 'bytesWritten' | 'write' | 'publish' | 'close'>;

/** A file that replaces what was at its path only on `publish`, so a failure costs nothing. */
export class OutputFile {
  readonly path: string;
  bytesWritten = 0;
  private readonly fd: number;
  private readonly destination: string;
  private readonly mode: number;
  private readonly isCached: boolean;
  /** The name from which it is renamed. */
  private draft: string | undefined;
  private readonly isNameless: boolean = false;
  private failure: UserError | undefined;

  constructor(path: string, mode = 0o666, { isCached = false, owner }: OutputOptions = {}) {
    this.path = path;
    this.mode = mode;
    this.isCached = isCached;
    // Only the last link is resolved: one such as /proc/PID/root leads elsewhere than it reads.
    const isLink = attempt(() => lstatSync(path).isSymbolicLink());
    this.destination = (isLink && attempt(() => realpathSync(path))) || path;
    if (isWrittenInPlace(path)) {
      this.fd = this.reporting(() => openSync(path, 'a'));
      return;
    }
    if (!isCached) requireReplaceable(path);
    const folder = dirname(this.destination);
    const draft = (this.draft = join(folder, `.unspool-${Math.random().toString(36).slice(2)}`));
    const nameless = openNameless(folder, mode);
    this.isNameless = nameless !== undefined;
    this.fd = nameless ?? this.reporting(() => openSync(draft, 'wx', mode));
    this.takeOver();
    if (owner !== undefined) this.giveTo(owner);
    // A recording goes on after `publish`, and this is how other writers know.
    lock(this.fd, 'exclusive');
  }

  private takeOver(): void {
    const older = statusOf(this.destination);
    if (older) inherit(this.fd, older, dirname(this.destination), this.mode);
  }

  private giveTo(uid: number): void {
    const folder = statusOf(dirname(this.destination));
    if (folder && (folder.uid === uid || folder.mode & constants.S_IWOTH))
      attempt(() => fchownSync(this.fd, uid, -1));
  }

  /** A failure is final: nothing may follow a piece that was half written. */
  private reporting<T>(action: () => T): T {
    if (this.failure) throw this.failure;
    try {
      return action();
    } catch (error) {
      throw (this.failure = new UserError(
        `Cannot write ${this.path}: ${errorText(error)}.`,
        remedyFor(errorCode(error)),
      ));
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
    const { draft, destination, fd } = this;
    if (draft === undefined) return;
    // Another file may have come there meanwhile.
    if (!this.isCached) requireReplaceable(this.path);
    this.reporting(() => {
      // A network file system may tell of a full disk only now, while the older file can be kept.
      if (existsSync(destination)) fdatasyncSync(fd);
      if (this.isNameless) addon().nameFile(fd, draft);
      renameSync(draft, destination);
    });
    this.draft = undefined;
  }

  /** Discards the file unless it was published. */
  close(): void {
    if (this.draft !== undefined) rmSync(this.draft, { force: true });
    closeSync(this.fd);
  }
}

type Pieces = Iterable<Uint8Array | string>;

/** It cannot tell how far it has come. */
export function* writingWholeFile(path: string, pieces: Pieces, mode?: number): Work<void> {
  const file = new OutputFile(path, mode);
  try {
    for (const piece of pieces) {
      file.write(typeof piece === 'string' ? Buffer.from(piece) : piece);
      yield 0;
    }
    file.publish();
  } finally {
    file.close();
  }
}

export function writeWholeFile(path: string, pieces: Pieces, mode?: number): void {
  finish(writingWholeFile(path, pieces, mode));
}

/** To be called before the work, which a refusal at its end would waste. */
export function refuseToOverwrite(input: string, output: string | undefined): void {
  if (output === undefined || output === '-') return;
  const read = statusOf(input === '-' ? '/dev/stdin' : input);
  if (read?.isFile() && isSameFile(read, statusOf(output))) {
    throw new UserError(`${output} is the input itself.`, WRITE_ELSEWHERE);
  }
  // A perf.data may be a folder, which is named by its path or by any one of its files.
  const folder = read?.isDirectory()
    ? read
    : PERF_PART.test(basename(input)) && statusOf(dirname(input));
  const isPart = PERF_PART.test(basename(output)) && statusOf(output) !== undefined;
  if (isPart && folder && isSameFile(folder, statusOf(dirname(output))))
    throw new UserError(`${output} is a part of the input.`, WRITE_ELSEWHERE);
  if (!isWrittenInPlace(output)) requireReplaceable(output);
}

/** For a program that must keep answering, as a pipe's reader could hold it up for ever. */
export function refusePipe(path: string): void {
  if (statusOf(path)?.isFIFO()) throw new UserError(`${path} is a pipe.`, 'Name a regular file.');
}
