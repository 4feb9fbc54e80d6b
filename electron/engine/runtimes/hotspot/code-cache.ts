/** The blobs that the recorder found in the code cache, by address and time. */
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import { Structures, type FieldRead } from '../../process/runtime/structures.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import { findBlob, heapAt, heapsOf, type Blob, type CodeHeap } from './code-blob.ts';
import type { CodePlace } from './code-place.ts';
import { readHeader, type Header } from './compiled-method.ts';
import { Key } from './object-keys.ts';

const BUCKET_BYTES = 4096;
const MOST_FORMERS = 64;
/** The JVM's largest buffers are for its compilers, and hold no code that runs. */
const LARGEST_BLOB = 8 << 20;

/** What a reader made of one version of an object. */
export interface Read<T> {
  value: T;
  /** When the recorder read it. */
  time: number;
  repeat(log: FieldRead[]): void;
}

export interface Code extends Read<Blob & Header> {
  /** The code that had been seen in any of its memory. */
  formers: Set<Code>;
  /** By address, negated for a return address. */
  places: Map<number, Read<CodePlace> | RuntimeFault>;
}

/** A range held this code from the sample for which it was first seen, until one for which it had gone. */
interface Tenancy {
  start: number;
  end: number;
  seen: number;
  gone: number;
  code: Code;
}

export function readWith<T>(
  layout: Layout,
  memory: TargetMemory & { time?: number },
  reader: (structures: Structures) => T,
): Read<T> | RuntimeFault {
  const repeat = (log?: FieldRead[]): T => reader(new Structures(layout, memory, log));
  return orFault(() => ({ value: repeat(), time: memory.time ?? 0, repeat }));
}

/** Null where the memory is free. */
export function readCode(
  structures: Structures,
  heap: CodeHeap,
  address: number,
): (Blob & Header) | null {
  const blob = findBlob(structures, heap, address);
  return blob && { ...blob, ...readHeader(structures, blob) };
}

export class CodeCache {
  private readonly kept: KeptRuntime;
  private readonly layout: Layout;
  private readonly heaps: CodeHeap[];
  private readonly buckets = new Map<number, Tenancy[]>();
  /** A capture may still be growing. */
  private indexed = 0;

  constructor(kept: KeptRuntime, layout: Layout) {
    [this.kept, this.layout, this.heaps] = [kept, layout, heapsOf(layout)];
  }

  holds(address: number): boolean {
    return heapAt(this.heaps, address) !== undefined;
  }

  at(address: number, time: number): Code | undefined {
    const { later, core } = this.kept;
    for (const versions = later.versionsOf(Key.code); this.indexed < versions.length;) {
      const version = versions[this.indexed++];
      this.add(version, version.root ?? 0, version.seen);
    }
    if (core && this.tenancyAt(address, time) === undefined) this.add(core, address, -Infinity);
    const tenancy = this.tenancyAt(address, time);
    return tenancy && time < tenancy.gone ? tenancy.code : undefined;
  }

  private tenancyAt(address: number, time: number): Tenancy | undefined {
    let found: Tenancy | undefined;
    for (const each of this.buckets.get(Math.floor(address / BUCKET_BYTES)) ?? [])
      if (each.start <= address && address < each.end && (!found || each.seen <= time))
        found = each;
    return found;
  }

  private add(memory: TargetMemory, address: number, seen: number): void {
    const heap = heapAt(this.heaps, address);
    const read = heap && readWith(this.layout, memory, (each) => readCode(each, heap, address));
    if (read === undefined || read instanceof RuntimeFault) return;
    const { value } = read;
    const last = this.tenancyAt(address, Infinity);
    if (last?.gone === Infinity && last.code.value.id === value?.id) return;
    if (last) last.gone = Math.min(last.gone, seen);
    if (value === null || value.codeEnd - value.start > LARGEST_BLOB) return;
    const code: Code = { ...read, value, formers: new Set(), places: new Map() };
    // A call may be its last instruction.
    const [start, end] = [value.start, value.codeEnd + 1];
    const tenancy = { start, end, seen, gone: Infinity, code };
    for (let at = Math.floor(start / BUCKET_BYTES); at * BUCKET_BYTES < end; at++) {
      const bucket = this.buckets.get(at) ?? [];
      for (const other of bucket.slice(-MOST_FORMERS)) {
        if (other.end <= start || end <= other.start) continue;
        other.gone = Math.min(other.gone, seen);
        if (other.code.value.kind !== 'buffer') code.formers.add(other.code);
      }
      this.buckets.set(at, bucket);
      bucket.push(tenancy);
    }
  }
}
