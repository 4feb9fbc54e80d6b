/** The JVM's interpreter, and the stretches of it in which a method's frame is being made or has gone. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { DecodedCode } from '../../inference/generated/decoded-code.ts';
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import { readCString } from './c-string.ts';

/** From the frame pointer, on x86-64. libjvm describes only the first. */
export const Slot = { callerSp: -8, method: -24, bytecode: -64 } as const;

const LARGEST_INTERPRETER = 4 << 20;
const SMALLEST_CODELET = 16;
/** `push rax; push rbp; mov rbp, rsp`: the return address goes back on top of the locals. */
const MAKES_FRAME = Buffer.of(0x50, 0x55, 0x48, 0x8b, 0xec);
const LEAVE = 0xc9;
const LONGEST_EXIT = 64;

export interface InterpreterCode {
  start: number;
  bytes: Buffer;
  /** The codelets by which methods are entered, as offsets. */
  entries: [start: number, end: number][];
}

/** After `leave`, the return address is popped into one register, and the stack pointer set from another. */
export interface Leaving {
  phase: 'leaving';
  returnRegister: number;
  spRegister: number;
  done: 'nothing' | 'pop' | 'both';
  /** Bytes pushed since, and how many of them when the return address was. */
  pushed: number;
  returnPushedAt: number | undefined;
}

export type Phase = { phase: 'entering' | 'saving-pointer' | 'framed' } | Leaving;

export function interpreterExtent(structures: Structures): [start: number, length: number] {
  const queue = structures.field(0, 'AbstractInterpreter._code');
  const start = structures.field(queue, 'StubQueue._stub_buffer');
  return [start, structures.field(queue, 'StubQueue._queue_end', 4)];
}

export function readInterpreter(structures: Structures): InterpreterCode {
  const [start, length] = interpreterExtent(structures);
  const damaged = new RuntimeFault('torn', "The list of the interpreter's parts is damaged.");
  if (length > LARGEST_INTERPRETER) throw damaged;
  const entries: InterpreterCode['entries'] = [];
  for (let at = 0, size; at < length; at += size) {
    size = structures.field(start + at, 'InterpreterCodelet._size', 4);
    if (size < SMALLEST_CODELET) throw damaged;
    const title = structures.field(start + at, 'InterpreterCodelet._description');
    if (title !== 0 && readCString(structures, title, 'Its title').includes('method entry point'))
      entries.push([at, at + size]);
  }
  return { start, bytes: structures.bytes(start, length, 'The interpreter'), entries };
}

/** Other bytes of that value, within instructions, are not followed by such a pop and move. */
function readExit(code: DecodedCode, leave: number): Leaving | undefined {
  const { sp } = code.arch;
  let returnRegister: number | undefined;
  for (let at = leave + 1, steps = 0; steps < 3; steps++) {
    const effects = code.at(at);
    if (effects?.control !== 'next') return undefined;
    const move = effects.moves.at(0);
    if (move?.kind === 'load' && move.base === sp) returnRegister = move.register;
    else if (move?.kind === 'copy' && move.register === sp && returnRegister !== undefined) {
      const nothing = { done: 'nothing', pushed: 0, returnPushedAt: undefined } as const;
      return { phase: 'leaving', returnRegister, spRegister: move.base, ...nothing };
    }
    at += effects.size;
  }
  return undefined;
}

export class Interpreter {
  private readonly code: InterpreterCode;
  private readonly exits = new Map<number, Leaving>();

  constructor(arch: Architecture, code: InterpreterCode) {
    this.code = code;
    const { bytes } = code;
    const decoded = new DecodedCode(arch, (at, length) => bytes.subarray(at, at + length));
    for (let at = bytes.indexOf(LEAVE); at >= 0; at = bytes.indexOf(LEAVE, at + 1)) {
      const exit = readExit(decoded, at);
      if (exit) this.follow(decoded, at + 1, exit);
    }
  }

  private follow(code: DecodedCode, from: number, first: Leaving): void {
    const { sp } = code.arch;
    // It grows as it is read.
    const reached = new Map([[from, first]]);
    for (const [at, state] of reached) {
      const effects = code.at(at);
      if (effects === undefined || at < 0 || reached.size > LONGEST_EXIT) continue;
      this.exits.set(at, state);
      const after = { ...state };
      for (const move of effects.moves) {
        if (move.kind === 'store' && move.register === state.returnRegister && move.base === sp)
          after.returnPushedAt ??= state.pushed + 8;
        if (move.kind !== 'copy' || move.register !== sp) continue;
        if (state.done === 'both') after.pushed -= move.offset;
        else after.done = state.done === 'nothing' ? 'pop' : 'both';
      }
      if (after.pushed < (after.returnPushedAt ?? 0)) after.returnPushedAt = undefined;
      for (const next of code.successors(effects, at))
        if (!reached.has(next)) reached.set(next, after);
    }
  }

  phaseAt(address: number): Phase {
    const { start, bytes, entries } = this.code;
    const at = address - start;
    const entry = entries.find(([from, to]) => from <= at && at < to);
    const exit = this.exits.get(at);
    if (exit || entry === undefined) return exit ?? { phase: 'framed' };
    const making = bytes.subarray(...entry).indexOf(MAKES_FRAME);
    // The entries of some intrinsic methods make no frame at all.
    const past = making < 0 ? 0 : at - entry[0] - making;
    return { phase: past < 2 ? 'entering' : past === 2 ? 'saving-pointer' : 'framed' };
  }
}
