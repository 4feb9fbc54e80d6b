/** A compiled method's frame has its stated size only between its prologue and its epilogue. */
import type { Architecture, CodeReader } from '../../arch/rules/architecture.ts';
import { DecodedCode } from '../../inference/generated/decoded-code.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import type { BlobShape } from './code-blob.ts';

const PIECE_BYTES = 128;
/** An epilogue is shorter than this. */
const LOOK_AHEAD = 12;
/** Registers that were saved around a call are restored within this. */
const MOST_STEPS = 128;

export interface FrameEdge {
  /** `pushed`: the frame is whole, and more lies on top of it. */
  part: 'body' | 'prologue' | 'epilogue' | 'pushed';
  /** From the stack pointer to the caller's. */
  frameBytes: number;
  /** The caller's frame pointer is in the frame, and not still, or again, in its register. */
  hasSavedPointer: boolean;
}

/** Reads a blob's instructions in pieces, so that few are kept. */
export function codeReader(structures: Structures, { codeStart, codeEnd }: BlobShape): CodeReader {
  let [start, piece]: [number, Uint8Array] = [0, new Uint8Array(0)];
  return (address, length) => {
    if (address < codeStart || address >= codeEnd) return new Uint8Array(0);
    if (address < start || Math.min(address + length, codeEnd) > start + piece.length) {
      const size = Math.min(Math.max(length, PIECE_BYTES), codeEnd - address);
      [start, piece] = [address, structures.bytes(address, size, 'Instructions')];
    }
    return piece.subarray(address - start, address - start + length);
  };
}

/** Follows the instructions from an address until the frame is whole, or is gone. */
export function findEdge(
  arch: Architecture,
  read: CodeReader,
  { codeStart, codeEnd, frameBytes, frameComplete }: BlobShape,
  address: number,
): FrameEdge {
  const code = new DecodedCode(arch, read);
  const isEarly = address < frameComplete;
  const body: FrameEdge = { part: 'body', frameBytes, hasSavedPointer: true };
  const popsAt = (at: number): boolean =>
    code.at(at)?.moves.some(({ kind, register }) => kind === 'copy' && register === arch.sp) ??
    false;
  let [popped, willSave, willRestore] = [0, false, false];
  for (let at = address, steps = 0; steps < MOST_STEPS; steps++) {
    if (isEarly ? at === frameComplete : steps >= LOOK_AHEAD && popped === 0) break;
    const effects = code.at(at);
    if (effects === undefined) break;
    // A call may not return. One that has arguments on the stack does, and they are popped next.
    if (effects.control === 'call' && !popsAt(at + effects.size)) break;
    const { control, target } = effects;
    const jumpsOut = target === null ? isEarly : target < codeStart || target >= codeEnd;
    if (control === 'return' || (control === 'jump' && jumpsOut)) {
      if (popped + 8 === frameBytes && willRestore) return body;
      const part = isEarly ? 'prologue' : 'epilogue';
      return { part, frameBytes: popped + 8, hasSavedPointer: willRestore };
    }
    for (const move of effects.moves) {
      if (move.kind === 'store') willSave ||= isEarly && move.register === arch.fp;
      else if (move.register === arch.fp) willRestore ||= move.kind === 'load';
      else if (move.register !== arch.sp) continue;
      else if (move.kind === 'copy' && move.base === arch.sp) popped += move.offset;
      else return body;
    }
    if (control === 'jump' && target === null) break;
    at = control === 'jump' && target !== null ? target : at + effects.size;
  }
  if (isEarly && (popped < 0 || willSave))
    return { part: 'prologue', frameBytes: frameBytes + popped, hasSavedPointer: !willSave };
  return popped > 0 ? { ...body, part: 'pushed', frameBytes: frameBytes + popped } : body;
}
