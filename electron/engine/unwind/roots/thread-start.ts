/**
 * A thread's first instructions, between the system call that made it and its first call.
 *
 * Follows clone(2), and syscall(2) for the registers.
 */
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { Binary } from '../../binary/binary.ts';
import type { Machine } from '../machine.ts';
import type { Site } from '../sites.ts';
import { instructions, siteTest } from './site-code.ts';

/** rax and x0. */
const RESULT = 0;
/** Where x86-64's `syscall` leaves the address that follows it. */
const RCX = 2;
/** The most bytes from the call's number to the call, and from there to the thread's function. */
const REACH = 48;
const EXIT = { 'x86-64': 60, arm64: 93 };

/** The number of the system call at `call`, if the straight code from `from` sets it. */
function numberSet(binary: Binary, from: number, call: number): number | undefined {
  const { numberRegister } = binary.tables.arch.instructionSet.clone;
  let number: number | undefined;
  for (const [address, { moves, control }] of instructions(binary, from, call + 1)) {
    if (address === call) return number;
    if (control !== 'next' && control !== 'branch') return undefined;
    for (const move of moves) {
      if (move.register !== numberRegister || move.kind === 'store') continue;
      const isSet = move.kind === 'constant' || (move.kind === 'insert' && number === 0);
      number = isSet ? move.value : undefined;
    }
  }
  return undefined;
}

/** The address just after a call of clone or clone3 that lies shortly before `address`. */
function afterClone(binary: Binary, address: number): number | undefined {
  const { code, arch } = binary.tables;
  const { alignment, clone } = arch.instructionSet;
  for (let call = address - alignment; call >= address - REACH; call -= alignment) {
    const { control, size } = arch.instructionSet.decode(code, call);
    if (control !== 'syscall' || call + size > address) continue;
    for (let from = call - alignment; from >= call - REACH; from -= alignment) {
      const number = numberSet(binary, from, call);
      if (number === clone.call || number === clone.call3) return call + size;
    }
  }
  return undefined;
}

/** From here the code goes straight to the system call that ends a thread. */
function exitsThread(binary: Binary, from: number): boolean {
  for (const [address, { control }] of instructions(binary, from, from + REACH)) {
    if (control === 'next') continue;
    return (
      control === 'syscall' && numberSet(binary, from, address) === EXIT[binary.tables.arch.name]
    );
  }
  return false;
}

/** The thread's function returns here: just after clone, and just before exit. */
export const isThreadEntry = siteTest(
  ({ isReturn, address }, binary) =>
    isReturn && exitsThread(binary, address) && afterClone(binary, address) !== undefined,
);

/**
 * The site is on the way that clone's child takes to a call from which it never comes back. A child
 * that returns instead, as fork's does, has its parent's callers.
 */
const isOnWayOfChild = siteTest((site, binary) => {
  const { code, arch } = binary.tables;
  const start = afterClone(binary, site.address);
  if (start === undefined) return false;
  let isOnWay = false;
  for (let at = start, steps = 0; steps < REACH; steps++) {
    const { control, target, takenIfEqual, size } = arch.instructionSet.decode(code, at);
    isOnWay ||= at === site.address;
    if (binary.tables.rowAt(at)?.rule.isRoot) return isOnWay;
    if (control === 'call') return isOnWay && exitsThread(binary, at + size);
    if (control !== 'next' && control !== 'branch') return false;
    // The child's result is zero: equal to it, and no error.
    at = takenIfEqual && target !== null ? target : at + size;
  }
  return false;
});

/** A register that betrays a clone, and how near the pc or which number it then holds. native/bulk/plain_walk.h reads it too. */
export function signOfClone({ name, instructionSet: { clone } }: Architecture): number[] {
  return name === 'arm64' ? [clone.numberRegister, 0, clone.call, clone.call3] : [RCX, REACH];
}

/** Whether the registers are those of clone's child. Its parent runs the same instructions. */
export function isNewThread(machine: Machine, leaf: Site): boolean {
  const { registers, arch } = machine;
  if ((registers[2 * RESULT] | registers[2 * RESULT + 1]) !== 0 || leaf.isRoot) return false;
  // This spares nearly every sample a look at its code.
  const [register, reach, ...numbers] = signOfClone(arch);
  const value = registers[2 * register];
  const mayFollowClone =
    reach > 0 ? (registers[2 * arch.pc] - value) >>> 0 <= reach : numbers.includes(value);
  return mayFollowClone && machine.isKnown(RESULT) && isOnWayOfChild(leaf);
}
