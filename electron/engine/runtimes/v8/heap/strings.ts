/** V8's strings may be flat, or joined, cut or forwarded from others, or lie outside its heap. */
import { torn, type Heap } from './heap.ts';

/** Characters that lie in a row. Each takes `width` bytes. */
export interface Run {
  address: number;
  length: number;
  width: 1 | 2;
}

const MOST_PARTS = 512;
const LONGEST_NAME = 1024;
/** Such an external string leaves the address of its characters to its resource. */
const UNCACHED = 16;

export function isString(heap: Heap, object: number | undefined): object is number {
  return object !== undefined && heap.typeOf(object) < heap.layout.get('type.firstNonString');
}

const lengthOf = (heap: Heap, string: number): number =>
  heap.structures.field(string, 'String.length', 4);

function charactersOf({ structures, layout }: Heap, string: number, type: number): number {
  const form = type & layout.get('string.representation');
  if (form === layout.get('string.sequential')) return string + layout.get('SeqString.chars');
  if (form !== layout.get('string.external')) torn('A string is of no known form.');
  return type & UNCACHED
    ? structures.field(structures.field(string, 'ExternalString.resource'), 'ExternalResource.data')
    : structures.field(string, 'ExternalString.data');
}

/** Where the first `most` characters of a string are. */
export function runsOf(heap: Heap, whole: number, most: number): Run[] {
  const { layout } = heap;
  const runs: Run[] = [];
  const pending = [{ string: whole, from: 0, length: Math.min(most, lengthOf(heap, whole)) }];
  for (let part = pending.pop(), count = 0; part; part = pending.pop()) {
    const { string, from, length } = part;
    if (length <= 0) continue;
    if (++count > MOST_PARTS) torn('A string has too many parts.');
    const type = heap.typeOf(string);
    if (type >= layout.get('type.firstNonString') || from + length > lengthOf(heap, string))
      torn('A part of a string is no string, or is too short.');
    const form = type & layout.get('string.representation');
    if (form === layout.get('string.thin')) {
      pending.push({ ...part, string: heap.object(string, 'ThinString.actual') });
    } else if (form === layout.get('string.sliced')) {
      const start = from + Math.max(0, heap.integer(string, 'SlicedString.offset'));
      pending.push({ string: heap.object(string, 'SlicedString.parent'), from: start, length });
    } else if (form === layout.get('string.cons')) {
      const first = heap.object(string, 'ConsString.first');
      const split = lengthOf(heap, first);
      const inFirst = Math.max(0, Math.min(length, split - from));
      const second = heap.object(string, 'ConsString.second');
      pending.push({ string: second, from: Math.max(0, from - split), length: length - inFirst });
      pending.push({ string: first, from, length: inFirst });
    } else {
      const width = type & layout.get('string.oneByte') ? 1 : 2;
      runs.push({ address: charactersOf(heap, string, type) + from * width, length, width });
    }
  }
  return runs;
}

export function readRun(heap: Heap, { address, length, width }: Run, what: string): string {
  const bytes = heap.structures.bytes(address, length * width, what);
  return bytes.toString(width === 1 ? 'latin1' : 'utf16le');
}

/** Empty for anything but a string. */
export function readName(heap: Heap, object: number | undefined, what: string): string {
  if (!isString(heap, object)) return '';
  return runsOf(heap, object, LONGEST_NAME)
    .map((run) => readRun(heap, run, what))
    .join('');
}
