/** Follows a thread state's frames, and groups them by the call of the interpreter that runs them. */
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import { FIRST_ENTRY_OWNER, LONGEST_CIRCLE, THREAD_STATE_BYTES } from './versions.ts';

/** Past this many links, a chain is taken to be a circle. No sample has room for the second. */
const MOST_LINKS = { core: 1 << 20, sample: 1 << 14 };
const CIRCLE = "The thread's frames lead in a circle.";
const UNLINKING = 'The interpreter was unlinking a frame from its caller.';

export interface InterpreterCall {
  /** The address of what it keeps in its own C frame; NaN if that is not known. */
  anchor: number;
  /** Innermost first. */
  frames: number[];
}

/** The calls so far stay in `calls` when a read fails. */
export class FrameChain {
  /** Innermost first. */
  readonly calls: InterpreterCall[] = [];
  private readonly structures: Structures;
  private left: number;
  /** The anchor of an innermost call whose frames lead nowhere. */
  unfilled: number | undefined;

  constructor(structures: Structures) {
    this.structures = structures;
    this.left = MOST_LINKS[structures.memory.when === 'core' ? 'core' : 'sample'];
  }

  read(threadState: number): void {
    const { layout } = this.structures;
    if (layout.has('cframe.current_frame')) this.readByCFrames(threadState);
    else if (layout.has('cframe.previous')) this.readOneEach(threadState);
    else this.readByEntryFrames(threadState);
  }

  private next(address: number, field: string): number {
    if (--this.left < 0) throw new RuntimeFault('torn', CIRCLE);
    return this.structures.field(address, field);
  }

  private isEntry(frame: number): boolean {
    const { structures } = this;
    const field = 'interpreter_frame.owner';
    return structures.layout.has(field) && structures.field(frame, field, 1) >= FIRST_ENTRY_OWNER;
  }

  private begin(anchor: number): InterpreterCall {
    return this.calls[this.calls.push({ anchor, frames: [] }) - 1];
  }

  /** From 3.13 on, each call starts with a frame that lies on the C stack. */
  private readByEntryFrames(threadState: number): void {
    let call: InterpreterCall | undefined;
    let frame = this.next(threadState, 'thread_state.current_frame');
    for (; frame !== 0; frame = this.next(frame, 'interpreter_frame.previous')) {
      if (!this.isEntry(frame)) (call ??= this.begin(NaN)).frames.push(frame);
      else if (call) [call.anchor, call] = [frame, undefined];
    }
    if (call) throw new RuntimeFault('torn', UNLINKING);
  }

  /** Those of calls, innermost first, and then the thread's outermost. */
  private *cframes(threadState: number): Generator<number> {
    let cframe = this.next(threadState, 'thread_state.cframe');
    yield cframe;
    while (cframe < threadState || cframe >= threadState + THREAD_STATE_BYTES)
      yield (cframe = this.next(cframe, 'cframe.previous'));
  }

  /** In 3.11 and 3.12, a call's frames run from its `cframe`'s current one to that of the next `cframe`. */
  private readByCFrames(threadState: number): void {
    const innermost = this.calls.length;
    let inner: number | undefined;
    for (const outer of this.cframes(threadState)) {
      if (inner !== undefined) {
        const [stop, call] = [this.next(outer, 'cframe.current_frame'), this.begin(inner)];
        const fault = orFault(() => this.readUpTo(stop, call));
        // A new `cframe` is published some instructions before it is given its frame.
        const isNew =
          this.calls.length === innermost + 1 && call.frames.length < 2 * LONGEST_CIRCLE;
        if (fault && (!isNew || fault.message === UNLINKING)) throw fault;
        if (fault) [this.unfilled, call.frames] = [inner, []];
      }
      inner = outer;
    }
  }

  private readUpTo(stop: number, { anchor, frames }: InterpreterCall): void {
    let frame = this.next(anchor, 'cframe.current_frame');
    for (let count = 0, landmark = 0; frame !== stop; count++) {
      if (frame === 0 && frames.length > 0) throw new RuntimeFault('torn', UNLINKING);
      if (frame === landmark) throw new RuntimeFault('torn', CIRCLE);
      if (count % LONGEST_CIRCLE === 0) landmark = frame;
      if (!this.isEntry(frame)) frames.push(frame);
      frame = this.next(frame, 'interpreter_frame.previous');
    }
  }

  /** In 3.10, each call runs one frame. The two are linked at different moments, so they are paired from the outside. */
  private readOneEach(threadState: number): void {
    const { frames } = this.begin(NaN);
    let frame = this.next(threadState, 'thread_state.current_frame');
    for (; frame !== 0; frame = this.next(frame, 'interpreter_frame.previous')) frames.push(frame);
    const anchors = [...this.cframes(threadState)].slice(0, -1);
    this.calls.pop();
    const surplus = anchors.length - frames.length;
    frames.forEach((each, depth) => this.begin(anchors[depth + surplus] ?? NaN).frames.push(each));
  }
}
