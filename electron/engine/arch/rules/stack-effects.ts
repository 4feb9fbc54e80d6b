/** What an instruction does to the stack, the registers and the flow of control, on any processor. */
import type { CodeReader } from './architecture.ts';

/** Registers go by their DWARF numbers. */
export type Move =
  /** `register = base + offset`, or else the word at that address, to or from the register. */
  | { kind: 'copy' | 'load' | 'store'; register: number; base: number; offset: number }
  | { kind: 'constant'; register: number; value: number }
  /** Replaces `bits` bits of a register, from `shift` up. */
  | { kind: 'insert'; register: number; value: number; shift: number; bits: number }
  /** `register = base + factor * other` */
  | { kind: 'sum'; register: number; base: number; other: number; factor: number }
  | { kind: 'clobber'; register: number };

/** Stands in a move for a value that is not followed. */
export const UNTRACKED = -1;
/** Holds a word on its way from memory to memory. Neither processor has such a register. */
export const IN_TRANSIT = 32;

export type Control =
  'next' | 'call' | 'jump' | 'branch' | 'return' | 'syscall' | 'trap' | 'invalid';

export class Effects {
  size = 1;
  control: Control = 'next';
  /** Null where a call or a jump is indirect. */
  target: number | null = null;
  /** The word that an indirect call or jump goes through, if its address is fixed. */
  slot: number | null = null;
  /** For a branch that tests for equality, whether it is taken on it. */
  takenIfEqual: boolean | null = null;
  /** For such a branch, a register that has just been compared with the stack pointer. */
  comparedWithSp: number | null = null;
  /** Only a function's prologue has it. */
  opensFunction = false;
  /** Whether the return address is signed after it; null if that does not change. */
  signs: boolean | null = null;
  readonly moves: Move[] = [];

  move(kind: 'copy' | 'load' | 'store', register: number, base: number, offset = 0): void {
    this.moves.push({ kind, register, base, offset });
  }

  clobber(...registers: number[]): void {
    for (const register of registers) this.moves.push({ kind: 'clobber', register });
  }

  leave(control: Control, target: number | null = null): void {
    this.control = control;
    this.target = target;
  }
}

export interface InstructionSet {
  /** Every instruction's address is a multiple of this. */
  readonly alignment: number;
  /** The system calls that start a thread, and the registers of their number and of clone's stack. */
  readonly clone: { call: number; call3: number; numberRegister: number; stackRegister: number };
  decode(code: CodeReader, address: number): Effects;
}
