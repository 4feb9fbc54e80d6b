/**
 * What differs between CPython's releases. Fields have the names that `_Py_DebugOffsets` gives them
 * from 3.13 on. A test holds these tables to each release's headers.
 */

const BEFORE_3_13 = {
  'interpreter_state.next': 0,
  'thread_state.next': 8,
  'bytes_object.ob_size': 16,
  'bytes_object.ob_sval': 32,
  'unicode_object.length': 16,
  'unicode_object.state': 32,
  'unicode_object.asciiobject_size': 48,
  'unicode_object.compactunicodeobject_size': 72,
};
const FROM_3_11 = {
  ...BEFORE_3_13,
  'runtime_state.interpreters_head': 40,
  'thread_state.cframe': 56,
  'interpreter_frame.instr_ptr': 56,
  'code_object.filename': 112,
  'code_object.qualname': 128,
  'code_object.linetable': 136,
};

/** By minor version, for the releases that do not describe themselves. They are the same on x86-64 and arm64. */
export const FIXED_OFFSETS: Partial<Record<number, Record<string, number>>> = {
  10: {
    ...BEFORE_3_13,
    'runtime_state.interpreters_head': 32,
    'interpreter_state.threads_head': 8,
    'thread_state.current_frame': 24,
    'thread_state.cframe': 48,
    'cframe.previous': 8,
    'interpreter_frame.previous': 24,
    'interpreter_frame.executable': 32,
    'interpreter_frame.lasti': 96,
    'code_object.firstlineno': 40,
    'code_object.filename': 104,
    'code_object.name': 112,
    'code_object.linetable': 120,
  },
  11: {
    ...FROM_3_11,
    'interpreter_state.threads_head': 16,
    'cframe.current_frame': 8,
    'cframe.previous': 16,
    'interpreter_frame.executable': 32,
    'interpreter_frame.previous': 48,
    'code_object.firstlineno': 72,
    'code_object.co_code_adaptive': 184,
  },
  12: {
    ...FROM_3_11,
    'interpreter_state.threads_head': 72,
    'cframe.current_frame': 0,
    'cframe.previous': 8,
    'interpreter_frame.executable': 0,
    'interpreter_frame.previous': 8,
    'interpreter_frame.owner': 70,
    'code_object.firstlineno': 68,
    'code_object.co_code_adaptive': 192,
    'unicode_object.asciiobject_size': 40,
    'unicode_object.compactunicodeobject_size': 56,
  },
};

/** For each field, which word of `_Py_DebugOffsets` has its offset in 3.13, 3.14 and 3.15. */
export const DESCRIBED_AT: Record<string, (number | null)[]> = {
  'runtime_state.interpreters_head': [5, 5, 5],
  'interpreter_state.next': [8, 8, 8],
  'interpreter_state.threads_head': [9, 9, 9],
  'thread_state.next': [21, 24, 24],
  'thread_state.current_frame': [23, 26, 26],
  'thread_state.base_frame': [null, null, 27],
  'thread_state.native_thread_id': [25, 28, 31],
  'interpreter_frame.previous': [29, 32, 40],
  'interpreter_frame.executable': [30, 33, 41],
  'interpreter_frame.instr_ptr': [31, 34, 42],
  'interpreter_frame.owner': [33, 36, 44],
  'interpreter_frame.tlbc_index': [null, 38, 46],
  'code_object.filename': [35, 40, 48],
  'code_object.qualname': [37, 42, 50],
  'code_object.linetable': [38, 43, 51],
  'code_object.firstlineno': [39, 44, 52],
  'code_object.co_code_adaptive': [43, 48, 56],
  'code_object.co_tlbc': [null, 49, 57],
  'bytes_object.ob_size': [65, 75, 87],
  'bytes_object.ob_sval': [66, 76, 88],
  'unicode_object.state': [68, 78, 90],
  'unicode_object.length': [69, 79, 91],
  'unicode_object.asciiobject_size': [70, 80, 92],
};
export const [FIRST_DESCRIBED, NEWEST] = [13, 15];

/** From this value up, a frame's owner is the interpreter, which has put it on the C stack to mark its entry. */
export const FIRST_ENTRY_OWNER = 3;
/** In `_PyCodeArray`, after its size. */
export const COPIES_AT = 8;
/** A string's state has its kind in three bits, and then these two. */
export const StateBit = { kind: 7, compact: 8, ascii: 16 } as const;
/** A thread's outermost `cframe` lies within this much of its state. In 3.10 that one's link is never set. */
export const THREAD_STATE_BYTES = 512;
/** A stale link may lead in a circle, which is noticed if it has no more frames than this. */
export const LONGEST_CIRCLE = 16;
