/** Puts JavaScript's functions in place of the native frames that run them. */
import { hex, WORD_RANGE } from '../../bytes/addresses.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import type { FieldRead } from '../../process/runtime/structures.ts';
import type { Loom, Place, Reason, Weaver } from '../../unwind/language.ts';
import type { Walk } from '../../unwind/walk.ts';
import { builtinAt, LARGEST_TYPE } from './builtins.ts';
import { BytecodeNames, type Named } from './bytecode-names.ts';
import { CodeNames } from './code-names.ts';
import { isTagged } from './heap/heap.ts';
import { hasHeap, KeptHeap } from './kept-heap.ts';
import { ScriptPlaces } from './script-places.ts';

const UNNAMED: Place = {
  script: '[JavaScript]',
  frames: [{ function: null, file: null, line: null }],
};
const NOT_CHECKED =
  'A function had moved or been freed, or its process had ended, before the recorder could read it. A name that cannot be checked is not given.';
const NOT_JAVASCRIPT =
  "Generated code that is not JavaScript's, such as WebAssembly's, has names only if node runs with --perf-basic-prof.";
const NOTHING_READ =
  "The recorder could read nothing of V8's heap: the process had ended, or its memory may not be read.";
const TYPE_FIELDS = ['HeapObject.map', 'Map.instance_type'];
const LONGEST_BYTECODE = 1 << 26;

/** Every object's type is checked in the same way, so that is listed only for the first. */
function explainBriefly({ explain }: Named, log: FieldRead[]): string {
  const reads: FieldRead[] = [];
  const sentences = explain(reads);
  const listed = new Set<string>();
  for (const read of reads) {
    const key = TYPE_FIELDS.includes(read.field) ? read.field : read.field + read.address;
    if (!listed.has(key)) log.push(read);
    listed.add(key);
  }
  return `${sentences} Each object's type was checked, as is shown for the first.`;
}

export class V8Weaver implements Weaver {
  private readonly layout: Layout;
  private readonly runtime: KeptRuntime;
  private readonly bytecodes: BytecodeNames;
  private readonly codes: CodeNames;

  constructor(runtime: KeptRuntime, layout: Layout) {
    const kept = new KeptHeap(runtime, layout);
    const places = new ScriptPlaces(kept);
    this.layout = layout;
    this.runtime = runtime;
    this.bytecodes = new BytecodeNames(kept, places);
    this.codes = new CodeNames(kept, places, this.bytecodes);
  }

  weave(walk: Walk, loom: Loom): void {
    for (let frame = 0; frame < walk.depth; frame++) {
      const site = walk.frames[frame];
      if (site.module.kind === 'anonymous') {
        // A name from a perf map or a jitdump stays.
        if (site.symbol === null) this.addGenerated(walk, loom, frame);
      } else if (site.row === null) {
        const role = builtinAt(site)?.role;
        if (role === 'interprets' || role === 'borrows')
          this.addInterpreted(walk, loom, frame, role);
      }
    }
  }

  /** NaN where the frame has not yet pushed it, or has no record of its own. */
  private slot(
    { machine, framePointers, stackPointers, depth }: Walk,
    frame: number,
    name: string,
  ): number {
    const address = framePointers[frame] + this.layout.get(name);
    const isCallers = frame + 1 < depth && framePointers[frame + 1] === framePointers[frame];
    return isCallers || address < stackPointers[frame] ? NaN : machine.peek(address);
  }

  private isJavaScript(walk: Walk, frame: number): boolean {
    return (
      isTagged(this.slot(walk, frame, 'Frame.context')) &&
      isTagged(this.slot(walk, frame, 'Frame.function'))
    );
  }

