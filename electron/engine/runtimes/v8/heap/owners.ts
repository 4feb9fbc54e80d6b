import { orFault } from '../../../process/runtime/faults.ts';
import { bytecodeOf } from './bytecode.ts';
import { scriptOf, type FunctionIdentity } from './functions.ts';
import { isTagged, PAGE_BYTES, type Heap } from './heap.ts';

const MOST_REMEMBERED = 1 << 18;
const MOST_SCRIPTS = 4096;
const MOST_PAGES = 32;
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

function addLatest(recent: Set<number>, value: number, most: number): void {
  recent.delete(value);
  const [oldest] = recent.add(value);
  if (recent.size > most) recent.delete(oldest);
}

/** Finds the functions that own bytecode in a running process, where young closures soon move. */
export class Owners {
  private readonly heap: Heap;
  private readonly byBytecode = new Map<number, number>();
  private readonly scripts = new Set<number>();
  private readonly pages = new Set<number>();
  private nextSearch = 0;

  constructor(heap: Heap) {
    this.heap = heap;
  }

  noteFunction({ shared, script }: FunctionIdentity): void {
    addLatest(this.scripts, script, MOST_SCRIPTS);
    for (const object of [shared, script])
      addLatest(this.pages, object - (object % PAGE_BYTES), MOST_PAGES);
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
      addLatest(this.scripts, script, MOST_SCRIPTS);
      return this.searchScript(script);
    }
  }

  private remember(bytecode: number, shared: number): void {
    if (this.byBytecode.size === MOST_REMEMBERED) this.byBytecode.clear();
    this.byBytecode.set(bytecode, shared);
  }

  /**
   * Looks for the owners of some bytecode in the scripts that stacks have met, and then in the pages where their
   * functions lay. False if it is too soon for another search.
   */
  search(wanted: Set<number>): boolean {
    const began = performance.now();
    if (began < this.nextSearch) return false;
    const isOver = (): boolean =>
      performance.now() - began > LONGEST_SEARCH_MS ||
      [...wanted].every((bytecode) => owns(this.heap, this.byBytecode.get(bytecode), bytecode));
    for (const script of [...this.scripts].reverse()) {
      if (isOver()) break;
      if (orFault(() => this.searchScript(script))) this.scripts.delete(script);
    }
    for (const page of [...this.pages].reverse()) {
      if (isOver()) break;
      if (orFault(() => this.searchPage(page, wanted))) this.pages.delete(page);
    }
    this.nextSearch = began + (1 + REST_FACTOR) * (performance.now() - began);
    return true;
  }

  private searchPage(page: number, wanted: Set<number>): undefined {
    const { heap } = this;
    const bytes = heap.structures.bytes(page, PAGE_BYTES, 'A page');
    const field = heap.layout.get('SharedFunctionInfo.data');
    for (let at = field; at < PAGE_BYTES; at += 8) {
      if ((bytes[at] & 7) !== 1) continue;
      const bytecode = bytes.readUIntLE(at, 6) - 1;
      const shared = page + at - field;
      if (wanted.has(bytecode) && orFault(() => heap.is(shared, 'SharedFunctionInfo')) === true)
        this.remember(bytecode, shared);
    }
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
