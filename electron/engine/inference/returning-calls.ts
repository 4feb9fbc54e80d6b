import type { Effects } from '../arch/rules/stack-effects.ts';
import { dataRelocations, dynamicSymbols, relocations } from '../elf/dynamic.ts';
import { symbolName } from '../symbols/symbol-table.ts';
import type { CodeMap } from './code-map.ts';

/** Known by name, as their code may be in another module. */
const NEVER_RETURNS = new RegExp(
  '^(abort|_?exit|_Exit|quick_exit|(pthread|thrd)_exit|v?errx?|_{0,3}(sig)?longjmp(_chk)?|' +
    '__(stack_chk|chk|fortify|assert|assert_perror)_fail|_Unwind_Resume|__libc_start_main|' +
    '__cxa_(re)?throw\\w*|__cxa_(bad_\\w+|call_unexpected)|std::(terminate|__throw_\\w+)\\(.*)(@plt)?$',
);
const DEEPEST_CALL = 5;
const MOST_STEPS = 1000;

/** Tells the calls after which the code does not go on. In doubt, a call returns. */
export class ReturningCalls {
  private readonly code: CodeMap;
  /** Kept for each depth, so that an answer does not depend on what was asked before. */
  private readonly known = Array.from({ length: DEEPEST_CALL }, () => new Map<number, boolean>());
  private slots: Map<number, number | string> | undefined;

  constructor(code: CodeMap) {
    this.code = code;
  }

  /** `next` is the address after the call. */
  mayReturn(call: Effects, next: number, depth = 0): boolean {
    const { code } = this;
    const resumed = code.afterPadding(next);
    if (code.at(resumed).opensFunction || code.startsFunction(resumed)) return false;
    return this.calleeMayReturn(call, depth);
  }

  private calleeMayReturn({ target, slot }: Effects, depth: number): boolean {
    const callee = target ?? (slot === null ? undefined : this.slotContent(slot));
    if (typeof callee === 'string') return !NEVER_RETURNS.test(callee);
    if (callee === undefined || depth === DEEPEST_CALL) return true;
    let returns = this.known[depth].get(callee);
    if (returns === undefined) {
      returns = this.reachesReturn(callee, depth);
      this.known[depth].set(callee, returns);
    }
    return returns;
  }

  /** What the loader puts in a slot of the GOT: an address in this module, or another's function. */
  private slotContent(slot: number): number | string | undefined {
    if (this.slots === undefined) {
      this.slots = new Map();
      const { elf } = this.code.binary;
      const got = elf.section('.got');
      const start = got ? elf.relative(got.address) : 0;
      const symbols = dynamicSymbols(elf);
      const isInGot = (target: number): boolean =>
        target >= start && target < start + (got?.size ?? 0);
      for (const { target, type, symbol, addend } of relocations(
        elf,
        dataRelocations(elf),
        isInGot,
      )) {
        if (type === this.code.arch.relativeRelocation) this.slots.set(target, addend);
        else if (symbols && symbol !== 0) this.slots.set(target, symbolName(symbols, symbol));
      }
    }
    return this.slots.get(slot);
  }

  private reachesReturn(start: number, depth: number): boolean {
    const { code } = this;
    const { tables, symbols } = code.binary;
    const name = symbols.find(start)?.name ?? '';
    if (tables.plt.stubAt(start)) return !NEVER_RETURNS.test(name);
    // A program may have an `err` of its own, but names like these are reserved.
    if (name.startsWith('_') && NEVER_RETURNS.test(name)) return false;
    const seen = new Set<number>();
    const pending = [start];
    // Most functions have a path without calls, which spares looking into them.
    const calls: number[] = [];
    while (pending.length + calls.length > 0) {
      const isCall = pending.length === 0;
      const address = (isCall ? calls : pending).pop() ?? start;
      const effects = code.at(address);
      const { control, target } = effects;
      const next = address + effects.size;
      if (isCall) {
        if (this.mayReturn(effects, next, depth + 1)) pending.push(next);
      } else if (!seen.has(address)) {
        if (seen.add(address).size > MOST_STEPS) return true;
        if (control === 'return' || control === 'invalid') return true;
        if (control === 'jump' && target === null) return true;
        if (control === 'call') calls.push(address);
        else if (target !== null) pending.push(target);
        if (control !== 'trap' && control !== 'jump' && control !== 'call') pending.push(next);
      }
    }
    return false;
  }
}
