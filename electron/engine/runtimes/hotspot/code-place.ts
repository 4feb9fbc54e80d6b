import type { Architecture } from '../../arch/rules/architecture.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import type { Blob } from './code-blob.ts';
import { findRecord, readPcRecord, type Header, type PcRecord } from './compiled-method.ts';
import { codeReader, findEdge, type FrameEdge } from './frame-edge.ts';

const LONGEST_CALL = 8;

/** One address in an nmethod. */
export interface CodePlace extends PcRecord {
  /** A callee can return here. */
  isReturnedTo: boolean;
  edge: FrameEdge;
}

export function readCodePlace(
  structures: Structures,
  arch: Architecture,
  code: Blob & Header,
  [address, isReturn]: [number, boolean],
  recordAt = findRecord(structures, code, address),
): CodePlace {
  const record = readPcRecord(structures, code, address, recordAt);
  const read = codeReader(structures, code);
  const whole: FrameEdge = { part: 'body', frameBytes: code.frameBytes, hasSavedPointer: true };
  if (isReturn && record.isExact) return { ...record, isReturnedTo: true, edge: whole };
  // A call that cannot stop for the collector has no record.
  if (isReturn) read(address - LONGEST_CALL, LONGEST_CALL);
  const isReturnedTo = isReturn && arch.followsCall(read, address);
  const edge = isReturn && !isReturnedTo ? whole : findEdge(arch, read, code, address);
  return { ...record, isReturnedTo, edge };
}
