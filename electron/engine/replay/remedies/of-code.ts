/** Remedies for a walk that had no rule, or a wrong one. */
import type { Site } from '../../unwind/sites.ts';
import { ourRecorder, useUnwinder, verifyIt } from './controls.ts';
import { isSystemCode, languageOf, type Facts, type Language } from './facts.ts';

const TO_ADD_TABLE: Record<Language, string> = {
  assembly: 'Add .cfi directives to this assembly.',
  c: 'Compile it with -fasynchronous-unwind-tables. Assembly within it needs .cfi directives.',
  rust: 'Compile it with -C force-unwind-tables=yes. Assembly within it needs .cfi directives.',
  go: 'Nothing cures this: Go makes its own table, and left this address out.',
  unknown:
    'If it is assembly, add .cfi directives. If it is C or C++, compile it with -fasynchronous-unwind-tables.',
};

function notYours({ module }: Site): string {
  return `No setting cures this: ${module.name} came with the system, and only its makers can mend its table.`;
}

export function forNoRule({ walk, last }: Facts): string | undefined {
  if (last === undefined) return undefined;
  if (!walk.unwinder.guesses && last.inferredRow)
    return `${useUnwinder('auto')}, which infers a rule from the instructions, as a guess.`;
  return isSystemCode(last) ? notYours(last) : TO_ADD_TABLE[languageOf(last)];
}

export function forBadRule({ last }: Facts): string | undefined {
  return last && isSystemCode(last) ? notYours(last) : undefined;
}

export function byTables({ event }: Facts): string {
  if (event.name === 'offcpu-time')
    return 'In place of --off-cpu, give perf record `-e context-switches/period=1/ --switch-events --call-graph dwarf`, so that the tables can be used.';
  return event.stack === 'none'
    ? 'Record with `perf record --call-graph dwarf`, so that the tables can be used.'
    : `${useUnwinder('auto')}, which follows the tables.`;
}

/** For a step that led nowhere. The frame at fault is the last one that a call can have left. */
export function forFalseStep(facts: Facts): string | undefined {
  const { walk } = facts;
  if (walk.unwinder.follows !== 'tables') return byTables(facts);
  const frames = walk.frames.slice(0, walk.depth);
  const firstFalse = frames.findIndex((site) => site.isReturn && !site.canBeCaller);
  const suspect = frames.at(firstFalse > 0 ? firstFalse - 1 : -1);
  if (suspect === undefined) return undefined;
  if (!suspect.row) return 'No setting cures this: the step rests on a guess, which went astray.';
  const overwritten = 'or the stack was overwritten';
  if (isSystemCode(suspect) || languageOf(suspect) === 'go')
    return `No setting cures this: the table of ${suspect.module.name} is wrong here, ${overwritten}.`;
  return `Either the CFI of ${suspect.name} is wrong, ${overwritten}. ${verifyIt()} checks CFI against the running code; correct what it finds.`;
}

export function forNullReturn(facts: Facts): string | undefined {
  const { walk, last } = facts;
  if (walk.unwinder.follows !== 'tables' || !last?.row || isSystemCode(last) || !last.canBeCaller)
    return forFalseStep(facts);
  const register = walk.machine.arch.name === 'arm64' ? 'x30' : 'rip';
  const mark = `If this function starts a thread or a coroutine, give it \`.cfi_undefined ${register}\`.`;
  return `${mark} If not, its CFI is wrong or the stack was overwritten.`;
}

export function forUnknownRegister({ walk, event, last, sampler }: Facts): string | undefined {
  const { missingRegister, arch } = walk.machine;
  const isLeftOut = event.registers !== undefined && !event.registers.includes(missingRegister);
  if (isLeftOut && sampler !== 'perf.data') {
    const cause = `The thread was left asleep, which hides ${arch.registerName(missingRegister)}.`;
    return walk.unwinder.guesses
      ? `${cause} A core has all registers, as has a wall-clock profile by root with the perf sampler, once the thread has run.`
      : `${cause} ${useUnwinder('auto')}, which can often work that out.`;
  }
  if (isLeftOut)
    return `Record without --user-regs, which left out ${arch.registerName(missingRegister)}.`;
  if (last === undefined) return undefined;
  if (isSystemCode(last)) return notYours(last);
  return `In the CFI of ${last.name}, use only registers that outlast a call, and check that its callees describe those that they save.`;
}

export function forGeneratedCode(facts: Facts): string {
  if (!facts.walk.unwinder.guesses && facts.sampler !== 'perf.data')
    return `${useUnwinder('auto')}, which reads the code for a rule, as a guess.`;
  if (!facts.walk.unwinder.guesses) return forCodeNotKept(facts);
  return 'No setting cures this: only the JIT knows the shape of this frame.';
}

export function forCodeNotKept(facts: Facts): string {
  const { sampler, capture } = facts;
  if (sampler === 'perf.data')
    return `Record with ${ourRecorder()}, as a perf.data holds no generated code.`;
  if (sampler === 'core') return 'No setting cures this: the core does not hold that code.';
  return capture.history.ofType('code').length > 0
    ? 'No setting cures this: the code changed or went away before the recorder could read it.'
    : 'This capture holds no generated code. Record again, for long enough that it can be read.';
}
