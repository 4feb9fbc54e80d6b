/** Leaves the JVM's frames by what it says of its own code. */
import { RuntimeFault } from '../../process/runtime/faults.ts';
import { MOST_REGISTERS } from '../../process/samples/sample.ts';
import { Basis } from '../../unwind/frame-list.ts';
import { generatedRuleOf, guessOf } from '../../unwind/generated-steps.ts';
import type { Site } from '../../unwind/sites.ts';
import type { StopCode } from '../../unwind/stop-reasons.ts';
import type { Walk } from '../../unwind/walk.ts';
import { Callers } from './callers.ts';
import { isMethod, isThawing, PASSES_CALLS_ON } from './code-blob.ts';
import * as exits from './exits.ts';
import { Slot } from './interpreter.ts';
import { ownAddress } from './jvm-frames.ts';
import type { Code } from './code-cache.ts';
import type { KeptJvm } from './kept-jvm.ts';

const LACKS_WORDS: StopCode[] = ['stack-copy-too-small', 'stack-page-missing', 'not-in-core'];

export class JvmSteps {
  private readonly walk: Walk;
  private readonly callers: Callers;
  private readonly saved = new Uint32Array(2 * MOST_REGISTERS);

  constructor(walk: Walk) {
    [this.walk, this.callers] = [walk, new Callers(walk)];
  }

  /** Undefined where the capture does not say what the code is. */
  advance(jvm: KeptJvm, site: Site): StopCode | null | undefined {
    const { walk } = this;
    const address = walk.addresses[walk.depth - 1];
    if (address === jvm.callStubReturn) return this.take(jvm, site, [exits.CALL_STUB]);
    const code = jvm.codeAt(address, walk.thread.code.time ?? 0);
    if (code instanceof RuntimeFault || code.value.kind === 'buffer') return undefined;
    const { kind, name } = code.value;
    // Those stubs call only the JVM's C++, so Java that returns to one was not called by it.
    const isBarrier =
      site.isReturn && isThawing(code.value) && jvm.holds(walk.addresses[walk.depth - 2]);
    if (isBarrier) return 'frozen-frames';
    if (kind === 'stub')
      return this.take(jvm, site, this.ofStub(code, site), PASSES_CALLS_ON.test(name));
    const ways = isMethod(code.value)
      ? this.ofMethod(jvm, code, site, address)
      : this.ofInterpreter(jvm, address);
    return ways && this.take(jvm, site, ways, true);
  }

  private ofMethod(jvm: KeptJvm, code: Code, { isReturn }: Site, address: number): exits.Exit[] {
    const { walk } = this;
    const sp = walk.stackPointers[walk.depth - 1];
    const own = isReturn ? ownAddress(walk, code, address, sp) : address;
    const place = jvm.placeIn(code, own, isReturn);
    const whole = exits.byFrameSize(code.value.frameBytes);
    const others = code.value.kind === 'native' ? [exits.BY_RECORD] : [];
    if (place instanceof RuntimeFault) return [exits.asGuess(whole), ...others];
    const { edge } = place.value;
    if (jvm.isDoubted(code, own, isReturn, walk.thread.code.time ?? 0))
      return [exits.asGuess(exits.atEdge(edge))];
    return [exits.atEdge(edge), ...(edge.part === 'body' ? [] : [exits.asGuess(whole)]), ...others];
  }

  private ofInterpreter(jvm: KeptJvm, address: number): exits.Exit[] | undefined {
    const { framePointers, stackPointers, depth } = this.walk;
    const state = jvm.interpreter?.phaseAt(address);
    if (state === undefined) return undefined;
    if (state.phase === 'leaving') return [exits.leaving(state)];
    if (state.phase === 'entering') return exits.ENTERING;
    if (state.phase === 'saving-pointer') return [exits.SAVING_POINTER];
    const isFilled = stackPointers[depth - 1] <= framePointers[depth - 1] + Slot.callerSp;
    return [isFilled ? exits.INTERPRETED : exits.RECORD_ONLY];
  }

  private *ofStub(code: Code, site: Site): Generator<exits.Exit, void> {
    const { name, frameBytes } = code.value;
    if (PASSES_CALLS_ON.test(name)) {
      yield* name.includes('adapters') ? exits.IN_ADAPTER : [exits.ON_TOP];
      return;
    }
    // The JVM itself leaves a stub's frame only at a call, so the size holds there.
    if (site.isReturn && frameBytes > 0) yield exits.byFrameSize(frameBytes);
    const rule = generatedRuleOf(this.walk, site);
    if (rule) yield guessOf(rule);
    yield exits.BY_RECORD;
    if (name.startsWith('StubRoutines')) yield exits.ENTRY_BARRIER;
    if (!site.isReturn && /exception|rethrow/i.test(name)) yield exits.THROWING;
    yield* exits.UNDER_PUSHES;
    if (!site.isReturn && frameBytes > 0) yield exits.asGuess(exits.byFrameSize(frameBytes));
  }

  /** Takes the first way that leads to a caller. */
  private take(
    jvm: KeptJvm,
    site: Site,
    ways: Iterable<exits.Exit>,
    isCalledAsJava = false,
  ): StopCode | null {
    const { walk, saved } = this;
    const { machine } = walk;
    const { known, arch } = machine;
    saved.set(machine.registers);
    for (const { row, evidence } of ways) {
      // Any outer frame's record would pass for this one's. The barrier's has a shape of its own.
      const isByRecord = row.rule.cfaRegister === arch.fp && row !== exits.ENTRY_BARRIER.row;
      if (isByRecord && !evidence.isProven && this.callers.wouldSkip(jvm)) continue;
      const failure = walk.stepper.step(site, row);
      if (failure && LACKS_WORDS.includes(failure) && evidence.isProven) return failure;
      // Java code keeps no other register for its caller.
      machine.known &= (1 << arch.sp) | (1 << arch.fp);
      const caller = failure ? undefined : this.callers.find(jvm, isCalledAsJava, evidence);
      if (caller) {
        if (evidence.isProven) walk.trace?.restOn(evidence);
        else walk.restOn(evidence);
        walk.addFrame(caller, evidence.isProven ? Basis.table : Basis.guess);
        return null;
      }
      machine.registers.set(saved);
      machine.known = known;
      walk.trace?.startOver();
    }
    return 'generated-code';
  }
}
