import { hex } from '../../bytes/addresses.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import { Structures } from '../../process/runtime/structures.ts';
import { firstFrame } from '../../unwind/frame-list.ts';
import type { Loom, Place, Reason, Weaver } from '../../unwind/language.ts';
import { isComplete } from '../../unwind/stop-reasons.ts';
import type { Walk } from '../../unwind/walk.ts';
import { CodeObject } from './code-object.ts';
import { FrameChain, type InterpreterCall } from './frame-chain.ts';
import { Note } from './frame-program.ts';
import { isInterpreter } from './interpreter.ts';
import { COPIES_AT } from './versions.ts';

const UNNAMED: Place = { script: '[python]', frames: [] };
const MOST_THREAD_STATES = 256;
/** The interpreter gives a call its first frame within this much of its code. */
const ENTRY_BYTES = 1024;
const TOO_DEEP =
  'The thread has more frames than a sample has room for, so the outer ones are missing.';

/** The native frame whose part of the stack holds an address, or the walk's depth if it did not get so far. */
function holderOf({ stackPointers, depth, stop }: Walk, anchor: number, from: number): number {
  for (let frame = from; frame + 1 < depth; frame++)
    if (stackPointers[frame] <= anchor && anchor < stackPointers[frame + 1]) return frame;
  if (!isComplete(stop) && anchor >= stackPointers[0]) return depth;
  throw new RuntimeFault(
    'torn',
    "The interpreter's record of its calls does not fit the thread's C stack.",
  );
}

function isEntering({ frames: [{ symbol, address }] }: Walk): boolean {
  return symbol !== null && address - symbol.start < ENTRY_BYTES;
}

/** Puts each Python frame inside the C frame of the interpreter that runs it. */
export class PythonWeaver implements Weaver {
  private readonly runtime: KeptRuntime;
  private readonly layout: Layout;
  private readonly codes = new Map<number, CodeObject>();

  constructor(runtime: KeptRuntime, layout: Layout) {
    [this.runtime, this.layout] = [runtime, layout];
  }

  weave(walk: Walk, loom: Loom): void {
    if (loom.instant === undefined) return;
    const structures = new Structures(this.layout, loom.instant);
    const chain = new FrameChain(structures);
    const note = (address: number): number | undefined =>
      loom.instant?.read(address, 8) && structures.at(address, 'a note');
    const fault = orFault(() => {
      for (let index = 0, state; index < MOST_THREAD_STATES; index++) {
        if ((state = note(Note.firstThread + 8 * index)) === undefined) return;
        chain.read(state);
      }
    });
    // The program's last act is a note. A core's frames are all there, however far it got.
    const isCut =
      fault?.code === 'unreadable' && note(Note.end) === undefined && !this.runtime.core;
    if (fault && !isCut) throw fault;
    // Only a call that has just begun can still be without its frame.
    if (
      chain.unfilled !== undefined &&
      (holderOf(walk, chain.unfilled, 0) > 0 || !isEntering(walk))
    )
      loom.noteGap(
        'unreadable',
        "The frames of the interpreter's innermost call could not be read.",
      );
    // The frame at which it ran out may be half read.
    if (isCut) chain.calls.at(-1)?.frames.pop();
    const native = this.addCalls(walk, loom, structures, chain.calls);
    if (isCut) {
      loom.noteGap('too-deep', TOO_DEEP);
      loom.addInside(native, UNNAMED, () => TOO_DEEP);
    } else if (chain.calls.length === 0 && firstFrame(walk, isInterpreter, 1) >= 0) {
      loom.noteGap('unreadable', 'No thread state that could be read belongs to this thread.');
    }
  }

