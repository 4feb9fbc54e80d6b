/**
 * Files, lines and inlined frames from Go's pclntab.
 *
 * Follows the runtime's own reading of its inline tree:
 * https://go.dev/src/runtime/symtabinl.go
 */
import { Cursor } from '../bytes/cursor.ts';
import { LIMITS, requireWithin } from '../support/limits.ts';
import type { GoFunction, Pclntab } from '../tables/go/pclntab.ts';
import type { SourceFrame } from './names/source-frame.ts';

const INLINE_INDEX_TABLE = 2;
const INLINE_TREE_DATA = 3;

type Visitor<T> = (at: number, nameOffset: number, startLine: number) => T;

/** For each function inlined at an address, innermost first, and then for the one that holds them. */
function mapFrames<T>(pclntab: Pclntab, func: GoFunction, address: number, visit: Visitor<T>): T[] {
  const hasStartLines = pclntab.header.layout === 120;
  const [callBytes, nameAt] = hasStartLines ? [16, 4] : [20, 12];
  const indexes = pclntab.table(func, INLINE_INDEX_TABLE);
  const tree = pclntab.data(func, INLINE_TREE_DATA);
  const frames: T[] = [];
  let at = address;
  while (tree !== undefined) {
    const index = pclntab.valueAt(func, indexes, at);
    if (index < 0) break;
    // A damaged tree could be a cycle.
    requireWithin(LIMITS.inlining, frames.length + 1, pclntab.header.bytes.name);
    const bytes = pclntab.elf.bytesAt(tree + index * callBytes, callBytes);
    const call = new Cursor(bytes, `An inline tree of ${pclntab.elf.name}`, index * callBytes);
    const [nameOffset, callAt] = [call.skip(nameAt).u32(), call.u32()];
    frames.push(visit(at, nameOffset, hasStartLines ? call.u32() : 0));
    // The call's own position is that of an instruction which the compiler keeps for the purpose.
    at = func.start + callAt;
  }
  return [...frames, visit(at, func.nameOffset, func.startLine)];
}

export function goFramesAt(pclntab: Pclntab, func: GoFunction, address: number): SourceFrame[] {
  return mapFrames(pclntab, func, address, (at, nameOffset) => {
    const line = pclntab.valueAt(func, func.lineTable, at);
    return {
      function: pclntab.name(nameOffset),
      file: pclntab.fileAt(func, at),
      line: line > 0 ? line : null,
    };
  });
}

/** For each of those frames, the line at which its function starts, or 0. */
export function goStartLinesAt(pclntab: Pclntab, func: GoFunction, address: number): number[] {
  return mapFrames(pclntab, func, address, (_at, _name, startLine) => startLine);
}
