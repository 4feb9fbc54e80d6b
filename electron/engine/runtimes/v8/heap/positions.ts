/** V8's compressed tables, which lead from an offset in code or bytecode to a place in a script. */
import type { Layout } from '../../../process/runtime/layout.ts';
import { lastAtOrBefore } from '../../../support/columns.ts';
import { torn } from './heap.ts';

/** Each value holds from its offset to the next. */
export interface Positions {
  offsets: number[];
  values: number[];
}

/** What leads from an offset in Sparkplug's code to one in its bytecode. */
export type BaselineCode = Record<'table' | 'bytecode', Uint8Array>;

const LONGEST_NUMBER = 8;
/** The first bytecodes are prefixes, which make the next one's operands 2 or 4 times as wide. */
const PREFIX_ROWS = [1, 2, 1, 2];
const SIZE_ROWS = 3;

/** Seven bits to a byte, lowest first. */
function numbersIn(bytes: Uint8Array): number[] {
  const numbers: number[] = [];
  let [value, count] = [0, 0];
  for (const byte of bytes) {
    value += (byte & 0x7f) * 128 ** count;
    if (++count > LONGEST_NUMBER) torn('A table of positions holds a number that is too long.');
    if (byte & 0x80) continue;
    numbers.push(value);
    [value, count] = [0, 0];
  }
  return numbers;
}

const signed = (value: number): number => (value % 2 === 0 ? value / 2 : -(value + 1) / 2);

/** An entry is a distance in the code and one in the script. The first counts from just before the code. */
export function decodePositions(table: Uint8Array, layout: Layout): Positions {
  const numbers = numbersIn(table);
  // Without flags, the lowest bit is a sign, which only tells a statement from an expression.
  const unit = 2 ** (layout.has('positions.flagBits') ? layout.get('positions.flagBits') : 1);
  const positions: Positions = { offsets: [], values: [] };
  for (let at = 0, offset = -1, value = 0; at + 1 < numbers.length; at += 2) {
    offset += Math.floor(numbers[at] / unit);
    value += signed(numbers[at + 1]);
    // An odd one is in V8's own source.
    if (value % 2 !== 0) continue;
    positions.offsets.push(offset);
    positions.values.push(value);
  }
  return positions;
}

/** Sparkplug lists the length of its prologue, and then of the code for each bytecode in turn. */
export function pcRangesOf({ table, bytecode }: BaselineCode, sizes: Uint8Array): Positions {
  const [prologue = 0, ...lengths] = numbersIn(table);
  const rowLength = Math.floor(sizes.length / SIZE_ROWS);
  const ranges: Positions = { offsets: [], values: [] };
  let [pc, at] = [prologue, 0];
  for (const length of lengths) {
    ranges.offsets.push(pc);
    ranges.values.push(at);
    const row = PREFIX_ROWS.at(bytecode[at]);
    at += row ? 1 + sizes[row * rowLength + bytecode[at + 1]] : sizes[bytecode[at]];
    pc += length;
  }
  return at === bytecode.length ? ranges : torn("Sparkplug's table does not fit its bytecode.");
}

export function valueAt({ offsets, values }: Positions, offset: number): number | undefined {
  const index = lastAtOrBefore(offsets.length, (at) => offsets[at], offset);
  return index < 0 ? undefined : values[index];
}

/** Both are -1 for none. */
export function splitPosition(position: number): { character: number; inlining: number } {
  return {
    character: (Math.floor(position / 2) % 2 ** 30) - 1,
    inlining: (Math.floor(position / 2 ** 31) % 2 ** 16) - 1,
  };
}
