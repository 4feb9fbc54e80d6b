/**
 * The stack effects of x86-64 instructions.
 *
 * Follows the Intel Software Developer's Manual, volume 2, appendix A, "Opcode Map".
 */
import { startsWith } from '../../bytes/cursor.ts';
import type { CodeReader } from '../rules/architecture.ts';
import { Effects, IN_TRANSIT, UNTRACKED, type InstructionSet } from '../rules/stack-effects.ts';
import { Encoding, LONGEST_INSTRUCTION, RIP_BASE } from './encoding.ts';
import { numbersOf, RBP, RSP } from './registers.ts';
import { clobberWritten, DWARF } from './written-registers.ts';

const [RAX, RCX, RSI, R11] = numbersOf('rax rcx rsi r11');
const INT3 = 0xcc;
const FRAME_PROLOGUE = [0x55, 0x48, 0x89, 0xe5];

function push(effects: Effects, register: number): void {
  effects.move('store', register, RSP, -8);
  effects.move('copy', RSP, RSP, -8);
}

function pop(effects: Effects, register: number): void {
  effects.move('load', register, RSP);
  if (register !== RSP) effects.move('copy', RSP, RSP, 8);
}

/** The loops that probe a large frame end when the stack pointer reaches a register. */
function registerComparedWithSp(code: CodeReader, branch: number): number | null {
  const { size, map, opcode, isWide, reg, rm } = new Encoding(code(branch - 3, 3));
  if (size !== 3 || map !== 0 || opcode !== 0x39 || !isWide || rm === null) return null;
  return DWARF[rm] === RSP ? DWARF[reg] : DWARF[reg] === RSP ? DWARF[rm] : null;
}

/** Returns false if control passes to the next instruction. */
function readControl(encoding: Encoding, effects: Effects, next: number): boolean {
  const { map, opcode, immediate, base } = encoding;
  const operation = encoding.reg & 7;
  if (map > 1 || encoding.isVector) return false;
  if (opcode >> 4 === (map === 0 ? 7 : 8)) {
    effects.leave('branch', next + immediate);
    if ((opcode & 14) === 4) effects.takenIfEqual = (opcode & 1) === 0;
  } else if (map === 1) {
    if (opcode === 0x0b || opcode === 0xb9 || opcode === 0xff) effects.leave('trap');
    if (opcode === 0x05) {
      effects.leave('syscall');
      effects.clobber(RAX, RCX, R11);
    }
  } else if (opcode === 0xe8) {
    // A call to the next instruction only fetches its address.
    if (immediate !== 0) effects.leave('call', next + immediate);
  } else if (opcode === 0xe9 || opcode === 0xeb) effects.leave('jump', next + immediate);
  else if ((opcode >= 0xe0 && opcode <= 0xe3) || (opcode === 0xc7 && operation === 7)) {
    effects.leave('branch', next + immediate);
    effects.clobber(RAX, RCX);
  } else if (opcode === 0xc3 || (opcode === 0xc2 && immediate === 0)) effects.leave('return');
  // A function that pops its caller's arguments follows some other convention.
  else if ([0xc2, 0xc8, 0xca, 0xcb, 0xcf].includes(opcode)) effects.leave('invalid');
  else if (opcode === INT3 || opcode === 0xf4) effects.leave('trap');
  else if (opcode === 0xff && operation >= 2 && operation !== 6) {
    effects.leave(operation === 2 ? 'call' : operation === 4 ? 'jump' : 'invalid');
    if (base === RIP_BASE) effects.slot = next + encoding.displacement;
  }
  return effects.control !== 'next';
}

