/** Keeps what the JVM knows of the code and the methods that a sample's stack points at. */
import { numbersOf } from '../../arch/x86-64/registers.ts';
import { WORD_RANGE } from '../../bytes/addresses.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import type { Sample } from '../../process/samples/sample.ts';
import type { Collector, LiveRuntime } from '../../unwind/language.ts';
import { findBlob, heapAt, heapsOf, segmentAt, type Blob, type CodeHeap } from './code-blob.ts';
import { readCodePlace } from './code-place.ts';
import { readHeader, type Header } from './compiled-method.ts';
import { interpreterExtent, readInterpreter, Slot } from './interpreter.ts';
import { readMethod } from './java-method.ts';
import { Key } from './object-keys.ts';

const [RBX] = numbersOf('rbx');
/** Past this many, the collector forgets what it has kept. */
const MOST_PLACES = 1 << 18;
/** A method's locals lie between its frame and its caller's. */
const MOST_LOCALS_BYTES = 8 << 16;

export class JvmCollector implements Collector {
  private readonly live: LiveRuntime;
  private readonly heaps: CodeHeap[];
  private readonly lowest: number;
  private readonly highest: number;
  /** A blob does not change while its id stays, so each address in it is read once. */
  private readonly blobs = new Map<string, { header: Header; places: Set<number> }>();
  private placeCount = 0;
  private interpreterLength = 0;

  constructor(live: LiveRuntime) {
    this.live = live;
    this.heaps = heapsOf(live.structures.layout);
    this.lowest = Math.min(...this.heaps.map(({ start }) => start));
    this.highest = Math.max(...this.heaps.map(({ end }) => end));
  }

  examine({ registers, stack, stackOffset, stackLength, laterRead }: Sample): void {
    const { pc, sp, fp } = this.live.arch;
    const register = (number: number): number =>
      registers[2 * number] + registers[2 * number + 1] * WORD_RANGE;
    if (this.placeCount > MOST_PLACES) {
      this.placeCount = 0;
      this.blobs.clear();
    }
    const own = new DataView(stack.buffer, stack.byteOffset + stackOffset, stackLength);
    const leaf = this.keepCode(register(pc), false);
    if (leaf?.kind === 'interpreter') {
      this.keepMethod(register(RBX));
      this.keepMethod(wordIn(own, register(fp) + Slot.method - register(sp)));
    }
    // Between two frames, a return address may be in a register.
    for (let number = 0; leaf && leaf.kind !== 'compiled' && number < pc; number++)
      this.keepCode(register(number), true);
    this.scan(own, register(sp), 0);
    if (laterRead === null) return;
    const { buffer, byteOffset, length } = laterRead.bytes;
    this.scan(new DataView(buffer, byteOffset, length), register(sp), stackLength & ~7);
  }

  /** Nothing is unwound here, so any word that points into the code cache counts as a return address. */
  private scan(stack: DataView, start: number, from: number): void {
    for (let at = from; at + 8 <= stack.byteLength; at += 8) {
      const word = stack.getUint32(at, true) + stack.getUint32(at + 4, true) * WORD_RANGE;
      if (word < this.lowest || word >= this.highest) continue;
      this.keepCode(word, true);
      const framePointer = at - 8;
      const climb = wordIn(stack, framePointer + Slot.callerSp) - (start + at);
      if (climb > 0 && climb < MOST_LOCALS_BYTES)
        this.keepMethod(wordIn(stack, framePointer + Slot.method));
    }
  }

  private keepMethod(address: number): void {
    if (address > 0 && address % 8 === 0)
      this.live.keep(Key.method(address), (structures) => readMethod(structures, address));
  }

  private keepCode(address: number, isReturn: boolean): Blob | undefined {
    const heap = heapAt(this.heaps, address);
    if (heap === undefined) return undefined;
    const segment = segmentAt(heap, address);
    const blob = this.live.keep(Key.segment(segment), (each) => findBlob(each, heap, segment));
    if (!blob) return undefined;
    if (blob.kind === 'interpreter') this.keepInterpreter();
    const known = this.blobs.get(blob.id) ?? this.keepHeader(blob);
    const place = isReturn ? -address : address;
    if (known?.header.parts && !known.places.has(place)) {
      known.places.add(place);
      this.placeCount++;
      this.keepPlace(blob, known.header, address, isReturn);
    }
    return blob;
  }

  /** A method is kept before whatever names it, as that is how its version is found again. */
  private keepHeader(blob: Blob): { header: Header; places: Set<number> } | undefined {
    this.keepMethod(blob.method);
    const header = this.live.keep(Key.header(blob), (structures) => readHeader(structures, blob));
    if (header) this.blobs.set(blob.id, { header, places: new Set() });
    this.placeCount++;
    return this.blobs.get(blob.id);
  }

  private keepPlace(blob: Blob, header: Header, address: number, isReturn: boolean): void {
    const read = (structures: Structures): ReturnType<typeof readCodePlace> =>
      readCodePlace(structures, this.live.arch, [blob, header], address, isReturn);
    const place = orFault(() => read(this.live.structures));
    if (place instanceof RuntimeFault) return;
    for (const { method } of place.scopes) this.keepMethod(method);
    this.live.keep(Key.place(blob, address, isReturn), read);
  }

  /** It grows only while the JVM starts. */
  private keepInterpreter(): void {
    const [, length] = this.live.keep(Key.extent, interpreterExtent) ?? [0, 0];
    if (length > this.interpreterLength && this.live.keep(Key.interpreter, readInterpreter))
      this.interpreterLength = length;
  }
}

function wordIn(stack: DataView, at: number): number {
  if (!(at >= 0 && at + 8 <= stack.byteLength)) return NaN;
  return stack.getUint32(at, true) + stack.getUint32(at + 4, true) * WORD_RANGE;
}
