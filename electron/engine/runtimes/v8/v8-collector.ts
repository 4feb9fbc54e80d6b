/** Keeps, while the process runs, the objects that its samples' JavaScript frames will be named from. */
import { WORD_RANGE } from '../../bytes/addresses.ts';
import { orFault } from '../../process/runtime/faults.ts';
import type { Sample } from '../../process/samples/sample.ts';
import type { Collector, LiveRuntime } from '../../unwind/language.ts';
import { CodePages } from './code-pages.ts';
import { readOwnedBytecode } from './heap/bytecode.ts';
import { readBaseline, readCode, readOptimized, type Code } from './heap/code.ts';
import { readFunction, readScript, type FunctionIdentity } from './heap/functions.ts';
import { Heap, isTagged, torn } from './heap/heap.ts';
import { blockOf, Key } from './heap/keys.ts';
import { Owners, type Leads } from './heap/owners.ts';

const MOST_ARGUMENTS = 1 << 17;
const MOST_KEYS = 1 << 19;
const MOST_WAITING = 256;
/** Scripts beyond this give no lines. */
const MOST_TEXT_BYTES = 256 << 20;

export class V8Collector implements Collector {
  private readonly runtime: LiveRuntime;
  private readonly heap: Heap;
  private readonly owners: Owners;
  private readonly pages: CodePages;
  private readonly kept = new Set<string>();
  private textBytes = 0;
  /** Bytecode whose function has not been found. */
  private readonly waiting = new Set<number>();
  /** These are of one batch. */
  private batch = -1;
  private readonly seen = new Set<number>();
  private readonly leads = new Map<number, Leads>();

  constructor(runtime: LiveRuntime) {
    this.runtime = runtime;
    this.heap = new Heap(runtime.structures);
    this.owners = new Owners(this.heap);
    this.pages = new CodePages(runtime, this.heap);
  }

  /** Nothing is unwound here, so whatever looks like a frame or an address in code counts as one. */
  examine({ registers, stack, stackOffset, stackLength, laterRead }: Sample): void {
    const { batch, arch } = this.runtime;
    if (batch !== this.batch) {
      this.batch = batch;
      this.seen.clear();
      this.leads.clear();
    }
    const addresses: number[] = [];
    for (let register = 0; register <= arch.pc; register++)
      addresses.push(this.addressOf(registers[2 * register], registers[2 * register + 1]));
    this.scan(stack, stackOffset, stackOffset + stackLength, addresses);
    if (laterRead) {
      const { buffer, byteOffset, length } = laterRead.bytes;
      this.scan(new DataView(buffer, byteOffset, length), 0, length, addresses);
    }
    addresses.forEach((address, at) => this.keepCodeAt(at === arch.pc ? address : address - 1));
    if (this.waiting.size === 0 || !this.owners.search(this.waiting)) return;
    for (const bytecode of this.waiting) this.keepBytecode(bytecode);
    this.waiting.clear();
  }

  private addressOf(low: number, high: number): number {
    return low + ((high & this.runtime.arch.addressMask) >>> 0) * WORD_RANGE;
  }

  /** This runs on every word of every sample, so it calls nothing for most. */
  private scan(stack: DataView, from: number, to: number, addresses: number[]): void {
    const { runtime } = this;
    const { start, end } = runtime.generated().span;
    const { addressMask } = runtime.arch;
    const countSlot = this.heap.layout.get('Frame.function') - 8;
    for (let at = from; at + 8 <= to; at += 8) {
      const low = stack.getUint32(at, true);
      const high = stack.getInt32(at + 4, true);
      const address = low + (high & addressMask) * WORD_RANGE;
      if (address >= start && address < end) addresses.push(address);
      else if (high === 0 && low > 0 && low < MOST_ARGUMENTS)
        this.tryFrame(stack, at - countSlot, from, to);
    }
  }

