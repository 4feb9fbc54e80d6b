/** Names the frames that run from bytecode: the interpreter's, and Sparkplug's. */
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { FieldRead } from '../../process/runtime/structures.ts';
import { KeptObject, type TargetMemory } from '../../process/runtime/target-memory.ts';
import type { Place } from '../../unwind/language.ts';
import { readOwnedBytecode, type OwnedBytecode } from './heap/bytecode.ts';
import { Key } from './heap/keys.ts';
import { ownerByLeads } from './heap/owners.ts';
import { decodePositions, splitPosition, valueAt, type Positions } from './heap/positions.ts';
import type { KeptHeap } from './kept-heap.ts';
import type { ScriptPlaces } from './script-places.ts';

/** The JavaScript frames that one native frame stands for. */
export interface Named {
  /** Innermost first. */
  places: Place[];
  /** Repeats the reads, and says what they show. */
  explain: (log: FieldRead[]) => string;
  /** What is missing from them. */
  lack?: string;
}

interface KnownBytecode {
  identity: string;
  memory: TargetMemory;
  bytecode: OwnedBytecode;
  positions: Positions | undefined;
  byOffset: Map<number | undefined, Named>;
}

const TABLE = "The bytecode's table of positions";
const CHECKED = 'The function that is named points at that bytecode.';
const NO_TABLE =
  "V8 had not yet made this function's table of positions, so the line is that of its start.";
const NO_OFFSET =
  "Its place within the function is not known, so the line is that of the function's start.";

export class BytecodeNames {
  private readonly kept: KeptHeap;
  private readonly places: ScriptPlaces;
  private readonly known = new Map<TargetMemory, Map<number, KnownBytecode>>();

  constructor(kept: KeptHeap, places: ScriptPlaces) {
    [this.kept, this.places] = [kept, places];
  }

  /** `closure` is the frame's word for its function. Only in a core is that sure to be where it was. */
  at(
    address: number,
    offset: number | undefined,
    closure: number,
    time: number,
  ): Named | undefined {
    const found = this.kept.at(Key.bytecode(address), time, (memory) =>
      this.readFrom(memory, address, closure),
    );
    if (found === undefined) return undefined;
    const named = found.byOffset.get(offset) ?? this.name(found, offset);
    if (named) found.byOffset.set(offset, named);
    return named;
  }

  private readFrom(
    memory: TargetMemory,
    address: number,
    closure: number,
  ): KnownBytecode | undefined {
    const known = this.known.get(memory) ?? new Map<number, KnownBytecode>();
    if (known.has(address)) return known.get(address);
    const heap = this.kept.over(memory);
    const shared =
      memory instanceof KeptObject
        ? memory.root
        : ownerByLeads(heap, address, [[closure, 'JSFunction.shared']]);
    const bytecode = shared && orFault(() => readOwnedBytecode(heap, address, shared));
    if (!bytecode || bytecode instanceof RuntimeFault) return undefined;
    const found = {
      identity: Key.function(bytecode.owner),
      ...{ memory, bytecode, positions: this.positionsOf(bytecode) },
      byOffset: new Map<number | undefined, Named>(),
    };
    this.known.set(memory, known.set(address, found));
    return found;
  }

  private positionsOf(bytecode: OwnedBytecode, log?: FieldRead[]): Positions | undefined {
    const { positions } = bytecode;
    if (positions === undefined) return undefined;
    return this.kept.read(
      Key.positions(bytecode),
      (heap) => decodePositions(heap.bytesOf(positions, TABLE), heap.layout),
      log,
    );
  }

  private name(known: KnownBytecode, offset: number | undefined): Named | undefined {
    const { memory, bytecode, positions } = known;
    const position = positions && offset !== undefined ? valueAt(positions, offset) : undefined;
    const character = position ? splitPosition(position).character : undefined;
    const places = this.places.of([{ identity: bytecode.owner, character }]);
    const explain = (log: FieldRead[]): string => {
      readOwnedBytecode(this.kept.over(memory, log), bytecode.address, bytecode.owner.shared);
      this.places.explain(bytecode.owner, log);
      this.positionsOf(bytecode, log);
      if (character === undefined) return `${CHECKED} ${positions ? NO_OFFSET : NO_TABLE}`;
      return `${CHECKED} Its table puts offset ${offset} at character ${character} of the script.`;
    };
    return places && { places, explain };
  }
}