  private addGenerated(walk: Walk, loom: Loom, frame: number): void {
    const address = walk.addresses[frame] - Number(walk.frames[frame].isReturn);
    const code = this.codes.codeAt(address, loom.time);
    // With --interpreted-frames-native-stack, each function has a copy of the interpreter's entry.
    if (code?.code.kind === 'other') return this.addInterpreted(walk, loom, frame, 'interprets');
    // WebAssembly has no such header, and no such frame.
    if (!code && !this.isJavaScript(walk, frame)) {
      if (this.slot(walk, frame, 'Frame.context') <= LARGEST_TYPE)
        loom.noteGap('unnamed', NOT_JAVASCRIPT);
      return;
    }
    const closure = this.slot(walk, frame, 'Frame.function');
    const named = code && this.codes.name(code, address, closure, loom.time);
    this.add(loom, frame, named, false);
  }

  private addInterpreted(
    walk: Walk,
    loom: Loom,
    frame: number,
    role: 'interprets' | 'borrows',
  ): void {
    const bytecode = this.slot(walk, frame, 'Frame.bytecode');
    if (!isTagged(bytecode) || !this.isJavaScript(walk, frame)) return;
    const inRegister = this.offsetInRegister(walk, frame, bytecode);
    const saved = this.slot(walk, frame, 'Frame.bytecode_offset');
    // It counts from the tagged pointer.
    const counted = (inRegister ?? saved / WORD_RANGE) + 1 - this.layout.get('BytecodeArray.data');
    const offset = Number.isInteger(counted) && counted < LONGEST_BYTECODE ? counted : undefined;
    const closure = this.slot(walk, frame, 'Frame.function');
    const named = this.bytecodes.at(bytecode - 1, offset, closure, loom.time);
    const record = walk.framePointers[frame];
    const explain = (log: FieldRead[]): string => {
      this.logSlot(log, record, 'Frame.bytecode', bytecode);
      if (inRegister === undefined && offset !== undefined)
        this.logSlot(log, record, 'Frame.bytecode_offset', saved);
      const whose =
        role === 'borrows' ? 'This builtin runs in a frame' : 'The interpreter runs this frame,';
      const register = inRegister === undefined ? '' : ' The offset within it was in a register.';
      return `${whose} which holds the address of its bytecode.${register} ${named?.explain(log)}`;
    };
    this.add(loom, frame, named && { places: named.places, explain }, role === 'borrows');
  }

  /** A handler saves its offset in the frame only before it calls. */
  private offsetInRegister(walk: Walk, frame: number, bytecode: number): number | undefined {
    if (frame !== 1 || builtinAt(walk.frames[0])?.role !== 'handles') return undefined;
    const { registers } = walk.thread;
    const [array, offset] = ['register.bytecode', 'register.bytecode_offset'].map((name) => {
      const at = 2 * this.layout.get(name);
      return registers[at] + registers[at + 1] * WORD_RANGE;
    });
    const isOffset =
      offset + 1 >= this.layout.get('BytecodeArray.data') && offset < LONGEST_BYTECODE;
    return array === bytecode && isOffset ? offset : undefined;
  }

  private logSlot(log: FieldRead[], record: number, field: string, value: number): void {
    const [offset, source] = [this.layout.get(field), this.layout.sourceOf(field)];
    log.push({
      field,
      address: hex(record + offset),
      offset,
      source,
      value: hex(value),
      when: this.runtime.core ? 'core' : 'instant',
    });
  }

  /** With `isCaller`, the native frame stays, as the function's callee. */
  private add(loom: Loom, frame: number, named: Named | undefined, isCaller: boolean): void {
    if (named === undefined && !hasHeap(this.runtime))
      return loom.noteGap('unreadable', NOTHING_READ);
    if (named === undefined) loom.noteGap('unnamed', NOT_CHECKED);
    else if (named.lack) loom.noteGap('unnamed', named.lack);
    const places = named?.places ?? [UNNAMED];
    const reason: Reason = named ? (log) => explainBriefly(named, log) : () => NOT_CHECKED;
    places.forEach((place, at) => {
      if (isCaller || at < places.length - 1)
        loom.addInside(frame + Number(isCaller), place, reason);
      else loom.addInstead(frame, place, reason);
    });
  }
}
