/** Finds what the JVM has put at an address of its code cache. */
import { hex } from '../../bytes/addresses.ts';
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import { readCString } from './c-string.ts';

const FREE_SEGMENT = 0xff;
const MOST_HOPS = 1 << 14;
const MOST_HEAPS = 8;
const LARGEST_FRAME_WORDS = 1 << 20;

export interface CodeHeap {
  start: number;
  end: number;
  /** A byte for each segment, which says how far back to look for the start of its block. */
  map: number;
  segment: number;
}

export interface Blob {
  /** It differs for code that has taken the place of other code. */
  id: string;
  start: number;
  name: string;
  /** `buffer`: a compiler writes there, and nothing runs. */
  kind: 'compiled' | 'native' | 'interpreter' | 'stub' | 'buffer';
  /** 0 unless it is compiled or native. */
  method: number;
}

export interface BlobShape {
  codeStart: number;
  codeEnd: number;
  /** With the return address. 0 where the JVM states none. */
  frameBytes: number;
  /** The address from which its frame is whole. */
  frameComplete: number;
}

const KINDS = new Map<string, Blob['kind']>([
  ['nmethod', 'compiled'],
  ['native nmethod', 'native'],
  ['Interpreter', 'interpreter'],
]);

const BUFFER = /temporary CodeBuffer|Temp Buffer|^Compile::/;

/** Such code is jumped to in the middle of a call, and makes no frame. */
export const PASSES_CALLS_ON = /adapters|^vtable chunks$|^InlineCacheBuffer$/;

/** A virtual thread returns to this stub, with no call, from the last frame that has been thawed. */
export const isThawing = ({ name }: Blob): boolean => name.includes('continuation');

/** Its frames may have to be guessed from its instructions. */
export const hasUnstatedFrames = ({ kind, name }: Blob): boolean =>
  kind === 'stub' && !PASSES_CALLS_ON.test(name);

export const isMethod = ({ kind }: Blob): boolean => kind === 'compiled' || kind === 'native';

/** A signed field, of the width that this release gives it. */
export function intField(structures: Structures, base: number, name: string): number {
  if (!structures.layout.has(`sizeof ${name}`)) return structures.field(base, name, 4) | 0;
  return (structures.field(base, name, 2) << 16) >> 16;
}

export function heapsOf(layout: Layout): CodeHeap[] {
  return Array.from({ length: Math.min(layout.get('heaps'), MOST_HEAPS) }, (_, index) => {
    const part = (name: string): number => layout.get(`heap${index}.${name}`);
    return { start: part('start'), end: part('end'), map: part('map'), segment: part('segment') };
  });
}

export function heapAt(heaps: CodeHeap[], address: number): CodeHeap | undefined {
  return heaps.find(({ start, end }) => start <= address && address < end);
}

/** Null where the memory is free. */
export function findBlob(structures: Structures, heap: CodeHeap, address: number): Blob | null {
  const { layout } = structures;
  let segment = Math.floor((address - heap.start) / heap.segment);
  for (let hops = 0, back = 1; back > 0; hops++) {
    back = structures.at(heap.map + segment, "The code heap's segment map", 1);
    if (back === FREE_SEGMENT) return null;
    if ((segment -= back) < 0 || hops === MOST_HOPS)
      throw new RuntimeFault('torn', "The code heap's segment map leads to no block.");
  }
  const block = heap.start + segment * heap.segment;
  return readBlob(structures, block + layout.get('sizeof HeapBlock'));
}

export function isStillThere(structures: Structures, { start, id }: Blob): boolean {
  return readBlob(structures, start)?.id === id;
}

function readBlob(structures: Structures, start: number): Blob | null {
  const { layout } = structures;
  const block = start - layout.get('sizeof HeapBlock');
  if (structures.field(block, 'HeapBlock::Header._used', 1) === 0) return null;
  const name = readCString(structures, structures.field(start, 'CodeBlob._name'), 'Its name');
  const kind = KINDS.get(name) ?? (BUFFER.test(name) ? 'buffer' : 'stub');
  const blob = { id: start.toString(16), start, name, kind, method: 0 };
  if (!isMethod(blob)) return { ...blob, id: `${blob.id} ${name}` };
  const owner = layout.has('nmethod._method') ? 'nmethod' : 'CompiledMethod';
  const method = structures.field(start, `${owner}._method`);
  const id = `${blob.id} ${structures.field(start, 'nmethod._compile_id', 4)}`;
  // Code whose class was unloaded has no method, and waits to be freed.
  return method === 0 ? null : { ...blob, id, method };
}

export function readShape(structures: Structures, { start }: Blob): BlobShape {
  const int = (name: string): number => intField(structures, start, `CodeBlob.${name}`);
  const codeStart = structures.layout.has('CodeBlob._code_begin')
    ? structures.field(start, 'CodeBlob._code_begin')
    : start + int('_code_offset');
  const [codeEnd, words] = [start + int('_data_offset'), int('_frame_size')];
  const isSound = start < codeStart && codeStart <= codeEnd && codeEnd <= start + int('_size');
  if (!isSound || words > LARGEST_FRAME_WORDS)
    throw new RuntimeFault('torn', `The code blob at ${hex(start)} has impossible sizes.`);
  const frameComplete = codeStart + int('_frame_complete_offset');
  return { codeStart, codeEnd, frameBytes: 8 * Math.max(words, 0), frameComplete };
}
