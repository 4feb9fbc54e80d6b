/** Judges whether a step has led to a caller, by what the JVM says of the code there. */
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Evidence } from '../../unwind/evidence.ts';
import type { Site } from '../../unwind/sites.ts';
import type { Walk } from '../../unwind/walk.ts';
import { interpretedCaller, ownAddress } from './jvm-frames.ts';
import { isThawing } from './code-blob.ts';
import type { Code } from './code-cache.ts';
import type { KeptJvm } from './kept-jvm.ts';

/** `unknown`: the capture lacks what would tell. */
type Fit = boolean | 'unknown';

const LARGEST_STUB_FRAME = 8192;

export class Callers {
  private readonly walk: Walk;

  constructor(walk: Walk) {
    this.walk = walk;
  }

  /** The frame whose registers the machine now holds. A guess must be borne out; a proven step only not refuted. */
  find(jvm: KeptJvm, isCalledAsJava: boolean, { isProven }: Evidence): Site | undefined {
    const { walk } = this;
    const { machine } = walk;
    const { pc, sp, fp } = machine.arch;
    const [address, top] = [machine.valueOf(pc), machine.valueOf(sp)];
    if (!jvm.holds(address)) return isCalledAsJava ? undefined : walk.callerAt(address);
    const code = jvm.codeAt(address, walk.thread.code.time ?? 0);
    const fit = this.fitOf(jvm, address, top, isCalledAsJava);
    if (isProven || fit !== true || code instanceof RuntimeFault)
      return fit === true || (isProven && fit) ? walk.siteAt(address, true) : undefined;
    const framePointer = machine.isKnown(fp) ? machine.valueOf(fp) : NaN;
    const goesOn = this.hasSoundFrame(jvm, code, address, top, framePointer);
    return goesOn ? walk.siteAt(address, true) : undefined;
  }

  /** Java code leaves the frame pointer at some outer frame. Then a return to Java lies below that. */
  wouldSkip(jvm: KeptJvm): boolean {
    const { machine } = this.walk;
    const [sp, fp] = [machine.valueOf(machine.arch.sp), machine.valueOf(machine.arch.fp)];
    if (!(fp >= sp && fp - sp <= LARGEST_STUB_FRAME)) return true;
    for (let slot = sp; slot < fp; slot += 8) {
      const word = machine.peek(slot);
      if (!jvm.holds(word)) continue;
      const code = jvm.codeAt(word, this.walk.thread.code.time ?? 0);
      if (word === jvm.callStubReturn || code instanceof RuntimeFault) return true;
      const isJava = code.value.kind !== 'stub' && this.fitOf(jvm, word, slot + 8, false) === true;
      const mayBeLive =
        code.value.kind === 'interpreter' || this.hasSoundFrame(jvm, code, word, slot + 8, fp);
      if (isJava && mayBeLive) return true;
    }
    return false;
  }

  private fitOf(jvm: KeptJvm, address: number, sp: number, isCalledAsJava: boolean): Fit {
    const { walk } = this;
    if (address === jvm.callStubReturn) return true;
    if (!jvm.holds(address)) return false;
    const code = jvm.codeAt(address, walk.thread.code.time ?? 0);
    if (code instanceof RuntimeFault) return 'unknown';
    const { kind, name } = code.value;
    if (kind === 'interpreter' || kind === 'buffer') return kind === 'interpreter';
    if (kind === 'stub')
      return (
        isThawing(code.value) ||
        name.includes('adapters') ||
        walk.thread.code.generated.followsCall(address) === true
      );
    const place = jvm.placeIn(code, ownAddress(walk, code, address, sp), true);
    if (place instanceof RuntimeFault) return 'unknown';
    const { isExact, isReturnedTo } = place.value;
    return isCalledAsJava && kind === 'compiled' ? isExact : isReturnedTo;
  }

  /** Stacks are full of old return addresses, so the frame that one leads to is looked at too. */
  private hasSoundFrame(
    jvm: KeptJvm,
    code: Code,
    address: number,
    sp: number,
    fp: number,
  ): boolean {
    const { walk } = this;
    if (code.value.kind === 'stub') return address !== jvm.callStubReturn || fp > sp;
    if (code.value.kind === 'interpreter') {
      if (jvm.interpreter?.phaseAt(address).phase !== 'framed') return true;
      const frame = interpretedCaller(walk, jvm, fp, walk.thread.code.time ?? 0);
      return fp > sp && !(frame instanceof RuntimeFault);
    }
    const place = jvm.placeIn(code, ownAddress(walk, code, address, sp), true);
    const top = sp + (place instanceof RuntimeFault ? code.value : place.value.edge).frameBytes;
    const next = walk.machine.peek(top - 8);
    return Number.isNaN(next) || this.fitOf(jvm, next, top, true) !== false;
  }
}
