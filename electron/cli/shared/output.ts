import { writeSync } from 'node:fs';
import { errorCode, errorText, UserError } from '../../engine/support/errors.ts';
import { OutputFile } from '../../engine/support/output-file.ts';
import { printable, tableLines } from '../../engine/support/text.ts';

const BUFFER_BYTES = 128 << 10;

/** The reader of our output has gone, as `head` does. That is no failure. */
export class ClosedPipe extends Error {}

/** Node's streams would cost more to load than most commands spend on writing. */
function writeAll(fd: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) {
    try {
      done += writeSync(fd, bytes, done);
    } catch (error) {
      if (errorCode(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function writeToStandardOutput(bytes: Uint8Array): void {
  try {
    writeAll(1, bytes);
  } catch (error) {
    const code = errorCode(error);
    if (code === 'EPIPE' || code === 'ECONNRESET') throw new ClosedPipe();
    throw new UserError(`Cannot write the output: ${errorText(error)}.`, 'Send it elsewhere.');
  }
}

export function writeToStandardError(text: string): void {
  try {
    writeAll(2, Buffer.from(text));
  } catch {
    // A closed terminal or pipe must not cut a recording short.
  }
}

/** JSON leaves some control characters alone; a terminal would not. */
export function toJson(value: unknown): string {
  const escape = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, escape);
}

/** A command's results. Writes block, so memory stays flat however slow the reader is. */
export class Output {
  /** For writers of many small pieces, who call `reserve`, fill these and move `length` on. */
  readonly bytes = Buffer.allocUnsafe(BUFFER_BYTES);
  readonly view = new DataView(this.bytes.buffer, this.bytes.byteOffset, BUFFER_BYTES);
  length = 0;
  private readonly write: (bytes: Uint8Array) => void;

  constructor(write: Output['write']) {
    this.write = write;
  }

  reserve(size: number): void {
    if (this.length + size > BUFFER_BYTES) this.flush();
  }

  text(text: string): void {
    const mostBytes = 3 * text.length;
    this.reserve(mostBytes);
    if (mostBytes > BUFFER_BYTES) this.write(Buffer.from(text));
    else this.length += this.bytes.write(text, this.length);
  }

  piece(piece: string | Uint8Array): void {
    if (typeof piece === 'string') return this.text(piece);
    this.flush();
    this.write(piece);
  }

  line(text = ''): void {
    this.text(`${text}\n`);
  }

  json(value: unknown): void {
    this.line(toJson(value));
  }

  table(alignment: string, rows: string[][], indent = ''): void {
    for (const line of tableLines(alignment, rows, indent)) this.line(line);
  }

  flush(): void {
    const { length } = this;
    this.length = 0;
    if (length > 0) this.write(this.bytes.subarray(0, length));
  }
}

/** Runs `produce` against standard output, or against a file that appears only once it is whole. */
export async function withOutput(
  path: string | undefined,
  produce: (output: Output) => void | Promise<void>,
): Promise<void> {
  const file = path === undefined || path === '-' ? undefined : new OutputFile(path);
  try {
    const output = new Output(file ? (bytes) => file.write(bytes) : writeToStandardOutput);
    await produce(output);
    output.flush();
    file?.publish();
  } finally {
    file?.close();
  }
}

export function tell(message: string): void {
  writeToStandardError(`${printable(message)}\n`);
}

export function warn(messages: Iterable<string>): void {
  for (const message of messages) tell(`warning: ${message}`);
}
