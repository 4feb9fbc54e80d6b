import { numbersOf } from '../../arch/x86-64/registers.ts';
import type { Runtime, RuntimeSteps } from '../../unwind/runtime.ts';
import type { Site } from '../../unwind/sites.ts';
import type { StopCode } from '../../unwind/stop-reasons.ts';
import type { Walk } from '../../unwind/walk.ts';
import { builtinAt, isGenerated, LARGEST_TYPE, type Builtin } from './builtins.ts';
import { frameGuess, FrameGuesses, type FrameGuess } from './frame-guesses.ts';
import { ON_STACK, Place, placeInBuiltin, placeInGeneratedCode } from './look-ahead.ts';

const IN_REGISTER =
  "A guess: this code of V8's has no table, and has popped its return address into a register.";

const [RAX, RCX, RDX, RSI, RDI, R8] = numbersOf('rax rcx rdx rsi rdi r8');
/** V8's frames hold a context here, or else a small number for their type. */
const TYPE_SLOT = -8;
const FUNCTION_SLOT = -16;
/** The context, the function and the count of arguments. */
const FIXED_WORDS = 3;
/** V8's code starts on such a boundary, which few return addresses fall on. */
const CODE_ALIGNMENT = 32;
const SMALL_FUNCTION_BYTES = 2048;
const RECORDS_SEARCHED = 4096;

/** V8 marks a pointer into its heap by the lowest bit. */
const isTagged = (value: number): boolean => value > 0xffff && value % 8 === 1;

/** Tells where V8's code has its return address. */
export class V8Steps implements RuntimeSteps {
  private readonly walk: Walk;
  private readonly runtime: Runtime;
  private readonly steps: FrameGuesses;
  /** By the register that holds the return address. */
  private readonly inRegister: FrameGuess[];
  /** Whether this stack's generated code is V8's. */
  private isV8: boolean | undefined;

  constructor(walk: Walk, runtime: Runtime) {
    const { entryRule, sp, pc, registerCount } = walk.machine.arch;
    this.walk = walk;
    this.runtime = runtime;
    this.steps = new FrameGuesses(walk);
    this.inRegister = Array.from({ length: registerCount }, (_, register) =>
      frameGuess(entryRule.withCfa(sp, 0).withRegister(pc, 'register', register), IN_REGISTER),
    );
  }

  reset(): void {
    this.isV8 = undefined;
  }

  advance(site: Site): StopCode | null | undefined {
    if (!isGenerated(site)) return undefined;
    if (builtinAt(site)) this.isV8 = true;
    return (this.isV8 ??= this.leadsToBuiltin())
      ? this.steps.follow(site, this.guessFrame(site))
      : undefined;
  }

  /** Null where there is no telling. */
  private guessFrame(site: Site): FrameGuess | null {
    const { steps } = this;
    const { machine, frames, depth } = this.walk;
    const builtin = site.isReturn ? null : builtinAt(site);
    if (builtin?.isContinuation) return steps.framed;
    const { linkRegister } = machine.arch;
    if (linkRegister !== null)
      return site.isReturn ? steps.framed : steps.byLink(site, linkRegister);
    const shown = this.shownByCode(site);
    if (shown) return shown;
    const top = steps.stackTop();
    const { caller, isPushed, frameless } = top;
    if (site.isReturn) {
      return caller && builtinAt(frames[depth - 2])?.makesCallersFrame ? frameless : steps.framed;
    }
    if (builtin) return this.ofBuiltin(builtin, isPushed ? undefined : caller);
    if (this.isDroppingArguments(site)) return this.heldIn(RCX);
    const evident = steps.evidentFrame(site, top);
    if (evident) return evident;
    if (!caller || !isGenerated(caller)) return steps.staleTop;
    const isLive = this.isEntering(site, caller) || (!isPushed && this.isLeaving(caller));
    return isLive ? frameless : steps.staleTop;
  }

  /** Undefined where the instructions are not known, or lead to no return address. */
  private shownByCode(site: Site): FrameGuess | undefined {
    const { steps, walk } = this;
    const { machine } = walk;
    const builtin = builtinAt(site);
    if (builtin ? builtin.makesCallersFrame : site.isReturn) return undefined;
    const place = builtin
      ? placeInBuiltin(site)
      : walk.thread.code.generated.ask(placeInGeneratedCode, walk.addresses[walk.depth - 1]);
    if (place === null) return undefined;
    if (place === Place.inRecord) return steps.framed;
    if (place === Place.abovePushed) return site.isReturn ? undefined : steps.pushed;
    if (place < ON_STACK) {
      const isHeld = !site.isReturn && walk.callerAt(machine.valueOf(place)) !== undefined;
      return isHeld ? this.inRegister[place] : undefined;
    }
    const distance = place - ON_STACK;
    const caller = walk.callerAt(machine.peek(machine.valueOf(machine.arch.sp) + distance));
    return caller && steps.framelessBelow(distance);
  }

