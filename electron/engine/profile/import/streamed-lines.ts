import type { ByteSource } from '../../bytes/byte-source.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import { badLine, decodeLine, placeOf } from './text-lines.ts';

export type Content = Pick<ByteSource, 'name' | 'size' | 'read'>;

const PIECE_BYTES = 256 << 10;
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

export function bufferAt(content: Content, offset: number, most: number): Buffer {
  const bytes = content.read(offset, Math.min(most, content.size - offset));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The text that a part of a raw line stands for. */
export function decodeRaw(raw: string): string {
  return decodeLine(Buffer.from(raw, 'latin1'));
}

/** A part of a string keeps the whole of it alive, so what is to be kept is copied. */
export function detached(raw: string): string {
  return Buffer.from(raw, 'latin1').toString('latin1');
}

/**
 * The lines of a text that is too long to hold. They are raw: each character is one byte, and the
 * indentation is kept. Most lines recur, so only the new ones are worth decoding.
 */
export class StreamedLines {
  readonly name: string;
  number = 0;
  /** The last line given had no line break. */
  endsMidLine = false;
  private readonly content: Content;
  private readonly separator: string;
  private piece = '';
  private at = 0;
  private offset = 0;

  constructor(content: Content) {
    this.name = content.name;
    this.content = content;
    this.refill();
    if (this.piece.startsWith(BYTE_ORDER_MARK)) this.at = BYTE_ORDER_MARK.length;
    this.separator = this.piece.includes('\n') || !this.piece.includes('\r') ? '\n' : '\r';
  }

  private refill(): void {
    const rest = this.piece.slice(this.at);
    requireWithin(LIMITS.lineBytes, rest.length, placeOf({ ...this, number: this.number + 1 }));
    const bytes = bufferAt(this.content, this.offset, Math.max(PIECE_BYTES, rest.length));
    this.offset += bytes.length;
    [this.piece, this.at] = [rest + bytes.toString('latin1'), 0];
  }

  /** Without the white space at its end. Undefined after the last. */
  next(): string | undefined {
    let end = this.piece.indexOf(this.separator, this.at);
    while (end < 0 && this.offset < this.content.size) {
      this.refill();
      end = this.piece.indexOf(this.separator);
    }
    const { piece, at } = this;
    if (at >= piece.length) return undefined;
    let last = end < 0 ? piece.length : end;
    this.at = last + 1;
    this.number++;
    // `trimEnd` would also take 0xa0, which can end a character of UTF-8.
    while (last > at && piece.charCodeAt(last - 1) <= 0x20) last--;
    this.endsMidLine = end < 0 && last > at;
    return piece.slice(at, last);
  }

  get progress(): number {
    return this.offset / this.content.size;
  }

  /** `expected` finishes the sentence "It should be …". */
  fail(raw: string, expected: string): never {
    throw badLine(this, decodeRaw(raw).trim(), expected, this.endsMidLine);
  }
}