  /** Returns the outermost native frame that has some. */
  private addCalls(
    walk: Walk,
    loom: Loom,
    structures: Structures,
    calls: InterpreterCall[],
  ): number {
    let native = 0;
    for (const [index, { anchor, frames }] of calls.entries()) {
      if (frames.length === 0) continue;
      const inner = index > 0 ? calls[index - 1].anchor : NaN;
      if (Number.isNaN(anchor))
        native = Math.max(
          native,
          firstFrame(walk, isInterpreter, Number.isNaN(inner) ? native : native + 1),
        );
      // The states of several interpreters each start again from the leaf.
      else native = holderOf(walk, anchor, anchor >= inner ? native : 0);
      const where = this.wordsFor(walk, native, anchor);
      for (const frame of frames) this.addFrame(loom, structures, frame, native, where);
    }
    return native;
  }

  private wordsFor(walk: Walk, native: number, anchor: number): () => string {
    return () => {
      if (Number.isNaN(anchor))
        return 'Nothing ties it to a C frame, so it is put in the next call of the interpreter.';
      const mark = this.layout.has('cframe.previous') ? 'cframe' : 'entry frame';
      const holder =
        native < walk.depth
          ? `in the C frame of ${walk.frames[native].name}`
          : 'beyond the last C frame that was found';
      return `Its ${mark} is at ${hex(anchor)}, ${holder}.`;
    };
  }

  private addFrame(
    loom: Loom,
    structures: Structures,
    frame: number,
    native: number,
    where: () => string,
  ): void {
    const read = orFault(() => this.readFrame(structures, frame, true));
    if (read instanceof RuntimeFault) {
      if (read.code === 'torn') throw read;
      loom.noteGap('unnamed', read.message);
      return loom.addInside(native, UNNAMED, () => `${read.message} ${where()}`);
    }
    if (read.code.isShim) return;
    const reason: Reason = (log) => {
      const logged = new Structures(this.layout, structures.memory, log);
      this.readFrame(logged, frame, false);
      logged.field(frame, 'interpreter_frame.previous');
      const state = read.unit < 0 ? 'has not begun' : `is at instruction ${read.unit}`;
      return `The thread's chain of frames has one at ${hex(frame)}, which ${state} of this function. ${where()}`;
    };
    loom.addInside(native, read.code.placeAt(read.unit), reason);
  }

  private readFrame(
    structures: Structures,
    frame: number,
    mayRecall: boolean,
  ): { code: CodeObject; unit: number } {
    const tagged = structures.field(frame, 'interpreter_frame.executable');
    const address = tagged - (tagged % 8);
    const unit = this.unitOf(structures, frame, address);
    const { core } = this.runtime;
    const key = core ? address : structures.at(frame + Note.key, "the sampler's key for the code");
    let code = mayRecall ? this.codes.get(key) : undefined;
    if (code === undefined) {
      const memory = this.runtime.objectSent(key);
      if (memory === undefined)
        throw new RuntimeFault('unnamed', 'The sampler could not read a code object.');
      code = new CodeObject(structures.over(memory), address);
      if (mayRecall) this.codes.set(key, code);
    }
    if (!Number.isInteger(unit) || unit < -1 || unit >= code.units)
      throw new RuntimeFault(
        'torn',
        'A frame was being filled in: its instruction is not in its code.',
      );
    return { code, unit };
  }

  private unitOf(structures: Structures, frame: number, code: number): number {
    const { layout } = this;
    if (layout.has('interpreter_frame.lasti'))
      return structures.field(frame, 'interpreter_frame.lasti', 4) | 0;
    const instruction = structures.field(frame, 'interpreter_frame.instr_ptr');
    // Without the GIL, each thread but the first runs a copy of the bytecode.
    const copy = layout.has('code_object.co_tlbc')
      ? structures.field(frame, 'interpreter_frame.tlbc_index', 4)
      : 0;
    const start =
      copy === 0
        ? code + layout.get('code_object.co_code_adaptive')
        : structures.at(
            structures.field(code, 'code_object.co_tlbc') + COPIES_AT + 8 * copy,
            "the thread's copy of the bytecode",
          );
    return (instruction - start) / 2;
  }
}
