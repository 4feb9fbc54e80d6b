/** Compiled code lies in an InstructionStream, and a Code object elsewhere says what it is. */
import { hex } from '../../../bytes/addresses.ts';
import { orFault, RuntimeFault } from '../../../process/runtime/faults.ts';
import { KeptObject } from '../../../process/runtime/target-memory.ts';
import { bytecodeBehind } from './bytecode.ts';
import { identify, type FunctionIdentity } from './functions.ts';
import { BYTE_ARRAYS, torn, type Heap } from './heap.ts';
import { BLOCK_BYTES } from './keys.ts';
import type { BaselineCode } from './positions.ts';

/** V8 numbers them in this order. */
const TIERS = ['Sparkplug', 'Maglev', 'TurboFan'] as const;

export interface Code {
  kind: (typeof TIERS)[number] | 'regexp' | 'other';
  stream: number;
  start: number;
  end: number;
  /** Sparkplug's bytecode, or an optimizer's data for undoing its work. */
  data: number;
  /** For Sparkplug, it leads to offsets in the bytecode, and not to positions in the script. */
  table: number;
  /** The optimizers count what they compile. */
  id: number;
}

export interface OptimizedCode {
  owner: FunctionIdentity;
  /** Each function that was inlined, and the position of the call that it replaces. */
  inlinings: { callee: FunctionIdentity; call: number }[];
  table: Buffer;
}

const ALIGNMENT = 32;
const LONGEST_CODE = 4 << 20;
const ARRAYS = ['FixedArray', 'TrustedFixedArray', 'ProtectedFixedArray'];
const INLINING_BYTES = 16;
const MOST_INLININGS = 4096;

/** The stream and its Code must point at each other. */
export function readCode(heap: Heap, stream: number): Code {
  const { structures, layout } = heap;
  heap.expect(stream, 'InstructionStream');
  const object = heap.object(stream, 'InstructionStream.code', 'Code');
  const start = structures.field(object, 'Code.instruction_start');
  const size = structures.field(object, 'Code.instruction_size', 4);
  const isMutual =
    heap.object(object, 'Code.instruction_stream') === stream &&
    start === stream + layout.get('InstructionStream.body');
  if (!isMutual || size > LONGEST_CODE) torn(`The code at ${hex(stream)} has moved or been freed.`);
  const number = structures.field(object, 'Code.flags', 1) & layout.get('kind.mask');
  const found = { stream, start, end: start + size, data: 0, table: 0, id: 0 };
  const tier = number - layout.get('kind.baseline');
  if (!(tier in TIERS))
    return { ...found, kind: number === layout.get('kind.regexp') ? 'regexp' : 'other' };
  const kind = TIERS[tier];
  const table = heap.object(object, 'Code.positions', ...BYTE_ARRAYS);
  if (kind === 'Sparkplug') {
    const data = bytecodeBehind(heap, heap.object(object, 'Code.data'));
    return { ...found, kind, table, data: data ?? torn("Sparkplug's code has no bytecode.") };
  }
  const data = heap.object(object, 'Code.data', ...ARRAYS);
  if (heap.integer(data, 'Array.length') === 0) torn('Optimized code has been discarded.');
  return { ...found, kind, table, data, id: heap.integer(data, 'DeoptimizationData.id') };
}

/**
 * The code that overlaps a block, last first. It is found by looking back from the end for headers, for as long
 * as `mayHoldCode` allows. Undefined if there is no header at all, as among WebAssembly's code.
 */
export function findCode(
  heap: Heap,
  from: number,
  mayHoldCode: (address: number) => boolean = () => true,
): Code[] | undefined {
  const body = heap.layout.get('InstructionStream.body');
  const to = from + BLOCK_BYTES;
  const found: Code[] = [];
  if (heap.structures.memory instanceof KeptObject && heap.structures.memory.isEmpty)
    return undefined;
  for (let end = to; end > Math.max(BLOCK_BYTES, from - LONGEST_CODE); end -= BLOCK_BYTES) {
    if (!mayHoldCode(end - 1)) break;
    for (const stream of possibleHeaders(heap, end - BLOCK_BYTES, body)) {
      const code = orFault(() => readCode(heap, stream));
      if (code instanceof RuntimeFault) continue;
      if (code.end > from && code.start < to) found.push(code);
      if (code.start <= from) return found;
    }
  }
  return found.length > 0 ? found : undefined;
}

/** The places in one block, last first, that start with two pointers. A capture has only the headers themselves. */
function possibleHeaders({ structures: { memory } }: Heap, first: number, body: number): number[] {
  const whole = memory.read(first, BLOCK_BYTES);
  const found: number[] = [];
  for (let at = BLOCK_BYTES - (body % ALIGNMENT || ALIGNMENT); at >= 0; at -= ALIGNMENT) {
    const words = whole ?? memory.read(first + at, 16);
    const within = whole ? at : 0;
    if (words && isPointer(words, within) && isPointer(words, within + 8)) found.push(first + at);
  }
  return found;
}

function isPointer(words: DataView, at: number): boolean {
  return (words.getUint8(at) & 7) === 1 && words.getUint16(at + 6) === 0;
}

export function readOptimized(heap: Heap, { data, table }: Code): OptimizedCode {
  let shared = heap.object(data, 'DeoptimizationData.shared');
  if (heap.is(shared, 'SharedFunctionInfoWrapper'))
    shared = heap.object(shared, 'SharedFunctionInfoWrapper.shared');
  const owner = identify(heap, shared);
  const list = heap.object(data, 'DeoptimizationData.inlinings', ...BYTE_ARRAYS);
  const entries = heap.bytesOf(list, 'The list of inlined calls');
  const count = Math.floor(entries.length / INLINING_BYTES);
  if (count > MOST_INLININGS) torn('Optimized code has an impossible number of inlined calls.');
  // A function that is inlined in itself is not listed.
  const callees = new Map([[-1, owner]]);
  const calleeAt = (index: number): FunctionIdentity => {
    if (index < 0 || index >= heap.integer(data, 'DeoptimizationData.inlined_count'))
      torn('An inlined call names no function.');
    const literals = heap.object(data, 'DeoptimizationData.literals');
    const inlined = heap.element(literals, index, 'An inlined function');
    return identify(heap, inlined ?? torn('An inlined function has been freed.'));
  };
  const inlinings = Array.from({ length: count }, (_, at) => {
    const index = entries.readInt32LE(at * INLINING_BYTES + 8);
    const callee = callees.get(index) ?? calleeAt(index);
    callees.set(index, callee);
    return { callee, call: entries.readUIntLE(at * INLINING_BYTES, 6) };
  });
  return { owner, inlinings, table: heap.bytesOf(table, "The code's table of positions") };
}

export function readBaseline(heap: Heap, { data, table }: Code): BaselineCode {
  return {
    table: heap.bytesOf(table, "The code's table of bytecode offsets"),
    bytecode: heap.bytesOf(data, 'The bytecode', 'BytecodeArray.data'),
  };
}
