/**
 * What a sampler reads of CPython at a sample's instant: the thread's chain of frames, and each code
 * object when it first meets that. Many, such as a module's, are freed before the recorder could look.
 */
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import {
  DIGEST,
  Input,
  ProgramWriter,
  type ReadProgram,
} from '../../process/runtime/read-program.ts';
import { LONGEST_LINE_TABLE, LONGEST_NAME, nameField } from './code-object.ts';
import {
  COPIES_AT,
  FIRST_ENTRY_OWNER,
  LONGEST_CIRCLE,
  StateBit,
  THREAD_STATE_BYTES,
} from './versions.ts';

/** Notes go at these addresses, which no memory has, and a code's key this far into its frame. */
export const Note = { end: 4, firstThread: 8, key: 1 } as const;
/** Of a stack whose top is not known. */
const ASSUMED_STACK_BYTES = 256 << 10;
const KEY_SHIFT = 12;

class FrameProgram extends ProgramWriter {
  private readonly layout: Layout;
  private readonly interpreter = this.register();
  private readonly thread = this.register();
  private readonly slot = this.register();
  /** The thread's id, or the two ends of its stack. */
  private readonly low = this.register();
  private readonly high = this.register();
  private readonly cframe = this.register();
  private readonly frame = this.register();
  /** The frame at which one call of the interpreter ends. */
  private readonly stop = this.register();
  private readonly count = this.register();
  private readonly landmark = this.register();
  private readonly object = this.register();
  private readonly key = DIGEST;
  private readonly a = this.register();
  private readonly b = this.register();
  private readonly c = this.register();

  constructor(layout: Layout, arch: Architecture) {
    super();
    this.layout = layout;
    this.identifyThread(arch);
    this.findThreadStates();
  }

  private at(name: string): number {
    return this.layout.get(name);
  }

  /** Before 3.13 a thread's id may be stale after a fork, so it is known by its stack. */
  private get goesByStack(): boolean {
    return this.layout.has('thread_state.cframe');
  }

  private identifyThread({ sp }: Architecture): void {
    const { low, high, zero } = this;
    this.emit('input', low, 0, this.goesByStack ? sp : Input.ownTid);
    this.emit('input', high, 0, Input.stackTop);
    this.branch('ifUnequal', 'identified', high, zero);
    this.emit('add', high, low, ASSUMED_STACK_BYTES);
    this.label('identified');
  }

  private ifOutermost(label: string, cframe: number): void {
    const { thread, b, c } = this;
    this.emit('add', b, cframe);
    this.emit('subtract', b, thread);
    this.set(c, THREAD_STATE_BYTES);
    this.branch('ifBelow', label, b, c);
  }

  /** Falls through if the state is this thread's, and is running Python. */
  private requireOwnState(otherwise: string): void {
    const { thread, low, high, a, b, zero } = this;
    if (this.goesByStack) {
      this.peek(a, thread, this.at('thread_state.cframe'));
      this.branch('ifBelow', otherwise, a, low);
      this.branch('ifBelow', otherwise, high, a);
      this.ifOutermost(otherwise, a);
    } else {
      this.peek(a, thread, this.at('thread_state.native_thread_id'));
      this.branch('ifUnequal', otherwise, a, low);
      this.peek(a, thread, this.at('thread_state.current_frame'));
      if (this.layout.has('thread_state.base_frame')) {
        this.peek(b, thread, this.at('thread_state.base_frame'));
        this.branch('ifEqual', otherwise, a, b);
      }
    }
    this.branch('ifEqual', otherwise, a, zero);
  }

  /** A thread has a state in each interpreter that it has entered. With only one, last time's is tried first. */
  private findThreadStates(): void {
    const { interpreter, thread, slot, a, zero } = this;
    this.set(slot, Note.firstThread);
    this.branch('onFault', 'done');
    this.set(a, this.at('_PyRuntime'));
    this.peek(interpreter, a, this.at('runtime_state.interpreters_head'));
    this.peek(a, interpreter, this.at('interpreter_state.next'));
    this.emit('input', thread, 0, Input.remembered);
    this.branch('ifUnequal', 'search', a, zero);
    this.branch('ifEqual', 'search', thread, zero);
    this.branch('onFault', 'search');
    this.requireOwnState('search');
    this.branch('jump', 'found');

    this.label('search');
    this.branch('onFault', 'done');
    this.peek(thread, interpreter, this.at('interpreter_state.threads_head'));
    this.label('candidate');
    this.branch('ifEqual', 'next interpreter', thread, zero);
    this.requireOwnState('next thread');
    this.branch('jump', 'found');
    this.label('next thread');
    this.peek(thread, thread, this.at('thread_state.next'));
    this.branch('jump', 'candidate');

    this.label('found');
    this.emit('remember', thread);
    this.emit('note', thread, slot);
    this.emit('add', slot, slot, 8);
    this.readCalls();
    this.label('next interpreter');
    this.branch('onFault', 'done');
    this.peek(interpreter, interpreter, this.at('interpreter_state.next'));
    this.branch('ifUnequal', 'search', interpreter, zero);
    this.label('done');
    this.emit('note', slot, zero, Note.end);
  }

  /** Until 3.12, each call of the interpreter has a `cframe` on the C stack. */
  private readCalls(): void {
    const { thread, cframe, frame, stop, layout } = this;
    this.branch('onFault', 'next interpreter');
    if (this.goesByStack) this.load(cframe, thread, this.at('thread_state.cframe'));
    if (layout.has('thread_state.current_frame')) {
      this.load(frame, thread, this.at('thread_state.current_frame'));
      this.readFrames('frames read');
      this.label('frames read');
    }
    if (!this.goesByStack) return;
    const hasOwnFrames = layout.has('cframe.current_frame');
    if (hasOwnFrames) this.load(stop, cframe, this.at('cframe.current_frame'));
    this.label('call');
    this.branch('onFault', 'next interpreter');
    this.ifOutermost('next interpreter', cframe);
    this.load(cframe, cframe, this.at('cframe.previous'));
    if (!hasOwnFrames) return this.branch('jump', 'call');
    this.emit('add', frame, stop);
    this.set(this.landmark, 0);
    this.load(stop, cframe, this.at('cframe.current_frame'));
    this.readFrames('call');
  }

