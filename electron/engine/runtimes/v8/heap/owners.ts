import { orFault } from '../../../process/runtime/faults.ts';
import { bytecodeOf } from './bytecode.ts';
import { scriptOf } from './functions.ts';
import { isTagged, type Heap } from './heap.ts';

const MOST_REMEMBERED = 1 << 18;
const MOST_SCRIPTS = 4096;
const MOST_CONSTANTS = 4096;
const MOST_FUNCTIONS = 1 << 18;
/** A search takes no longer, and the next one waits for this many times as long as it took. */
const LONGEST_SEARCH_MS = 100;
const REST_FACTOR = 9;

/** The tagged words of a frame that may lead to its function, by the field that would. */
export type Leads = [word: number, field: 'JSFunction.shared' | 'FeedbackVector.shared'][];

export function owns(heap: Heap, shared: number | undefined, bytecode: number): shared is number {
  return shared !== undefined && orFault(() => bytecodeOf(heap, shared)) === bytecode;
}

/** A closure may have moved, and anything be in its place. It counts only if it leads back to the bytecode. */
export function ownerByLeads(heap: Heap, bytecode: number, leads: Leads): number | undefined {
  for (const [word, field] of leads) {
    const shared = isTagged(word) && orFault(() => heap.maybeObject(word - 1, field));
    if (typeof shared === 'number' && owns(heap, shared, bytecode)) return shared;
  }
  return undefined;
}

/** Finds the functions that own bytecode in a running process, where young closures soon move. */
export class Owners {
  private readonly heap: Heap;
  private readonly byBytecode = new Map<number, number>();
  private readonly scripts = new Set<number>();
  private nextSearch = 0;

  constructor(heap: Heap) {
    this.heap = heap;
  }

  noteScript(script: number): void {
    if (this.scripts.size === MOST_SCRIPTS) this.scripts.clear();
    this.scripts.add(script);
  }

  find(bytecode: number, leads: Leads): number | undefined {
    const known = this.byBytecode.get(bytecode);
    if (owns(this.heap, known, bytecode)) return known;
    const shared = ownerByLeads(this.heap, bytecode, leads);
    if (shared !== undefined) this.remember(bytecode, shared);
    else orFault(() => this.searchNewScript(bytecode));
    const found = this.byBytecode.get(bytecode);
    return owns(this.heap, found, bytecode) ? found : undefined;
  }

  /** A script's outermost function runs once, and its closure dies. But its constants hold the inner functions. */
  private searchNewScript(bytecode: number): void {
    const { heap } = this;
    const constants = heap.object(bytecode, 'BytecodeArray.constants');
    const count = Math.min(MOST_CONSTANTS, heap.integer(constants, 'Array.length'));
    for (let index = 0; index < count; index++) {
      const constant = heap.element(constants, index, 'A constant');
      if (!constant || !heap.is(constant, 'SharedFunctionInfo')) continue;
      const script = scriptOf(heap, constant);
      if (this.scripts.has(script)) return;
      this.noteScript(script);
      return this.searchScript(script);
    }
  }

  private remember(bytecode: number, shared: number): void {
    if (this.byBytecode.size === MOST_REMEMBERED) this.byBytecode.clear();
    this.byBytecode.set(bytecode, shared);
  }

  /** Learns the bytecode of every function of the scripts that stacks have met. False if it is too soon. */
  search(): boolean {
    const began = performance.now();
    if (began < this.nextSearch) return false;
    for (const script of [...this.scripts].reverse()) {
      if (performance.now() - began > LONGEST_SEARCH_MS) break;
      if (orFault(() => this.searchScript(script))) this.scripts.delete(script);
    }
    this.nextSearch = began + (1 + REST_FACTOR) * (performance.now() - began);
    return true;
  }

  private searchScript(script: number): undefined {
    const { heap } = this;
    const functions = heap.object(
      heap.expect(script, 'Script'),
      'Script.functions',
      'WeakFixedArray',
    );
    const count = Math.min(MOST_FUNCTIONS, heap.integer(functions, 'Array.length'));
    for (let index = 0; index < count; index++) {
      const shared = heap.element(functions, index, "One of a script's functions");
      const bytecode = shared && orFault(() => bytecodeOf(heap, shared));
      if (shared && typeof bytecode === 'number') this.remember(bytecode, shared);
    }
  }
}
