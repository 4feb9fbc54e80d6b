/** Goes through a perf.data's records once, those inside compressed records included. */
import { readSync } from 'node:fs';
import { Decompress } from 'fzstd';
import type { FileSource } from '../../binary/byte-source.ts';
import { Cursor } from '../../binary/cursor.ts';
import { errorText, FormatError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';

const Type = { tracingData: 66, auxTrace: 71, compressed: 81, compressed2: 83 };
/** Far above the kernel's types and perf's own, so what exceeds it is no record at all. */
const HIGHEST_TYPE = 255;
const HEADER_BYTES = 8;
const WINDOW_BYTES = 512 << 10;

/** `body` is valid only during the call. Its offsets are the file's unless `wasCompressed`. */
export type RecordVisitor = (
  type: number,
  misc: number,
  body: Cursor,
  wasCompressed: boolean,
) => void;

/** Visits the whole records among some bytes, and returns where the next one starts. */
function split(bytes: Uint8Array, name: string, origin: number, visit: RecordVisitor): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = 0;
  while (at + HEADER_BYTES <= bytes.length) {
    const type = view.getUint32(at, true);
    const end = at + view.getUint16(at + 6, true);
    const start = at + HEADER_BYTES;
    if (end < start || type === 0 || type > HIGHEST_TYPE) {
      throw new FormatError(name, origin + at, 'no record starts here');
    }
    if (end > bytes.length) break;
    const body = new Cursor(bytes, name, origin + start, start, end);
    // Two kinds are followed by data that their size does not count.
    if (type === Type.tracingData) at = end + body.u32();
    else if (type === Type.auxTrace) at = end + body.size64();
    else {
      visit(type, view.getUint16(at + 4, true), body, false);
      at = end;
    }
  }
  return at;
}

/** All compressed records are one zstd stream, and the records in it straddle their bounds. */
class Inflater {
  private readonly name: string;
  private readonly visit: RecordVisitor;
  private readonly stream = new Decompress((piece) => this.take(piece));
  private pending: Uint8Array = new Uint8Array(0);
  private position = 0;
  private isVisiting = false;

  constructor(name: string, visit: RecordVisitor) {
    this.name = `The decompressed data of ${name}`;
    this.visit = (type, misc, body) => visit(type, misc, body, true);
  }

  get isMidRecord(): boolean {
    return this.pending.length > 0;
  }

  push(body: Cursor, length: number): void {
    // The decoder keeps what it cannot use yet, and the window will be overwritten.
    const stored = new Uint8Array(body.take(length));
    try {
      this.stream.push(stored);
    } catch (error) {
      if (this.isVisiting) throw error;
      body.fail(`a compressed record does not decompress (${errorText(error)})`);
    }
  }

  private take(piece: Uint8Array): void {
    this.isVisiting = true;
    const bytes = this.isMidRecord ? Buffer.concat([this.pending, piece]) : piece;
    const used = split(bytes, this.name, this.position, this.visit);
    this.pending = bytes.subarray(used);
    this.position += used;
    this.isVisiting = false;
  }
}

/** Returns whether the data ends where a record does. */
export function* visitRecords(
  file: FileSource,
  { start, end }: { start: number; end: number },
  visit: RecordVisitor,
): Work<boolean> {
  const inflater = new Inflater(file.name, visit);
  const visitOuter: RecordVisitor = (type, misc, body) => {
    if (type === Type.compressed) inflater.push(body, body.remaining);
    else if (type === Type.compressed2) inflater.push(body, body.size64());
    else visit(type, misc, body, false);
  };
  const window = new Uint8Array(WINDOW_BYTES);
  let position = start;
  while (position < end) {
    const length = readSync(file.fd, window, 0, Math.min(WINDOW_BYTES, end - position), position);
    const used = split(window.subarray(0, length), file.name, position, visitOuter);
    if (used === 0) break;
    position += used;
    yield Math.min(1, position / end);
  }
  return position === end && !inflater.isMidRecord;
}
