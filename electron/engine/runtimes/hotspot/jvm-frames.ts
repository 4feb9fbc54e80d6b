/** Questions about one frame of a walk, which its steps and its names must answer alike. */
import { numbersOf } from '../../arch/x86-64/registers.ts';
import { WORD_RANGE } from '../../bytes/addresses.ts';
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Walk } from '../../unwind/walk.ts';
import type { Code, Read } from './code-cache.ts';
import type { KeptJvm } from './kept-jvm.ts';
import { Slot } from './interpreter.ts';
import type { JavaMethod } from './java-method.ts';

const [RBX, R13] = numbersOf('rbx r13');
const NO_SLOT = new RuntimeFault(
  'unnamed',
  "The sample lacks the word that holds an interpreted frame's method.",
);
const NO_METHOD = new RuntimeFault('torn', "An interpreted frame's place is outside its method.");

export interface Interpreted {
  method: Read<JavaMethod>;
  bytecode: number;
  /** Where the method's address was: on the stack, or else in rbx. */
  slot: number | null;
}

/** A frame whose code has been given up returns to a handler, and keeps its own address in a slot. */
export function ownAddress({ machine }: Walk, code: Code, address: number, sp: number): number {
  const { parts } = code.value;
  return parts?.deoptHandlers.includes(address) ? machine.peek(sp + parts.originalPcSlot) : address;
}

/** A frame that has made a call, and so has saved its place in the method. */
export function interpretedCaller(
  { machine }: Walk,
  jvm: KeptJvm,
  fp: number,
  time: number,
): Interpreted | RuntimeFault {
  const slot = fp + Slot.method;
  if (Number.isNaN(machine.peek(slot))) return NO_SLOT;
  const method = jvm.methodAt(machine.peek(slot), time);
  if (method instanceof RuntimeFault) return method;
  const { codeStart, codeEnd } = method.value;
  const saved = machine.peek(fp + Slot.bytecode);
  if (codeStart === codeEnd) return { method, bytecode: 0, slot };
  const isWithin = codeStart <= saved && saved < codeEnd;
  return isWithin ? { method, bytecode: saved - codeStart, slot } : NO_METHOD;
}

/** The sampled frame has its place in r13. While it is being made, its method is in rbx. */
export function interpretedLeaf(
  walk: Walk,
  jvm: KeptJvm,
  isFramed: boolean,
  time: number,
): Interpreted | RuntimeFault {
  const { registers } = walk.thread;
  const register = (number: number): number =>
    registers[2 * number] + registers[2 * number + 1] * WORD_RANGE;
  const [fp, sp] = [walk.framePointers[0], walk.stackPointers[0]];
  const slot = isFramed && sp <= fp + Slot.method ? fp + Slot.method : null;
  const method = jvm.methodAt(slot === null ? register(RBX) : walk.machine.peek(slot), time);
  if (method instanceof RuntimeFault) return method;
  if (slot === null || sp > fp + Slot.bytecode) return { method, bytecode: 0, slot };
  const { codeStart, codeEnd } = method.value;
  if (codeStart <= register(R13) && register(R13) < codeEnd)
    return { method, bytecode: register(R13) - codeStart, slot };
  return interpretedCaller(walk, jvm, fp, time);
}
