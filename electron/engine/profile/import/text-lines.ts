import { isUtf8 } from 'node:buffer';
import { UserError } from '../../support/errors.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import { grouped } from '../../support/text.ts';

const NEWLINE = 0x0a;
const LONGEST_QUOTE = 60;
const DECODED_AT_ONCE = 64 << 20;

/** UTF-8 without a byte-order mark. Windows shells write UTF-16. */
export function asUtf8(bytes: Buffer): Buffer {
  const mark = bytes.toString('hex', 0, 3);
  if (mark === 'efbbbf') return bytes.subarray(3);
  if (!/^(fffe|feff)/.test(mark)) return bytes;
  const decoder = new TextDecoder(mark.startsWith('ff') ? 'utf-16le' : 'utf-16be');
  const pieces: Buffer[] = [];
  // The whole may be longer than a string can be.
  for (let at = 0; at < bytes.length; at += DECODED_AT_ONCE) {
    const stream = at + DECODED_AT_ONCE < bytes.length;
    pieces.push(Buffer.from(decoder.decode(bytes.subarray(at, at + DECODED_AT_ONCE), { stream })));
  }
  return Buffer.concat(pieces);
}

export function truncated(name: string, where: string): UserError {
  return new UserError(`${name} is truncated: it ends ${where}.`, 'Copy or fetch it again.');
}

export function mayBeCut(name: string): string {
  return `${name} does not end with a line break. If it is truncated, part of it is missing.`;
}

export function decodeLine(bytes: Buffer): string {
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

export function placeOf({ name, number }: { name: string; number: number }): string {
  return `Line ${grouped(number)} of ${name}`;
}

/** `expected` finishes the sentence "It should be …". `isCut`: the text ends within the line. */
export function badLine(
  at: { name: string; number: number },
  line: string,
  expected: string,
  isCut: boolean,
): UserError {
  if (isCut && at.number > 1)
    return truncated(at.name, `within line ${grouped(at.number)}, which should be ${expected}`);
  const quote = line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line;
  return new UserError(
    `${placeOf(at)} is "${quote}", and should be ${expected}.`,
    'Correct or delete it.',
  );
}

/** A text's lines one by one: trimmed, the blank ones skipped, however they end. */
export class TextLines {
  readonly name: string;
  /** Undefined at the end. */
  line: string | undefined;
  number = 0;
  private readonly bytes: Buffer;
  private readonly separator: number;
  private position = 0;

  constructor(bytes: Buffer, name: string) {
    this.name = name;
    this.bytes = asUtf8(bytes);
    this.separator = this.bytes.includes(NEWLINE) ? NEWLINE : 0x0d;
    this.advance();
  }

  advance(): string | undefined {
    const { bytes } = this;
    for (this.line = undefined; this.line === undefined && this.position < bytes.length;) {
      for (; bytes[this.position] === this.separator; this.number++) this.position++;
      const found = bytes.indexOf(this.separator, this.position);
      const piece = bytes.subarray(this.position, found < 0 ? bytes.length : found);
      this.position += piece.length + 1;
      this.number++;
      if (piece.length > LIMITS.lineBytes.most)
        requireWithin(LIMITS.lineBytes, piece.length, this.place);
      this.line = decodeLine(piece).trim() || undefined;
    }
    return this.line;
  }

  get place(): string {
    return placeOf(this);
  }

  get progress(): number {
    return this.position / this.bytes.length;
  }

  /** Programs end their last line, so a text that does not may have been cut. */
  get endsMidLine(): boolean {
    const last = this.bytes.findLastIndex((byte) => byte !== 0x20 && byte !== 0x09);
    return last >= 0 && ![NEWLINE, 0x0d].includes(this.bytes[last]);
  }

  /** The text ends within the current line. */
  get isCutLine(): boolean {
    return this.position >= this.bytes.length && this.endsMidLine;
  }

  /** For a text that makes sense to its end. */
  get cutWarnings(): string[] {
    return this.endsMidLine ? [mayBeCut(this.name)] : [];
  }

  /** `expected` finishes the sentence "It should be …". */
  fail(expected: string): never {
    throw badLine(this, this.line ?? '', expected, this.isCutLine);
  }

  /** The same text, from its start. */
  again(): TextLines {
    return new TextLines(this.bytes, this.name);
  }

  /** The frames in a part of the current line. */
  frames(text: string, separator: string | RegExp): string[] {
    const { most } = LIMITS.stackDepth;
    // Splitting at a pattern takes seconds for a million parts, so they are counted first.
    if (text.length >= most) {
      const next = new RegExp(separator, 'g');
      let count = 1;
      while (count <= most && next.test(text)) count++;
      requireWithin(LIMITS.stackDepth, count, this.place);
    }
    return text.split(separator);
  }

  addresses(text: string): bigint[] {
    return this.frames(text.trim(), /\s+/)
      .filter(Boolean)
      .map((word) => (word === '(nil)' ? '0' : word))
      .map((word) =>
        /^(0|0x0*[0-9a-f]{1,16})$/i.test(word)
          ? BigInt(word)
          : this.fail('a stack of 64-bit addresses such as 0x401a2c'),
      );
  }
}
