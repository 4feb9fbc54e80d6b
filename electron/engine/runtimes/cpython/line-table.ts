/** A code object's `co_linetable`. CPython's InternalDocs/code_objects.md and Objects/lnotab_notes.txt describe the two forms. */

const Form = { firstOneLine: 10, noColumns: 13, long: 14, none: 15 } as const;
const NO_LINE = -128;

/** Six bits to a byte, lowest first, with the sign in the lowest of all. */
function signedVarint(table: Uint8Array, at: number): number {
  let value = 0;
  for (let shift = 0; at < table.length && shift < 30; shift += 6) {
    value |= (table[at] & 63) << shift;
    if ((table[at++] & 64) === 0) break;
  }
  return value & 1 ? -(value >> 1) : value >> 1;
}

/** From 3.11 on. `unit` counts instructions of two bytes. Null for one that belongs to no line. */
export function lineByLocations(table: Uint8Array, line: number, unit: number): number | null {
  for (let at = 0; at < table.length; at++) {
    // Only an entry's first byte has its top bit set.
    if (table[at] < 0x80) continue;
    const form = (table[at] >> 3) & 15;
    if (form === Form.noColumns || form === Form.long) line += signedVarint(table, at + 1);
    else if (form >= Form.firstOneLine && form !== Form.none) line += form - Form.firstOneLine;
    if ((unit -= (table[at] & 7) + 1) < 0) return form === Form.none ? null : line;
  }
  return null;
}

/** 3.10's is pairs: so many bytes of code, and their line's distance from the last. */
export function lineByPairs(table: Buffer, line: number, unit: number): number | null {
  for (let at = 0; at + 2 <= table.length; at += 2) {
    const step = table.readInt8(at + 1);
    if (step !== NO_LINE) line += step;
    if ((unit -= table[at] / 2) < 0) return step === NO_LINE ? null : line;
  }
  return null;
}