function readPushOrPop(encoding: Encoding, effects: Effects): boolean {
  const { opcode, rm, base, displacement } = encoding;
  if (opcode >> 4 === 5) (opcode < 0x58 ? push : pop)(effects, DWARF[encoding.embedded]);
  else if ([0x68, 0x6a, 0x9c, 0xe8].includes(opcode)) push(effects, UNTRACKED);
  else if (opcode === 0x9d || opcode === 0x8f) pop(effects, rm === null ? IN_TRANSIT : DWARF[rm]);
  else if (opcode === 0xff && (encoding.reg & 7) === 6) {
    if (base >= 0) effects.move('load', IN_TRANSIT, DWARF[base], displacement);
    push(effects, base >= 0 ? IN_TRANSIT : rm === null ? UNTRACKED : DWARF[rm]);
  } else if (opcode === 0xc9) {
    effects.move('copy', RSP, RBP);
    pop(effects, RBP);
  } else return false;
  if (encoding.prefix === 0x66 && !encoding.isWide) effects.clobber(RSP);
  return true;
}

function readConstant(encoding: Encoding, { moves }: Effects): boolean {
  const { opcode, rm, reg, immediate, isWide } = encoding;
  if (encoding.prefix === 0x66) return false;
  const value = isWide ? immediate : immediate >>> 0;
  if (opcode >> 3 === 0x17) {
    moves.push({ kind: 'constant', register: DWARF[encoding.embedded], value });
  } else if (opcode === 0xc7 && rm !== null) {
    moves.push({ kind: 'constant', register: DWARF[rm], value });
  } else if ((opcode === 0x31 || opcode === 0x33) && rm === reg) {
    moves.push({ kind: 'constant', register: DWARF[reg], value: 0 });
  } else if (opcode === 0xb0 && encoding.embedded === 0) {
    moves.push({ kind: 'insert', register: RAX, value: immediate & 0xff, shift: 0, bits: 8 });
  }
  return moves.length > 0;
}

function readPointerMove(encoding: Encoding, effects: Effects): boolean {
  const { opcode, rm, base, displacement, immediate } = encoding;
  const register = DWARF[encoding.reg];
  if (!encoding.isWide) return false;
  if (rm !== null) {
    const other = DWARF[rm];
    const operation = encoding.reg & 7;
    if (opcode === 0x89) effects.move('copy', other, register);
    else if (opcode === 0x8b) effects.move('copy', register, other);
    else if ((opcode === 0x81 || opcode === 0x83) && (operation === 0 || operation === 5)) {
      effects.move('copy', other, other, operation === 0 ? immediate : -immediate);
    } else if (opcode === 0x01 || opcode === 0x29) {
      const factor = opcode === 0x01 ? 1 : -1;
      effects.moves.push({ kind: 'sum', register: other, base: other, other: register, factor });
    }
  } else if (base >= 0 && (opcode === 0x89 || opcode === 0x8b || opcode === 0x8d)) {
    const kind = opcode === 0x89 ? 'store' : opcode === 0x8b ? 'load' : 'copy';
    effects.move(kind, register, DWARF[base], displacement);
  }
  return effects.moves.length > 0;
}

function decode(code: CodeReader, address: number): Effects {
  const bytes = code(address, LONGEST_INSTRUCTION);
  const encoding = new Encoding(bytes);
  const effects = new Effects();
  if (encoding.size === 0) {
    effects.leave('invalid');
    return effects;
  }
  effects.size = encoding.size;
  effects.opensFunction = startsWith(bytes, FRAME_PROLOGUE);
  // Filler comes in runs or ends at a boundary. A lone int3 is a breakpoint, and is resumed from.
  if (bytes[0] === INT3 && bytes[1] !== INT3 && (address + 1) % 16 !== 0) return effects;
  if (readControl(encoding, effects, address + encoding.size)) {
    if (effects.takenIfEqual !== null) {
      effects.comparedWithSp = registerComparedWithSp(code, address);
    }
    return effects;
  }
  const isFollowed =
    encoding.map === 0 &&
    (readPushOrPop(encoding, effects) ||
      readConstant(encoding, effects) ||
      readPointerMove(encoding, effects));
  if (!isFollowed) clobberWritten(encoding, effects);
  return effects;
}

export const instructionSet: InstructionSet = {
  alignment: 1,
  clone: { call: 56, call3: 435, numberRegister: RAX, stackRegister: RSI },
  decode,
};
