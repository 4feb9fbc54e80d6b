import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';

/** An aligned piece never crosses into a page that may be missing. */
const PIECE_BYTES = 32;
const LONGEST = 256;

export function readCString(structures: Structures, address: number, what: string): string {
  let text = '';
  for (let at = address; text.length <= LONGEST;) {
    const piece = structures.bytes(at, PIECE_BYTES - (at % PIECE_BYTES), what);
    const end = piece.indexOf(0);
    if (end >= 0) return text + piece.toString('latin1', 0, end);
    text += piece.toString('latin1');
    at += piece.length;
  }
  throw new RuntimeFault('torn', `${what} has no end.`);
}
