/** Guesses from the instructions alone, for a recording that holds none of the JVM's structures. */
import { rowWithoutTable } from '../../tables/module-tables.ts';
import type { Evidence } from '../../unwind/evidence.ts';
import { generatedRuleOf, leaveGenerated } from '../../unwind/generated-steps.ts';
import type { RuntimeSteps } from '../../unwind/runtime.ts';
import type { Walk } from '../../unwind/walk.ts';
import { dispatchAhead } from './interpreter-code.ts';
import { methodFrameBytes } from './method-frame.ts';

/** From the CFA. The caller's stack pointer is saved, as the callee's locals lie between the frames. */
const CALLER_SP_SLOT = -24;

const IN_INTERPRETER: Evidence = {
  sentence:
    "A guess: this is the JVM's interpreter. Its instructions lead to the next bytecode with this frame pointer, so that is its frame's, and was followed.",
};
const IN_METHOD: Evidence = {
  sentence:
    'A guess: this is a method that the JVM compiled. No return lies ahead, but a prologue leads here, and gave the size of the frame.',
};

export function createGuessedSteps(walk: Walk): RuntimeSteps {
  const { framePointerRule, sp } = walk.machine.arch;
  const rule = framePointerRule.withRegister(sp, 'offset', CALLER_SP_SLOT);
  const interpreted = rowWithoutTable('frame-pointer', 0, 0, rule);
  return {
    advance(site) {
      const { code } = walk.thread;
      const address = walk.addresses[walk.depth - 1];
      if (code.generated.ask(dispatchAhead, address) !== null)
        return leaveGenerated(walk, site, interpreted, IN_INTERPRETER);
      if (generatedRuleOf(walk, site) !== null) return undefined;
      const size = code.generated.ask(methodFrameBytes, address);
      if (size === null) return undefined;
      const compiled = rowWithoutTable('inferred', 0, 0, framePointerRule.withCfa(sp, size));
      return leaveGenerated(walk, site, compiled, IN_METHOD);
    },
  };
}
