/**
 * All that looks like a call or a long jump, even within other instructions. A find is two words:
 * its offset in the code, doubled and with 1 added for a call, and its target's offset.
 */
import { bulk } from '../support/native.ts';
import type { Architecture } from './rules/architecture.ts';

/** See native/bulk/branches.h. Both return the number of words that they wrote. */
interface Native {
  findBranches(
    code: Uint8Array,
    isArm64: boolean,
    from: number,
    to: number,
    found: Int32Array,
  ): number;
  selectBranches(finds: Int32Array, from: number, to: number, selected: Int32Array): number;
}

let room = new Int32Array(0);

function roomFor(words: number): Int32Array {
  return room.length < words ? (room = new Int32Array(words)) : room;
}

/** Those whose targets are from `from` up to `to`. The result lasts until the next call here. */
export function findBranches(
  { name }: Architecture,
  code: Uint8Array,
  from = -(2 ** 31),
  to = 2 ** 31,
): Int32Array {
  const found = roomFor(2 * code.length);
  return found.subarray(0, bulk<Native>().findBranches(code, name === 'arm64', from, to, found));
}

/** The same, among a copy of earlier finds. */
export function selectBranches(finds: Int32Array, from: number, to: number): Int32Array {
  const selected = roomFor(finds.length);
  return selected.subarray(0, bulk<Native>().selectBranches(finds, from, to, selected));
}
