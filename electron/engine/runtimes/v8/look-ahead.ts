/**
 * Finds where V8's x86-64 code has its return address, by following its instructions to the next one
 * that shows it: a prologue, an epilogue, a return or a tail call.
 */
import type { Effects } from '../../arch/rules/stack-effects.ts';
import { RBP, RSP } from '../../arch/x86-64/registers.ts';
import { DecodedCode } from '../../inference/generated/decoded-code.ts';
import { FutureState, type Term } from '../../inference/generated/future-state.ts';
import type { Site } from '../../unwind/sites.ts';
import type { CodeQuestion } from '../../unwind/thread.ts';

/** An answer is one of these, a register's number, or `ON_STACK` plus a distance from rsp. */
export const Place = { inRecord: -1, abovePushed: -2 };
export const ON_STACK = 64;

const MOST_STEPS = 600;
const FURTHEST_SLOT = 256;
const [RETURN, RETURN_AND_DROP, BREAKPOINT] = [0xc3, 0xc2, 0xcc];
/** `jmp *%rcx`, which is how V8 enters other code. A switch that uses rcx has just added r10 to it. */
const TAIL_CALL = /^(?!\x49\x03\xca|\x4c\x01\xd1)...\xff\xe1/s;
/** Sparkplug's code starts by passing its frame's size and its bytecode to a builtin, which makes the frame. */
const ASKS_FOR_FRAME = /\xbb.{4}\x49\xbc.{8}(?:\x4d\x8b\x95.{4}|\x49\xba.{8})?$/s;
const LONGEST_REQUEST = 25;

function textAt(code: DecodedCode, address: number, length: number): string {
  return Buffer.from(code.read(address, length)).toString('latin1');
}

function placeOf(term: Term | null): number | null {
  if (term === null || term.offset !== 0) return null;
  if (term.register !== undefined) return term.register;
  const distance = term.slot?.register === RSP ? term.slot.offset : -1;
  return distance >= 0 && distance <= FURTHEST_SLOT ? ON_STACK + distance : null;
}

const placeOnTop = (state: FutureState): number | null => placeOf(state.load(state.register(RSP)));

/** At `mov %rsp, %rbp`, the record is on top of the stack. */
function placeAtPrologue(state: FutureState): number | null {
  const top = state.register(RSP);
  if (top === null) return null;
  if (state.load(top)?.register !== RBP) return top.offset === 0 ? Place.abovePushed : null;
  return placeOf(state.load({ ...top, offset: top.offset + 8 }));
}

/** Undefined if the instruction shows nothing, and null if the path that leads to it is of no use. */
function placeShownBy(
  code: DecodedCode,
  address: number,
  { control, target, moves }: Effects,
  state: FutureState,
): number | null | undefined {
  for (const move of moves) {
    if (move.register !== RBP || move.kind === 'store') continue;
    if (move.kind === 'load') return Place.inRecord;
    return move.kind === 'copy' && move.base === RSP ? placeAtPrologue(state) : null;
  }
  const isIndirect = control === 'jump' && target === null;
  return isIndirect && TAIL_CALL.test(textAt(code, address - 3, 5)) ? placeOnTop(state) : undefined;
}

/** Only a builtin makes calls without a frame, as to the write barrier. */
function lookAhead(code: DecodedCode, from: number, isBuiltin: boolean): number | null {
  const seen = new Set<number>();
  let hasCalled = false;
  let paths: [number, FutureState][] = [[from, FutureState.now(code.arch)]];
  while (paths.length > 0) {
    const pastCalls: typeof paths = [];
    for (const [address, state] of paths) {
      if (seen.has(address) || seen.size === MOST_STEPS) continue;
      seen.add(address);
      const opcode = code.read(address, 1).at(0);
      const isReturn = opcode === RETURN || opcode === RETURN_AND_DROP;
      const effects = isReturn || opcode === BREAKPOINT ? undefined : code.at(address);
      let place = isReturn ? placeOnTop(state) : null;
      if (effects) {
        const shown = placeShownBy(code, address, effects, state);
        if (shown === undefined) {
          const isCall = effects.control === 'call';
          if (isCall && !isBuiltin) {
            const before = textAt(code, address - LONGEST_REQUEST, LONGEST_REQUEST);
            return ASKS_FOR_FRAME.test(before) ? placeOnTop(state) : Place.inRecord;
          }
          hasCalled ||= isCall;
          const after = state.after(effects, address);
          for (const next of code.successors(effects, address))
            (isCall ? pastCalls : paths).push([next, after]);
        } else place = shown;
      }
      if (place !== null) return place;
    }
    paths = pastCalls;
  }
  return hasCalled ? Place.inRecord : null;
}

export const placeInGeneratedCode: CodeQuestion = (code, address) =>
  lookAhead(code, address, false);

const placesInBuiltins = new WeakMap<Site, number | null>();

export function placeInBuiltin(site: Site): number | null {
  let place = placesInBuiltins.get(site);
  if (place === undefined) {
    const tables = site.module.binary?.tables;
    place = tables
      ? lookAhead(new DecodedCode(tables.arch, tables.code), site.address, true)
      : null;
    placesInBuiltins.set(site, place);
  }
  return place;
}