  /** A frame has its count of arguments between its function and its bytecode. */
  private tryFrame(stack: DataView, record: number, from: number, to: number): void {
    const slot = (name: string, beyond = 0): number => {
      const at = record + this.heap.layout.get(name) - beyond;
      const isWithin = at >= from && at + 8 <= to;
      return isWithin
        ? stack.getUint32(at, true) + stack.getUint32(at + 4, true) * WORD_RANGE
        : NaN;
    };
    const bytecode = slot('Frame.bytecode');
    if (!isTagged(bytecode) || this.seen.has(bytecode - 1)) return;
    if (!isTagged(slot('Frame.function')) || !isTagged(slot('Frame.context'))) return;
    const offset = slot('Frame.bytecode_offset');
    this.leads.set(bytecode - 1, [
      [slot('Frame.function'), 'JSFunction.shared'],
      // Where a frame has its feedback depends on the tier and the version.
      [offset, 'FeedbackVector.shared'],
      [slot('Frame.bytecode_offset', 8), 'FeedbackVector.shared'],
    ]);
    // Otherwise it is Sparkplug's frame, whose code will lead here, or a slot of an optimized one.
    if (!isTagged(offset)) this.keepBytecode(bytecode - 1);
  }

  private keepCodeAt(address: number): void {
    if (this.seen.has(-address) || !this.runtime.generated().has(address)) return;
    this.seen.add(-address);
    const code = this.keepBlock(blockOf(address))?.find(
      ({ start, end }) => start <= address && address < end,
    );
    if (code === undefined || code.kind === 'regexp' || code.kind === 'other') return;
    if (code.kind === 'Sparkplug') {
      if (!this.seen.has(code.data)) this.keepBytecode(code.data);
      this.keepOnce(Key.code(code), (heap) => readBaseline(heap, code));
      return;
    }
    this.keepOnce(Key.code(code), (heap) => {
      const { owner, inlinings } = readOptimized(heap, code);
      const functions = [owner, ...inlinings.map(({ callee }) => callee)];
      if (!functions.every((each) => this.keepFunction(each))) torn('A function has moved.');
    });
  }

  private keepBlock(block: number): Code[] | undefined {
    const key = Key.block(block);
    const found = this.runtime.keep(key, (structures) => {
      const all = this.pages.findCode(block) ?? torn('No code is there.');
      const heap = new Heap(structures);
      return all.map(({ stream }) => readCode(heap, stream));
    });
    if (found === undefined) this.runtime.noteGone(key);
    return found;
  }

  private keepBytecode(address: number): void {
    const { heap, runtime, waiting } = this;
    const key = Key.bytecode(address);
    const isBytecode = orFault(() => heap.is(address, 'BytecodeArray')) === true;
    const shared = isBytecode
      ? this.owners.find(address, this.leads.get(address) ?? [])
      : undefined;
    // Another frame may yet lead to its function, or else a search.
    if (!isBytecode || shared !== undefined) this.seen.add(address);
    else if (waiting.size < MOST_WAITING) waiting.add(address);
    const bytecode =
      shared === undefined
        ? undefined
        : runtime.keep(key, (each) => readOwnedBytecode(new Heap(each), address, shared), shared);
    if (bytecode === undefined) return runtime.noteGone(key);
    const { owner, positions } = bytecode;
    this.keepFunction(owner);
    if (positions)
      this.keepOnce(Key.positions(bytecode), (each) => each.bytesOf(positions, 'A table'));
  }

  private keepFunction(identity: FunctionIdentity): boolean {
    this.owners.noteFunction(identity);
    const hasScript = this.keepOnce(Key.script(identity), (heap) => {
      readScript(heap, identity).text.forEach((run, piece) => {
        if ((this.textBytes += run.length * run.width) > MOST_TEXT_BYTES) return;
        this.keepOnce(Key.text(identity, piece), ({ structures }) =>
          structures.bytes(run.address, run.length * run.width, 'A script'),
        );
      });
    });
    return (
      this.keepOnce(Key.function(identity), (heap) => readFunction(heap, identity)) && hasScript
    );
  }

  /** For what never changes under its key. One that fails is tried again when a later batch needs it. */
  private keepOnce(key: string, read: (heap: Heap) => unknown): boolean {
    const { kept } = this;
    if (kept.has(key)) return true;
    if (!this.runtime.keep(key, (structures) => [read(new Heap(structures))])) return false;
    if (kept.size === MOST_KEYS) kept.clear();
    kept.add(key);
    return true;
  }
}
