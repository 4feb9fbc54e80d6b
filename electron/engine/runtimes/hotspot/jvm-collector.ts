/** Keeps what the JVM knows of the code and the methods that a sample's stack points at. */
import { numbersOf } from '../../arch/x86-64/registers.ts';
import { WORD_RANGE } from '../../bytes/addresses.ts';
import { stackHalves, type Sample } from '../../process/samples/sample.ts';
import { Regions } from '../../support/regions.ts';
import type { Collector, LiveRuntime } from '../../unwind/language.ts';
import { heapsOf, type CodeHeap } from './code-blob.ts';
import { Slot } from './interpreter.ts';
import { LiveCode } from './live-code.ts';

const [RBX] = numbersOf('rbx');
/** A method's locals lie between its frame and its caller's. */
const MOST_LOCALS_BYTES = 8 << 16;

/** NaN beyond either end. */
function wordIn(halves: Int32Array | Uint32Array, offset: number): number {
  const at = offset / 4;
  return at >= 0 && at + 1 < halves.length ? (halves[at] >>> 0) + halves[at + 1] * WORD_RANGE : NaN;
}

export class JvmCollector implements Collector {
  private readonly live: LiveRuntime;
  private readonly heaps: CodeHeap[];
  private readonly code: LiveCode;
  private readonly cache = new Regions();

  constructor(live: LiveRuntime) {
    this.heaps = heapsOf(live.structures.layout);
    [this.live, this.code] = [live, new LiveCode(live, this.heaps)];
    for (const { start, end } of this.heaps) {
      this.cache.add(start, end);
      live.needsCopy(start, end, false);
    }
    this.code.keepUnloaded();
  }

  examine(sample: Sample): void {
    const { code, cache, live } = this;
    const { pc, sp, fp } = live.arch;
    const register = (number: number): number => wordIn(sample.registers, 8 * number);
    // A heap grows by new mappings, each of which the recorder would search.
    for (const { start, end } of this.heaps) live.claim(start, end);
    code.keepUnloaded();
    const own = stackHalves(sample);
    const leaf = cache.has(register(pc)) ? code.keepAt(register(pc), false) : undefined;
    if (leaf?.kind === 'interpreter') {
      code.keepMethod(register(RBX));
      code.keepMethod(wordIn(own, register(fp) + Slot.method - register(sp)));
    }
    // Between two frames, a return address may be in a register.
    for (let number = 0; leaf && leaf.kind !== 'compiled' && number < pc; number++)
      if (cache.has(register(number))) code.keepAt(register(number), true);
    this.scan(own, register(sp), 0);
    if (sample.laterRead === null) return;
    const { buffer, byteOffset, length } = sample.laterRead.bytes;
    this.scan(new Int32Array(buffer, byteOffset, length >>> 2), register(sp), own.byteLength);
  }

  /** Nothing is unwound here, so any word that points into the code cache counts as a return address. */
  private scan(stack: Int32Array, start: number, from: number): void {
    this.cache.visitPointers(stack.subarray(from / 4), -1, (word, at) => {
      this.code.keepAt(word, true);
      // If an interpreted method returns by it, that method's frame lies just below.
      const frame = from + at - 8;
      const climb = wordIn(stack, frame + Slot.callerSp) - (start + frame + 8);
      if (climb > 0 && climb < MOST_LOCALS_BYTES)
        this.code.keepMethod(wordIn(stack, frame + Slot.method));
    });
  }
}
