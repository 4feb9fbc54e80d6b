/** Says so where many innermost methods were taken from a record that is not their address's own. */
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { FrameList } from '../../unwind/frame-list.ts';
import type { Adviser } from '../../unwind/runtime.ts';
import { Walk } from '../../unwind/walk.ts';
import type { KeptJvm } from './kept-jvm.ts';

const NOTABLE_SHARE = 0.05;

export const RECORD_ALL = '-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints';

export class InliningAdvice implements Adviser {
  private readonly jvmOf: (walk: Walk) => KeptJvm | undefined;
  private stacks = 0;
  private approximate = 0;

  constructor(jvmOf: InliningAdvice['jvmOf']) {
    this.jvmOf = jvmOf;
  }

  observe(_space: unknown, walk: FrameList): void {
    if (!(walk instanceof Walk) || walk.depth === 0 || walk.unwinder.follows !== 'tables') return;
    this.stacks++;
    const [jvm, address] = [this.jvmOf(walk), walk.addresses[0]];
    if (!jvm || jvm.recordsAll || walk.frames[0].symbol) return;
    const code = jvm.codeAt(address, walk.thread.code.time ?? 0);
    if (code instanceof RuntimeFault || code.value.kind !== 'compiled') return;
    const place = jvm.placeIn(code, address, false);
    if (place instanceof RuntimeFault || place.value.isExact) return;
    // With no record ahead, a method that inlined nothing cannot be told from one that did.
    if (place.value.edge.part === 'body' && place.value.scopes.length !== 1) this.approximate++;
  }

  get warnings(): string[] {
    if (this.approximate <= NOTABLE_SHARE * this.stacks) return [];
    return [
      `Java's innermost inlined methods and lines are approximate: the JVM records them only at calls and safepoints, so the next such place was used. Run it with ${RECORD_ALL} to have them exact.`,
    ];
  }
}
