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
  /** The last batch in which each was read. */
  private readonly methodsSeen = new Map<number, number>();
  private interpreterLength = 0;

  constructor(live: LiveRuntime, heaps: CodeHeap[]) {
    [this.live, this.heaps] = [live, heaps];
  }

  keepMethod(address: number): void {
    const { live, methodsSeen } = this;
    if (!(address > 0 && address % 8 === 0) || methodsSeen.get(address) === live.batch) return;
    if (methodsSeen.size === MOST_ADDRESSES) methodsSeen.clear();
    methodsSeen.set(address, live.batch);
    live.keep(Key.method(address), (structures) => readMethod(structures, address));
  }

  keepAt(address: number, isReturn: boolean): Blob | undefined {
    const { byAddress, live } = this;
    // Small integers are found soonest.
    const key = (2 * (address - this.heaps[0].start) + (isReturn ? 1 : 0)) | 0;
    const last = byAddress.get(key);
    if (last === live.batch) return undefined;
    if (typeof last === 'object' && this.isThere(last)) return last.code;
    if (byAddress.size === MOST_ADDRESSES) [byAddress, this.byStart].forEach((map) => map.clear());
    const known = this.find(address, typeof last === 'object');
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

  private find(address: number, heldCode: boolean): Known | undefined {
    const { live } = this;
    const heap = heapAt(this.heaps, address);
    const blob = heap && orFault(() => findBlob(live.structures, heap, address));
    if (!heap || blob instanceof RuntimeFault || !(blob || heldCode)) return undefined;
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
