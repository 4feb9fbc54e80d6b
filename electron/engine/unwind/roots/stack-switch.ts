/** Tells a walk that ended at a switch of stacks from one that ended at a fault. */
import type { Binary } from '../../binary/binary.ts';
import type { Site } from '../sites.ts';
import type { StopCode } from '../stop-reasons.ts';
import type { Walk } from '../walk.ts';
import { functionStart, instructions, siteTest } from './site-code.ts';

/** Code that switches stacks is written by hand, and is short. */
const LONGEST_SWITCH = 512;
/** A caller within this distance may just be beyond the end of the copy. */
export const NEAR_BYTES = 64 << 10;

const WORD_MISSING: readonly StopCode[] = [
  'read-outside-stack',
  'stack-copy-too-small',
  'stack-page-missing',
  'other-stack',
];
const ASTRAY: readonly StopCode[] = [
  'no-rule',
  'no-progress',
  'bad-return-address',
  'null-return-address',
  'register-unknown',
];

/** By the frame's address, its function has set the stack pointer from an argument or from memory. */
const hasSwitched = siteTest((site, binary) => {
  const { sp, fp } = binary.tables.arch;
  const start = functionStart(site);
  if (start === undefined || site.address - start > LONGEST_SWITCH) return false;
  const onOwnStack = new Set([sp, fp]);
  for (const [, { moves, control }] of instructions(binary, start, site.address)) {
    // What follows these is reached from somewhere else.
    if (control === 'return' || control === 'jump') onOwnStack.add(sp);
    for (const move of moves) {
      if (move.kind !== 'copy' && move.kind !== 'load') continue;
      if (onOwnStack.has(move.base)) onOwnStack.add(move.register);
      else onOwnStack.delete(move.register);
    }
  }
  return !onOwnStack.has(sp);
});

function isSignalTrampoline({ address }: Site, { tables }: Binary): boolean {
  return tables.arch.signalTrampoline(tables.code, address) !== undefined;
}

/** Debuggers let only a signal frame have its caller on another stack, so switches pose as one. */
export const posesAsSignalFrame = siteTest(
  (site, binary) =>
    site.row?.rule.signalFrame === true &&
    site.row.rule.cfaExpression !== null &&
    !isSignalTrampoline(site, binary),
);

export function endsAtSwitch(walk: Walk, stop: StopCode): boolean {
  const { machine, frames, depth } = walk;
  const last = frames[depth - 1];
  // Go's own table says where it switches.
  if (last.row?.source === 'pclntab') return false;
  if (ASTRAY.includes(stop)) return hasSwitched(last);
  if (!WORD_MISSING.includes(stop)) return false;
  if (posesAsSignalFrame(last)) return true;
  // Such a frame was crossed, and the stack that it led to is not in the copy.
  if (stop === 'other-stack') {
    const crossed = frames.slice(0, depth).findLast((site) => site.row?.rule.signalFrame);
    return crossed !== undefined && posesAsSignalFrame(crossed);
  }
  const distance = machine.stackStart + machine.needed - walk.stackPointers[depth - 1];
  const isNear = distance >= 0 && distance < NEAR_BYTES;
  const isCopyAtFault = stop === 'stack-copy-too-small' || machine.memory.stackLength === 0;
  return !(isNear && isCopyAtFault) && hasSwitched(last);
}

/**
 * Adds the caller of a frame whose rule led down to another stack, which the stepper takes for a
 * step backwards. The machine must hold that step's result.
 */
export function crossDownwards(walk: Walk): boolean {
  const { machine, depth } = walk;
  const last = walk.frames[depth - 1];
  const { sp, pc } = machine.arch;
  const isBelow = machine.valueOf(sp) < walk.stackPointers[depth - 1];
  if (walk.unwinder.follows !== 'tables' || !last.row || !isBelow || !hasSwitched(last))
    return false;
  return walk.callerAt(machine.valueOf(pc)) !== undefined && walk.addCaller(true) === null;
}
