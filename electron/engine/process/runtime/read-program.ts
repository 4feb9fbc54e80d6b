/**
 * Writes the programs that the eBPF and ptrace samplers run on a thread at the instant of its sample.
 * They decide nothing: they fetch the memory that a runtime's reader will ask for when the capture is read.
 * native/read_program.h runs them, and says what each instruction does.
 */
import { WORD_RANGE } from '../../bytes/addresses.ts';
import type { FieldSize } from './structures.ts';

/** In the order of `enum Operation` there. */
export const OPERATIONS = [
  'end',
  'set',
  'setHigh',
  'input',
  'remember',
  'add',
  'addRegister',
  'subtract',
  'and',
  'shiftLeft',
  'shiftRight',
  'mix',
  'jump',
  'ifEqual',
  'ifUnequal',
  'ifBelow',
  'onFault',
  'peek',
  'keep',
  'digest',
  'note',
  'openObject',
  'block',
  'closeObject',
] as const;
export type Operation = (typeof OPERATIONS)[number];

/** Beside these, each of the thread's registers is an input, by its DWARF number. */
export const Input = { ownTid: 33, stackTop: 34, remembered: 35 } as const;
export const MOST_INSTRUCTIONS = 512;
export const MOST_STEPS = 1 << 16;
export const REGISTER_COUNT = 16;
/** The register into which `digest` mixes its words. */
export const DIGEST = REGISTER_COUNT - 1;

export interface Instruction {
  operation: Operation;
  a: number;
  b: number;
  size: number;
  operand: number;
}

export type ReadProgram = readonly Instruction[];

export function encodeProgram(program: ReadProgram): Buffer {
  const bytes = Buffer.alloc(8 * program.length);
  program.forEach(({ operation, a, b, size, operand }, index) => {
    bytes.set([OPERATIONS.indexOf(operation), a, b, size], 8 * index);
    bytes.writeInt32LE(operand | 0, 8 * index + 4);
  });
  return bytes;
}

/** Registers are numbers from `register()`, and start at 0. Labels are names. */
export class ProgramWriter {
  /** Nothing may write to it. */
  readonly zero = 0;
  private readonly code: Instruction[] = [];
  private readonly labels = new Map<string, number>();
  private readonly jumps: [Instruction, string][] = [];
  private registers = 1;

  register(): number {
    if (this.registers === DIGEST) throw new Error('A read program has too many registers');
    return this.registers++;
  }

  /** Operands are of 32 bits, and signed. */
  emit(operation: Operation, a = 0, b = 0, operand = 0, size = 0): Instruction {
    return this.code[this.code.push({ operation, a, b, size, operand }) - 1];
  }

  label(name: string): void {
    this.labels.set(name, this.code.length);
  }

  /** For the instructions whose operand is a place to go. */
  branch(operation: Operation, label: string, a = 0, b = 0): void {
    this.jumps.push([this.emit(operation, a, b), label]);
  }

  /** A whole number below 2^53. */
  set(to: number, value: number): void {
    this.emit('set', to, 0, value);
    if (value >= WORD_RANGE) this.emit('setHigh', to, 0, Math.floor(value / WORD_RANGE));
  }

  /** The word is not kept. */
  peek(to: number, base: number, offset: number, size: FieldSize = 8): void {
    this.emit('peek', to, base, offset, size);
  }

  /** The word is kept with the sample. */
  load(to: number, base: number, offset: number, size: FieldSize = 8): void {
    this.emit('keep', to, base, offset, size);
  }

  /** The word is mixed into `DIGEST`, and not kept. */
  digest(to: number, base: number, offset: number, size: FieldSize = 8): void {
    this.emit('digest', to, base, offset, size);
  }

  finish(): ReadProgram {
    this.emit('end');
    for (const [instruction, label] of this.jumps) {
      const target = this.labels.get(label);
      if (target === undefined) throw new Error(`A read program lacks the label ${label}`);
      instruction.operand = target;
    }
    if (this.code.length > MOST_INSTRUCTIONS) throw new Error('A read program is too long');
    return this.code;
  }
}
