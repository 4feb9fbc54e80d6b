import { WORD_RANGE } from '../../bytes/addresses.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { FormatError } from '../../support/errors.ts';

/** Its size is 16 bits. */
export const LARGEST_RECORD = 1 << 16;

/** One record among the bytes that were read with it. A reader refills one object. */
export class PerfDataRecord {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  type = 0;
  misc = 0;
  /** Where in the bytes its body lies, which follows the header. */
  start = 0;
  end = 0;
  /** Where the bytes start in the file, or in the decompressed data. */
  origin = 0;
  readonly wasCompressed: boolean;
  private readonly region: string;

  constructor(bytes: Uint8Array, region: string, wasCompressed = false) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.region = region;
    this.wasCompressed = wasCompressed;
  }

  /** The body, from a place in the bytes on. Samples are too many to make one for each. */
  cursor(from = this.start): Cursor {
    return new Cursor(this.bytes, this.region, this.origin + from, from, this.end);
  }

  fail(at: number, problem: string): never {
    throw new FormatError(this.region, this.origin + Math.min(at, this.end), problem);
  }

  /** Like `Cursor.size64`. */
  sizeAt(at: number): number {
    if (at + 8 > this.end) this.fail(at, 'a record ends too early');
    const low = this.view.getUint32(at, true);
    const high = this.view.getUint32(at + 4, true);
    return high === 0 ? low : low + high * WORD_RANGE;
  }
}