  private ofBuiltin(builtin: Builtin, returnSite: Site | undefined): FrameGuess | null {
    const { machine } = this.walk;
    const { frame, returnRegister } = builtin;
    if (returnRegister !== null) return this.inRegister[returnRegister];
    const isOnTop = returnSite !== undefined && isGenerated(returnSite);
    // That one pops its return address just before the prologue. Until then, a register's is stale.
    const isPopped = builtin.makesCallersFrame && !(frame === 'none' && isOnTop);
    const popped = isPopped ? this.findReturnRegister(true) : undefined;
    if (popped !== undefined) return this.heldIn(popped);
    if (frame === 'entry') return this.steps.frameless;
    if (frame === 'pushed') return this.steps.pushed;
    if (frame === 'none' && !isOnTop) {
      const held = this.findReturnRegister(false);
      return held === undefined ? null : this.inRegister[held];
    }
    if (returnSite === undefined) return this.steps.framed;
    // Only a slot that the prologue made room for can be stale, so the frame must be as it left it.
    const record = machine.valueOf(machine.arch.fp);
    const isOwn =
      record - machine.valueOf(machine.arch.sp) === builtin.frameBytes &&
      (builtin.frameType === null || builtin.frameType === machine.peek(record + TYPE_SLOT));
    return isOnTop && !isOwn ? this.steps.frameless : this.steps.staleTop;
  }

  /** The register keeps the return address after it has been pushed back. */
  private heldIn(register: number): FrameGuess {
    const { machine } = this.walk;
    const isPushed = machine.peek(machine.valueOf(machine.arch.sp)) === machine.valueOf(register);
    return isPushed ? this.steps.frameless : this.inRegister[register];
  }

  /** A stub that moves arguments pops its return address first. Just one value must fit. */
  private findReturnRegister(isAnonymous: boolean): number | undefined {
    const { machine } = this.walk;
    let found: number | undefined;
    for (let register = 0; register < machine.arch.pc; register++) {
      const value = machine.valueOf(register);
      const site = value % CODE_ALIGNMENT === 0 ? undefined : this.walk.callerAt(value);
      if (!site || !isGenerated(site) || (isAnonymous && builtinAt(site))) continue;
      if (found !== undefined && machine.valueOf(found) !== value) return undefined;
      found = register;
    }
    return found;
  }

  /**
   * An epilogue that drops arguments has left its frame, and holds its return address in rcx. A stale
   * one there would be in this function, which it returned to, or in the caller that the frame names.
   */
  private isDroppingArguments({ symbol }: Site): boolean {
    const { machine } = this.walk;
    const held = machine.valueOf(RCX);
    const caller = symbol && held % CODE_ALIGNMENT !== 0 ? this.walk.callerAt(held) : undefined;
    if (!caller?.symbol || caller.module.kind !== 'anonymous') return false;
    const saved = this.walk.callerAt(machine.peek(machine.valueOf(machine.arch.fp) + 8));
    return ![symbol?.start, saved?.symbol?.start].includes(caller.symbol.start);
  }

  /** V8 may be part of any program. Its frame records lead to one of its builtins. */
  private leadsToBuiltin(): boolean {
    const { machine, thread } = this.walk;
    const { language } = this.runtime;
    if (thread.code.runs(this.runtime) || (language && thread.code.runtimeOf?.(language)))
      return true;
    let record = machine.valueOf(machine.arch.fp);
    for (let left = RECORDS_SEARCHED; left > 0; left--) {
      const site = this.walk.callerAt(machine.peek(record + 8));
      if (site?.module.kind !== 'anonymous') return site !== undefined && isGenerated(site);
      const next = machine.peek(record);
      if (!(next > record)) break;
      record = next;
    }
    return false;
  }

  /** Whether the frame has room for that many arguments above the return address. */
  private isArgumentCount(register: number): boolean {
    const { machine } = this.walk;
    const words = (machine.valueOf(machine.arch.fp) - machine.valueOf(machine.arch.sp)) / 8;
    const count = machine.valueOf(register);
    return count >= 1 && count < words - 1;
  }

  /** The registers are those of a call to JavaScript, and the function is not yet in the frame. */
  private isEntering(site: Site, returnSite: Site): boolean {
    const { machine } = this.walk;
    const callee = machine.valueOf(RDI);
    const isCall =
      isTagged(callee) && isTagged(machine.valueOf(RSI)) && isTagged(machine.valueOf(RDX));
    if (!isCall || !this.isArgumentCount(RAX)) return false;
    const isRecursive = Math.abs(returnSite.address - site.address) < SMALL_FUNCTION_BYTES;
    const owner = machine.peek(machine.valueOf(machine.arch.fp) + FUNCTION_SLOT);
    return (
      owner !== callee ||
      (isRecursive && (!site.symbol || site.symbol.start === returnSite.symbol?.start))
    );
  }

  /** An epilogue holds the count of arguments to drop: TurboFan's in rcx, and Maglev's in r8. */
  private isLeaving(returnSite: Site): boolean {
    const { machine } = this.walk;
    const record = machine.valueOf(machine.arch.fp);
    const depth = record - machine.valueOf(machine.arch.sp);
    const builtin = builtinAt(returnSite);
    const isTyped = machine.peek(record + TYPE_SLOT) <= LARGEST_TYPE;
    // A builtin's frame is at least as deep as its prologue made it.
    if (builtin ? depth <= builtin.frameBytes : isTyped || depth <= 8 * FIXED_WORDS) return false;
    return this.isArgumentCount(RCX) || this.isArgumentCount(R8);
  }
}
