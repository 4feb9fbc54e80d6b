/** Keeps each blob of a running JVM's code cache once, and notices when another has taken its place. */
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import type { LiveRuntime } from '../../unwind/language.ts';
import {
  findBlob,
  heapAt,
  hasUnstatedFrames,
  isStillThere,
  type Blob,
  type CodeHeap,
} from './code-blob.ts';
import { readCode } from './code-cache.ts';
import { readCodePlace } from './code-place.ts';
import { findRecord, type Header } from './compiled-method.ts';
import { interpreterExtent, readInterpreter } from './interpreter.ts';
import { readMethod } from './java-method.ts';
import { Key } from './object-keys.ts';
import { readUnloaded } from './unloading.ts';

/** Past this many, all are forgotten and kept anew. */
const MOST_ADDRESSES = 1 << 19;

interface Known {
  code: Blob & Header;
  /** The last batch in which it was looked at, and whether it was there. */
  checked: number;
  isThere: boolean;
  methods: Set<number>;
}

export class LiveCode {
  private readonly live: LiveRuntime;
  private readonly heaps: CodeHeap[];
  private readonly byStart = new Map<number, Known>();
  /** A number is the batch in which nothing was there. */
  private readonly byAddress = new Map<number, Known | number>();
  /** The last batch in which each was looked for, and if it was found, the count of unloaded classes then. */
  private readonly methods = new Map<number, { checked: number; unloaded?: number }>();
  private interpreterLength = 0;

  constructor(live: LiveRuntime, heaps: CodeHeap[]) {
    [this.live, this.heaps] = [live, heaps];
  }

  /** How many classes the JVM has unloaded, as of this batch. */
  keepUnloaded(): number | undefined {
    return this.live.keep(Key.unloaded, readUnloaded);
  }

  keepMethod(address: number): void {
    const { live, methods } = this;
    const last = methods.get(address);
    if (!(address > 0 && address % 8 === 0) || last?.checked === live.batch) return;
    if (methods.size === MOST_ADDRESSES) methods.clear();
    const [key, unloaded] = [Key.method(address), this.keepUnloaded()];
    const isThere = live.keep(key, (structures) => readMethod(structures, address)) !== undefined;
    methods.set(address, { checked: live.batch, unloaded: isThere ? unloaded : undefined });
    // An empty version says that it has gone. Where the whole process has, the last one holds.
    const wasUnloaded = !isThere && (unloaded ?? -1) > (last?.unloaded ?? Infinity);
    if (wasUnloaded) live.append(key, () => null);
  }

  keepAt(address: number, isReturn: boolean): Blob | undefined {
    const { byAddress, live } = this;
    // Small integers are found soonest.
    const key = (2 * (address - this.heaps[0].start) + (isReturn ? 1 : 0)) | 0;
    const last = byAddress.get(key);
    if (last === live.batch) return undefined;
    if (typeof last === 'object' && this.isThere(last)) return last.code;
    if (byAddress.size === MOST_ADDRESSES) [byAddress, this.byStart].forEach((map) => map.clear());
    const known = this.find(address, !isReturn || typeof last !== 'number');
    byAddress.set(key, known ?? live.batch);
    if (known?.code.parts) this.keepPlace(known, address, isReturn);
    if (known?.code.kind === 'interpreter') this.keepInterpreter();
    return known?.code;
  }

  private isThere(known: Known): boolean {
    const { batch, structures } = this.live;
    if (known.checked !== batch && known.isThere)
      known.isThere = orFault(() => isStillThere(structures, known.code)) === true;
    known.checked = batch;
    return known.isThere;
  }

  /** That an address is free is kept too, as code that had been found there has then gone. */
  private find(address: number, keepsFree: boolean): Known | undefined {
    const { live } = this;
    const heap = heapAt(this.heaps, address);
    const blob = heap && orFault(() => findBlob(live.structures, heap, address));
    if (!heap || blob instanceof RuntimeFault || !(blob || keepsFree)) return undefined;
    const same = blob ? this.byStart.get(blob.start) : undefined;
    if (same && same.code.id === blob?.id && this.isThere(same)) return same;
    // A method is kept before whatever names it, as that is how its version is found again.
    this.keepMethod(blob?.method ?? 0);
    const code = live.append(Key.code, (each) => readCode(each, heap, address), address);
    if (!code) return undefined;
    live.needsCopy(code.start, code.codeEnd, hasUnstatedFrames(code));
    const known = { code, checked: live.batch, isThere: true, methods: new Set([code.method]) };
    this.byStart.set(code.start, known);
    return known;
  }

  private keepPlace({ code, methods }: Known, address: number, isReturn: boolean): void {
    const { live } = this;
    // The search is not kept: only the record that it ends at.
    const record = orFault(() => findRecord(live.structures, code, address));
    if (record instanceof RuntimeFault) return;
    const read = (structures: Structures): void => {
      const { scopes } = readCodePlace(structures, live.arch, code, [address, isReturn], record);
      for (const { method } of scopes) {
        if (!methods.has(method)) this.keepMethod(method);
        methods.add(method);
      }
    };
    live.keep(Key.place(code, address, isReturn), read, record);
  }

  /** It grows only while the JVM starts. */
  private keepInterpreter(): void {
    const [, length] = interpreterExtent(this.live.structures);
    if (length > this.interpreterLength && this.live.keep(Key.interpreter, readInterpreter))
      this.interpreterLength = length;
  }
}
