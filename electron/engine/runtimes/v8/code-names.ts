/** Names compiled frames by their program counters alone, which holds in a prologue too. */
import { hex } from '../../bytes/addresses.ts';
import type { FieldRead } from '../../process/runtime/structures.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import type { BytecodeNames, Named } from './bytecode-names.ts';
import { findCode, readBaseline, readCode, readOptimized } from './heap/code.ts';
import type { Code, OptimizedCode } from './heap/code.ts';
import { identify } from './heap/functions.ts';
import { blockOf, Key } from './heap/keys.ts';
import { bytecodeSizes } from './heap/layout.ts';
import {
  decodePositions,
  pcRangesOf,
  splitPosition,
  valueAt,
  type Positions,
} from './heap/positions.ts';
import type { KeptHeap } from './kept-heap.ts';
import type { Activation, ScriptPlaces } from './script-places.ts';

export interface KnownCode {
  identity: string;
  code: Code;
  memory: TargetMemory;
}

const REGULAR_EXPRESSION = {
  script: '[regular expressions]',
  frames: [{ function: '(regular expression)', file: null, line: null }],
};
const NO_INLINED = 'This code has no table of positions, so functions that V8 inlined are missing.';

/** From the innermost function outwards. Each call was inlined before those within it. */
function activationsAt({ owner, inlinings }: OptimizedCode, innermost: number): Activation[] {
  const found: Activation[] = [];
  for (let position = innermost; found.length <= inlinings.length;) {
    const { character, inlining } = splitPosition(position);
    const inlined = inlining < 0 ? undefined : inlinings.at(inlining);
    found.push({
      identity: inlined?.callee ?? owner,
      character: character < 0 ? undefined : character,
    });
    if (inlining < 0) return found;
    if (inlined === undefined) break;
    position = inlined.call;
  }
  return [];
}

export class CodeNames {
  private readonly kept: KeptHeap;
  private readonly places: ScriptPlaces;
  private readonly bytecodes: BytecodeNames;
  private readonly blocks = new Map<TargetMemory, Map<number, KnownCode[]>>();
  private readonly baseline = new Map<string, Positions | undefined>();
  private readonly optimized = new Map<
    string,
    OptimizedCode & { positions: Positions; byOffset: Map<number, Named> }
  >();

  constructor(kept: KeptHeap, places: ScriptPlaces, bytecodes: BytecodeNames) {
    [this.kept, this.places, this.bytecodes] = [kept, places, bytecodes];
  }

  codeAt(address: number, time: number): KnownCode | undefined {
    const block = blockOf(address);
    return this.kept.at(Key.block(block), time, (memory) =>
      this.codeIn(memory, block).find(({ code }) => code.start <= address && address < code.end),
    );
  }

  private codeIn(memory: TargetMemory, block: number): KnownCode[] {
    const blocks = this.blocks.get(memory) ?? new Map<number, KnownCode[]>();
    let found = blocks.get(block);
    if (found === undefined) {
      const all = findCode(this.kept.over(memory), block) ?? [];
      found = all.map((code) => ({ identity: Key.code(code), code, memory }));
      this.blocks.set(memory, blocks.set(block, found));
    }
    return found;
  }

  name(known: KnownCode, address: number, closure: number, time: number): Named | undefined {
    const { kind, start } = known.code;
    if (kind === 'Sparkplug') return this.ofBaseline(known, address - start, closure, time);
    if (kind !== 'regexp') return this.ofOptimized(known, address - start);
    return { places: [REGULAR_EXPRESSION], explain: (log) => this.explainCode(known, log) };
  }

  private explainCode({ code, memory }: KnownCode, log: FieldRead[]): string {
    readCode(this.kept.over(memory, log), code.stream);
    const what = code.kind === 'regexp' ? "a regular expression's" : `${code.kind}'s`;
    return `The address is in ${what} code at ${hex(code.start)}, whose header and Code object point at each other.`;
  }

  private ofBaseline(
    known: KnownCode,
    pc: number,
    closure: number,
    time: number,
  ): Named | undefined {
    const { identity, code } = known;
    const read = (log?: FieldRead[]): Positions | undefined =>
      this.kept.read(
        identity,
        (heap) => pcRangesOf(readBaseline(heap, code), bytecodeSizes(heap.layout)),
        log,
      );
    if (!this.baseline.has(identity)) this.baseline.set(identity, read());
    const ranges = this.baseline.get(identity);
    const named = this.bytecodes.at(code.data, ranges && valueAt(ranges, pc), closure, time);
    const explain = (log: FieldRead[]): string => {
      const found = this.explainCode(known, log);
      read(log);
      return `${found} That leads to the bytecode that it was compiled from. ${named?.explain(log)}`;
    };
    return named && { places: named.places, explain };
  }

  private ofOptimized(known: KnownCode, pc: number): Named | undefined {
    const { kept } = this;
    const { identity, code } = known;
    const optimized =
      this.optimized.get(identity) ??
      kept.read(identity, (heap) => {
        const found = readOptimized(heap, code);
        const positions = decodePositions(found.table, heap.layout);
        return { ...found, positions, byOffset: new Map<number, Named>() };
      });
    if (optimized === undefined) return undefined;
    this.optimized.set(identity, optimized);
    const { positions, inlinings, byOffset } = optimized;
    if (byOffset.has(pc)) return byOffset.get(pc);
    const activations = activationsAt(optimized, valueAt(positions, pc) ?? 0);
    const places = activations.length > 0 ? this.places.of(activations) : undefined;
    if (places === undefined) return undefined;
    const explain = (log: FieldRead[]): string => {
      const found = this.explainCode(known, log);
      kept.read(identity, (heap) => heap.bytesOf(code.table, "The code's table of positions"), log);
      for (const { identity: each } of activations) {
        kept.read(identity, (heap) => identify(heap, each.shared), log);
        this.places.explain(each, log);
      }
      return `${found} Its deoptimization data gives the function. ${describe(activations, pc)}`;
    };
    const isBlind = inlinings.length > 0 && positions.offsets.length === 0;
    const named = { places, explain, lack: isBlind ? NO_INLINED : undefined };
    byOffset.set(pc, named);
    return named;
  }
}

function describe([{ character }, ...outer]: Activation[], pc: number): string {
  if (character === undefined)
    return `Its table has no position for offset ${pc}, so the line is that of the function's start.`;
  const depth = outer.length === 1 ? 'one call' : `${outer.length} calls`;
  const inlined = outer.length > 0 ? `, in a function that was inlined ${depth} deep` : '';
  return `Its table puts offset ${pc} at character ${character} of the script${inlined}.`;
}
