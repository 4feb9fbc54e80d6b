import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';

/** From this release on, no byte of a packed number is zero. */
const FIRST_WITHOUT_ZEROS = 20;
/** A byte below this is a number's last. */
const CONTINUES = 192;
const LONGEST_NUMBER = 5;
const PIECE_BYTES = 32;

/** Reads the JVM's packed numbers: the UNSIGNED5 coding of Pack200. */
export class PackedStream {
  private readonly structures: Structures;
  private readonly what: string;
  private readonly end: number;
  private readonly lowestByte: number;
  private next: number;
  private piece: Uint8Array = new Uint8Array(0);
  private used = 0;

  constructor(structures: Structures, start: number, end: number, what: string) {
    [this.structures, this.next, this.end, this.what] = [structures, start, end, what];
    this.lowestByte = structures.layout.get('release') >= FIRST_WITHOUT_ZEROS ? 1 : 0;
  }

  byte(): number {
    if (this.used === this.piece.length) {
      const length = Math.min(PIECE_BYTES, this.end - this.next);
      if (!(length > 0)) throw new RuntimeFault('torn', `${this.what} runs past its end.`);
      [this.piece, this.used] = [this.structures.bytes(this.next, length, this.what), 0];
      this.next += length;
    }
    return this.piece[this.used++];
  }

  unsigned(): number {
    let sum = 0;
    for (let index = 0; index < LONGEST_NUMBER; index++) {
      const byte = this.byte();
      sum += (byte - this.lowestByte) * 64 ** index;
      if (byte < CONTINUES) break;
    }
    return sum >>> 0;
  }

  /** The sign is in the lowest bit. */
  signed(): number {
    const value = this.unsigned();
    return (value >>> 1) ^ -(value & 1);
  }
}
