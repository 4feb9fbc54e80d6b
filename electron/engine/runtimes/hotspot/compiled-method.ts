/** What an nmethod records of its instructions: the methods and bytecodes that they came from. */
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import { intField, isMethod, readShape, type Blob, type BlobShape } from './code-blob.ts';
import { PackedStream } from './packed-stream.ts';

const DEEPEST_INLINING = 256;

/** Where the parts of an nmethod lie. */
export interface MethodParts {
  stubsStart: number;
  /** A frame whose code was given up returns to one of these. Its own address is then in a slot. */
  deoptHandlers: number[];
  originalPcSlot: number;
  records: [start: number, end: number];
  scopes: [start: number, end: number];
  metadata: number;
}

export interface Header extends BlobShape {
  parts: MethodParts | undefined;
}

export interface Scope {
  method: number;
  /** -1 at the method's entry. */
  bytecode: number;
}

export interface PcRecord {
  /** It is for this very address, and not just the next that has one. */
  isExact: boolean;
  /** Innermost first. None if no record lies ahead. */
  scopes: Scope[];
}

function readParts(structures: Structures, start: number, shape: BlobShape): MethodParts {
  const { layout } = structures;
  const int = (name: string): number => intField(structures, start, name);
  const pointer = (name: string): number => structures.field(start, name);
  const present = (...names: string[]): string[] => names.filter((name) => layout.has(name));
  const common = {
    stubsStart: start + int('nmethod._stub_offset'),
    originalPcSlot: int('nmethod._orig_pc_offset'),
    deoptHandlers: ['deopt_handler', 'deopt_mh_handler'].flatMap((name) => [
      ...present(`CompiledMethod._${name}_begin`).map(pointer),
      ...present(`nmethod._${name}_offset`, `nmethod._${name}_entry_offset`).map(
        (field) => start + int(field),
      ),
    ]),
  };
  // Up to release 22, it all follows the code.
  if (!layout.has('nmethod._immutable_data')) {
    const records = start + int('nmethod._scopes_pcs_offset');
    return {
      ...common,
      records: [records, start + int('nmethod._dependencies_offset')],
      scopes: [pointer('CompiledMethod._scopes_data_begin'), records],
      metadata: start + int('nmethod._metadata_offset'),
    };
  }
  const data = pointer('nmethod._immutable_data');
  const scopes = data + int('nmethod._scopes_data_offset');
  return {
    ...common,
    records: [data + int('nmethod._scopes_pcs_offset'), scopes],
    scopes: [scopes, data + int('nmethod._immutable_data_size')],
    metadata: layout.has('CodeBlob._mutable_data')
      ? pointer('CodeBlob._mutable_data') + int('CodeBlob._relocation_size')
      : shape.codeEnd + (int('nmethod._metadata_offset') & 0xffff),
  };
}

export function readHeader(structures: Structures, blob: Blob): Header {
  const shape = readShape(structures, blob);
  return { ...shape, parts: isMethod(blob) ? readParts(structures, blob.start, shape) : undefined };
}

function readScopes(structures: Structures, parts: MethodParts, first: number): Scope[] {
  const [start, end] = parts.scopes;
  const scopes: Scope[] = [];
  for (let offset = first; offset !== 0;) {
    const stream = new PackedStream(structures, start + offset, end, 'A scope');
    const [caller, index, bytecode] = [stream.unsigned(), stream.unsigned(), stream.unsigned() - 1];
    // A caller's scope is written before its callee's.
    if (caller >= offset || index === 0 || scopes.length === DEEPEST_INLINING)
      throw new RuntimeFault('torn', "A compiled method's scopes are damaged.");
    const method = structures.at(parts.metadata + 8 * (index - 1), "The scope's Method");
    scopes.push({ method, bytecode });
    offset = caller;
  }
  return scopes;
}

/** The address of the first PcDesc that is for an address or a later one, or else 0. */
export function findRecord(
  structures: Structures,
  { parts, codeStart }: Header,
  address: number,
): number {
  const size = structures.layout.get('sizeof PcDesc');
  const [start, end] = parts?.records ?? [0, 0];
  const count = Math.floor((end - start) / size);
  if (!(count >= 0 && count < 2 ** 24))
    throw new RuntimeFault('torn', "A compiled method's records have an impossible size.");
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    const offset = intField(structures, start + middle * size, 'PcDesc._pc_offset');
    if (offset < address - codeStart) low = middle + 1;
    else high = middle;
  }
  return low === count ? 0 : start + low * size;
}

export function readPcRecord(
  structures: Structures,
  { method, parts, codeStart }: Blob & Header,
  address: number,
  record: number,
): PcRecord {
  if (parts === undefined || record === 0) return { isExact: false, scopes: [] };
  const offset = intField(structures, record, 'PcDesc._pc_offset');
  const first = structures.field(record, 'PcDesc._scope_decode_offset', 4);
  const scopes = readScopes(structures, parts, first);
  if (scopes.length > 0 && scopes.at(-1)?.method !== method)
    throw new RuntimeFault('torn', "A compiled method's scopes are those of another.");
  return { isExact: scopes.length > 0 && offset === address - codeStart, scopes };
}
