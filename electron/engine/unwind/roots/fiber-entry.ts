/** Guesses at the first frame of a fiber or coroutine, from what its library left on the stack. */
import type { Site } from '../sites.ts';
import type { StopCode } from '../stop-reasons.ts';
import type { Walk } from '../walk.ts';
import {
  functionStart,
  instructions,
  isFunctionEntry,
  isNeverCalled,
  neverReturns,
  siteTest,
} from './site-code.ts';
import { isSlotConfirmed, isStackTop } from './stack-top.ts';

/** What libraries write in place of a return address: zero, all ones, or `dead` and `deadbeef`. */
const END_MARK = /^(0|f{16}|(dead|deadbeef)+)$/;
const LONGEST_TRAMPOLINE = 64;
const LONGEST_HANDLER = 1024;
const SAVES_CONTEXT = /^_*(sig)?setjmp(@|$)/;

const isCallSite = siteTest((site) => !site.isReturn || site.followsCall === true);

/** The walk's frame number `frame` is an address that was put on the stack, and not left by a call. */
export function isPlanted(walk: Walk, frame: number): boolean {
  const [site, callee, slot] = [walk.frames[frame], walk.frames[frame - 1], walk.slots[frame]];
  const isEntry = isFunctionEntry(site);
  const followsCall = isCallSite(site);
  if (!site.module.binary || !site.isReturn || site.row?.rule.signalFrame) return false;
  if ((followsCall && !isEntry) || !isCallSite(callee)) return false;
  if (!isStackTop(walk, walk.stackPointers[frame]) || !isSlotConfirmed(walk, frame - 1, slot))
    return false;
  // The function before it may end with a call, and then this could be a true return address.
  if (followsCall) return neverReturns(site) && isNeverCalled(callee);
  return neverReturns(site) || (isEntry && isNeverCalled(callee));
}

/** The last frame's return address is a mark for the end of the stack. */
export function returnsToEndMark(walk: Walk, stop: StopCode): boolean {
  const { machine, depth } = walk;
  const { arch } = machine;
  const last = walk.frames[depth - 1];
  const slot = walk.stepper.returnSlot;
  // Without a table, the step was a guess, which is dropped when it finds no caller.
  const hasStepped =
    stop === 'null-return-address' ||
    stop === 'bad-return-address' ||
    (stop === 'no-rule' && machine.valueOf(arch.sp) > walk.stackPointers[depth - 1]);
  if (!hasStepped || Number.isNaN(slot)) return false;
  // The word in its slot has not lost its top bits, as one that may be signed does.
  const word = machine.memory.wordAt(slot)?.exact;
  if (word === undefined) return false;
  const isMark = END_MARK.test(word.toString(16)) || machine.valueOf(arch.pc) === 0;
  return (
    isMark &&
    isCallSite(last) &&
    isStackTop(walk, machine.valueOf(arch.sp)) &&
    isSlotConfirmed(walk, depth - 1, slot) &&
    isNeverCalled(last)
  );
}

/** A few instructions that make no frame, call a function, and have nowhere to return to. */
const isCallingTrampoline = siteTest((site, binary) => {
  const { address, isReturn } = site;
  const { arch, code } = binary.tables;
  const start = functionStart(site);
  if (!isReturn || !isCallSite(site)) return false;
  if (start === undefined) return arch.instructionSet.decode(code, address).control === 'trap';
  if (address - start > LONGEST_TRAMPOLINE) return false;
  for (const [, { moves }] of instructions(binary, start, address)) {
    if (moves.some(({ kind, register }) => kind !== 'store' && register === arch.sp)) return false;
  }
  return neverReturns(site) && isNeverCalled(site);
});

/** Neither `isPlanted` nor `isCalledFromTop` can hold for it. */
export function isUsualCaller(site: Site): boolean {
  return isCallSite(site) && !isFunctionEntry(site) && !isCallingTrampoline(site);
}

export function isCalledFromTop(walk: Walk, frame: number): boolean {
  return isCallingTrampoline(walk.frames[frame]) && isStackTop(walk, walk.stackPointers[frame]);
}

/**
 * A portable way to get a new stack is to take a signal on it, call setjmp in the handler, return,
 * and jump back in later. The signal's frame is still there, but what it interrupted has moved on.
 */
export const isReenteredHandler = siteTest((site, binary) => {
  const start = functionStart(site);
  if (start === undefined || site.address - start > LONGEST_HANDLER) return false;
  for (const [at, { control, target, size }] of instructions(binary, start, site.address)) {
    const callee = control === 'call' && target !== null ? binary.symbols.find(target) : undefined;
    if (callee && SAVES_CONTEXT.test(callee.name)) return at + size < site.address;
  }
  return false;
});