  private readFrames(after: string): void {
    const { frame, stop, a, b, zero } = this;
    this.label('frame');
    this.branch('ifEqual', after, frame, stop);
    this.branch('ifEqual', after, frame, zero);
    if (this.layout.has('cframe.current_frame')) this.leaveCircle(after);
    this.branch('onFault', 'previous');
    if (this.layout.has('interpreter_frame.owner')) {
      this.load(a, frame, this.at('interpreter_frame.owner'), 1);
      this.set(b, FIRST_ENTRY_OWNER - 1);
      this.branch('ifBelow', 'previous', b, a);
    }
    this.readPosition();
    this.makeKey();
    this.sendCode();
    this.label('previous');
    this.branch('onFault', after);
    this.load(frame, frame, this.at('interpreter_frame.previous'));
    this.branch('jump', 'frame');
  }

  private leaveCircle(after: string): void {
    const { frame, count, landmark, a, zero } = this;
    this.branch('ifEqual', after, frame, landmark);
    this.emit('add', count, count, 1);
    this.emit('and', a, count, LONGEST_CIRCLE - 1);
    this.branch('ifUnequal', 'no landmark', a, zero);
    this.emit('add', landmark, frame);
    this.label('no landmark');
  }

  private readPosition(): void {
    const { frame, object, a, b, layout } = this;
    this.load(object, frame, this.at('interpreter_frame.executable'));
    this.emit('and', object, object, -8);
    if (layout.has('interpreter_frame.lasti'))
      return this.load(a, frame, this.at('interpreter_frame.lasti'), 4);
    this.load(a, frame, this.at('interpreter_frame.instr_ptr'));
    if (!layout.has('code_object.co_tlbc')) return;
    this.load(a, frame, this.at('interpreter_frame.tlbc_index'), 4);
    this.branch('ifEqual', 'placed', a, this.zero);
    this.load(b, object, this.at('code_object.co_tlbc'));
    this.emit('shiftLeft', a, a, 3);
    this.emit('addRegister', b, a);
    this.load(a, b, COPIES_AT);
    this.label('placed');
  }

  /** Addresses are reused, so the key also has a code's size, first line, and the ends of its names. */
  private makeKey(): void {
    const { object, key, frame, a, b, c } = this;
    const text = this.at('unicode_object.asciiobject_size');
    this.emit('add', key, object);
    this.emit('mix', key, this.zero);
    this.digest(a, object, this.at('code_object.firstlineno'), 4);
    this.digest(a, object, this.at('bytes_object.ob_size'));
    this.digest(a, object, this.at('code_object.linetable'));
    this.digest(a, object, this.at(nameField(this.layout)));
    this.digest(b, object, this.at('code_object.filename'));
    this.digest(c, a, text);
    for (const string of [a, b]) {
      this.digest(c, string, this.at('unicode_object.length'));
      this.emit('addRegister', string, c);
      this.digest(c, string, text - 8);
    }
    this.emit('shiftRight', key, key, KEY_SHIFT);
    this.emit('note', key, frame, Note.key);
  }

  private sendCode(): void {
    const { object, key, a, b, c } = this;
    this.branch('openObject', 'previous', key);
    this.emit('add', a, object);
    this.set(b, this.at('code_object.linetable') + 8);
    this.emit('block', a, b);
    this.sendString(nameField(this.layout));
    this.sendString('code_object.filename');
    // A name is worth having without its lines.
    this.branch('onFault', 'send');
    this.peek(a, object, this.at('code_object.linetable'));
    this.peek(b, a, this.at('bytes_object.ob_size'));
    this.set(c, LONGEST_LINE_TABLE);
    this.branch('ifBelow', 'lines measured', b, c);
    this.emit('add', b, c);
    this.label('lines measured');
    this.emit('add', b, b, this.at('bytes_object.ob_sval'));
    this.emit('block', a, b);
    this.label('send');
    this.emit('closeObject', key);
  }

  private sendString(field: string): void {
    const { object, a, b, c, zero } = this;
    const state = (mask: number): void => {
      this.peek(c, a, this.at('unicode_object.state'), 4);
      this.emit('shiftRight', c, c, this.at('unicode_object.kind_shift'));
      this.emit('and', c, c, mask);
    };
    this.peek(a, object, this.at(field));
    this.peek(b, a, this.at('unicode_object.length'));
    this.set(c, LONGEST_NAME);
    this.branch('ifBelow', 'previous', c, b);
    // Characters are of 1, 2 or 4 bytes.
    for (const mask of [6, 4]) {
      state(mask);
      this.branch('ifEqual', `${field} ${mask}`, c, zero);
      this.emit('addRegister', b, b);
      this.label(`${field} ${mask}`);
    }
    const ascii = this.at('unicode_object.asciiobject_size');
    state(StateBit.ascii);
    this.branch('ifUnequal', `${field} measured`, c, zero);
    this.emit('add', b, b, this.at('unicode_object.compactunicodeobject_size') - ascii);
    this.label(`${field} measured`);
    this.emit('add', b, b, ascii);
    this.emit('block', a, b);
  }
}

export function frameProgram(layout: Layout, arch: Architecture): ReadProgram {
  return new FrameProgram(layout, arch).finish();
}
