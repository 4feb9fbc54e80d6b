/**
 * The stack effects of arm64 instructions.
 *
 * Follows the Arm Architecture Reference Manual (DDI 0487), "A64 Instruction Set Encoding".
 */
import type { CodeReader } from '../rules/architecture.ts';
import { Effects, type InstructionSet } from '../rules/stack-effects.ts';
import { clobberData, field, readLoadOrStore, signedField, ZERO } from './memory-effects.ts';
import { instructionOf, SP, X30 } from './registers.ts';

const SIGNING = [0xd503233f, 0xd503237f];
const AUTHENTICATING = [0xd50323bf, 0xd50323ff];

const matches = (word: number, mask: number, value: number): boolean =>
  (word & mask) >>> 0 === value;

function readImmediateArithmetic(word: number, effects: Effects): void {
  const register = field(word, 0, 5);
  const isWide = field(word, 31, 1) === 1;
  const operation = field(word, 29, 2);
  const group = field(word, 23, 3);
  if (group === 2 && isWide && (register !== ZERO || (operation & 1) === 0)) {
    const amount = field(word, 10, 12) << (12 * field(word, 22, 1));
    effects.move('copy', register, field(word, 5, 5), operation & 2 ? -amount : amount);
  } else if (group === 5 && register !== ZERO && (isWide || operation !== 0)) {
    const [value, shift] = [field(word, 5, 16), 16 * field(word, 21, 2)];
    const shifted = value * 2 ** shift;
    effects.moves.push(
      operation === 3
        ? { kind: 'insert', register, value, shift, bits: 16 }
        : { kind: 'constant', register, value: operation === 0 ? -shifted - 1 : shifted },
    );
  } else if (group === 4 ? operation !== 3 : group >> 1 === 1 && (operation & 1) === 0) {
    // These can write the stack pointer, as a realignment does.
    effects.clobber(register);
  } else clobberData(effects, register);
}

function readRegisterArithmetic(word: number, effects: Effects): void {
  const [register, base, other] = [field(word, 0, 5), field(word, 5, 5), field(word, 16, 5)];
  if (matches(word, 0xffe0ffe0, 0xaa0003e0) && register !== ZERO) {
    if (other === ZERO) effects.moves.push({ kind: 'constant', register, value: 0 });
    else effects.move('copy', register, other);
  } else if (matches(word, 0xbfe0e000, 0x8b206000) && other !== ZERO) {
    const factor = (field(word, 30, 1) ? -1 : 1) << field(word, 10, 3);
    effects.moves.push({ kind: 'sum', register, base, other, factor });
  } else if (matches(word, 0x3fe00000, 0x0b200000)) effects.clobber(register);
  // A conditional comparison has flags where others have their result.
  else if (!matches(word, 0x1fe00000, 0x1a400000)) clobberData(effects, register);
}

function readControl(word: number, effects: Effects, address: number): void {
  const near = address + 4 * signedField(word, 5, 19);
  if (field(word, 26, 5) === 5) {
    effects.leave(word >>> 31 ? 'call' : 'jump', address + 4 * signedField(word, 0, 26));
  } else if (field(word, 25, 6) === 0x1a) {
    effects.leave('branch', near);
    effects.takenIfEqual = field(word, 24, 1) === 0;
  } else if (field(word, 25, 6) === 0x1b) {
    effects.leave('branch', address + 4 * signedField(word, 5, 14));
  } else if (word >>> 24 === 0x54) {
    effects.leave('branch', near);
    if (field(word, 1, 3) === 0) effects.takenIfEqual = (word & 1) === 0;
  } else if (word >>> 24 === 0xd4) {
    effects.leave(matches(word, 0xffe0001f, 0xd4000001) ? 'syscall' : 'trap');
    effects.clobber(0);
  } else if (word >>> 25 === 0x6b) {
    const operation = field(word, 21, 3);
    const isThroughLink = field(word, 5, 5) === X30 || field(word, 11, 1) === 1;
    if (operation === 2 && isThroughLink) effects.leave('return');
    else effects.leave(operation === 1 ? 'call' : operation <= 2 ? 'jump' : 'invalid');
  } else if (SIGNING.includes(word)) effects.opensFunction = effects.signs = true;
  else if (AUTHENTICATING.includes(word)) effects.signs = false;
  else if (matches(word, 0xffe00000, 0xd5200000)) clobberData(effects, field(word, 0, 5));
}

function readVector(word: number, effects: Effects): void {
  const isConversion =
    matches(word, 0x5f20fc00, 0x1e200000) || matches(word, 0x5f200000, 0x1e000000);
  const isToGeneral = isConversion && ![2, 3, 7].includes(field(word, 16, 3));
  const isLaneMove = matches(word, 0xbfe0ec00, 0x0e002c00);
  if (isToGeneral || isLaneMove) clobberData(effects, field(word, 0, 5));
}

/** Of SVE, only what counts or adds lengths of vectors writes a general register. */
function readScalable(word: number, effects: Effects): void {
  if (matches(word, 0xff20f000, 0x04205000)) effects.clobber(field(word, 0, 5));
  else if (
    matches(word, 0xff20e000, 0x0420e000) ||
    matches(word, 0xff30c000, 0x25208000) ||
    matches(word, 0xff2ee000, 0x0520a000)
  ) {
    clobberData(effects, field(word, 0, 5));
  }
}

function decode(code: CodeReader, address: number): Effects {
  const word = address % 4 === 0 ? instructionOf(code(address, 4)) : 0;
  const effects = new Effects();
  effects.size = 4;
  const group = field(word, 25, 4);
  if (group >> 1 === 4) readImmediateArithmetic(word, effects);
  else if (group >> 1 === 5) readControl(word, effects, address);
  else if ((group & 5) === 4) readLoadOrStore(word, effects);
  else if ((group & 7) === 5) readRegisterArithmetic(word, effects);
  else if ((group & 7) === 7) readVector(word, effects);
  else if (group === 2) readScalable(word, effects);
  else effects.leave(word >>> 16 === 0 ? 'trap' : 'invalid');
  // stp of registers that a function must keep, to [sp, #-n]!
  if (matches(word, 0xffe003e0, 0xa9a003e0) && field(word, 0, 5) >= 19)
    effects.opensFunction = true;
  if (effects.takenIfEqual !== null && word >>> 24 === 0x54) {
    // The loops that probe a large frame end when the stack pointer reaches a register.
    const compare = [4, 8]
      .map((back) => instructionOf(code(address - back, 4)))
      .find((each) => field(each, 25, 1) === 1 || field(each, 27, 1) === 0);
    if (compare && matches(compare, 0xffe0fc1f, 0xeb20601f) && field(compare, 5, 5) === SP) {
      effects.comparedWithSp = field(compare, 16, 5);
    }
  }
  return effects;
}

export const instructionSet: InstructionSet = {
  alignment: 4,
  clone: { call: 220, call3: 435, numberRegister: 8, stackRegister: 1 },
  decode,
};
