/** The ways in which a frame of the JVM's may be left on x86-64, each with the sentence that explains it. */
import { registerPlus } from '../../arch/rules/expression-syntax.ts';
import type { FrameRule } from '../../arch/rules/frame-rule.ts';
import { x86_64 } from '../../arch/x86-64/index.ts';
import { numbersOf, RBP, RIP, RSP, ruleAtDepth } from '../../arch/x86-64/registers.ts';
import { rowWithoutTable } from '../../tables/module-tables.ts';
import type { Row } from '../../tables/rows/unwind-table.ts';
import type { Evidence } from '../../unwind/evidence.ts';
import type { FrameEdge } from './frame-edge.ts';
import { Slot, type Leaving } from './interpreter.ts';

const [RAX, RDX, R13] = numbersOf('rax rdx r13');

export interface Exit {
  row: Row;
  evidence: Evidence;
}

function exit(rule: FrameRule, evidence: Evidence): Exit {
  const source = rule.cfaRegister === RBP ? 'frame-pointer' : 'inferred';
  return { row: rowWithoutTable(source, 0, 0, rule), evidence };
}

const proven = (rule: FrameRule, sentence: string): Exit =>
  exit(rule, { sentence, method: 'runtime', isProven: true });
const guessed = (rule: FrameRule, why: string): Exit =>
  exit(rule, { sentence: `A guess: ${why} The caller that this gave is one that the JVM knows.` });

const sized = (bytes: number): FrameRule => ruleAtDepth(bytes - 8).withRegister(RBP, 'offset', -16);
const returnAt = (rule: FrameRule, base: number, offset: number): FrameRule =>
  rule.withRegister(RIP, 'expression', 0, registerPlus(base, offset, false));
const returnIn = (rule: FrameRule, register: number): FrameRule =>
  rule.withRegister(RIP, 'register', register);
const callerSpIn = (register: number, offset = 0): FrameRule =>
  ruleAtDepth(0).withCfa(register, offset);

export const INTERPRETED = proven(
  x86_64.framePointerRule.withRegister(RSP, 'offset', Slot.callerSp - 16),
  "The JVM's code cache says that this is its interpreter, whose frames hold the caller's stack pointer just below their frame record.",
);

export const CALL_STUB = proven(
  x86_64.framePointerRule,
  "libjvm names this as the address at which Java returns to the JVM's own code. The frame is that of its call stub, which keeps a frame record.",
);

export const ON_TOP = guessed(
  ruleAtDepth(0),
  "this code of the JVM's was taken to have no frame here, so that its return address is on top of the stack.",
);

/** A stub with no frame may still save a few registers, or align the stack. */
export const UNDER_PUSHES = [
  ON_TOP,
  ...[8, 16, 24, 32, 40].map((bytes) =>
    guessed(ruleAtDepth(bytes), `this stub was taken to have pushed ${bytes} bytes, and no frame.`),
  ),
];

export const THROWING = guessed(
  returnIn(callerSpIn(RSP), RDX),
  'this stub passes an exception on, and is given the return address in rdx.',
);

export const BY_RECORD = guessed(
  x86_64.framePointerRule,
  'the JVM states no frame size that holds here, so the frame pointer was followed.',
);

export const ENTRY_BARRIER = guessed(
  ruleAtDepth(0).withCfa(RBP, 24).withRegister(RBP, 'offset', -24),
  "the stub that guards a method's entry has one more word between its frame record and its return address.",
);

const BETWEEN =
  "this code passes a call on, moving the return address through rax, and keeping the caller's stack pointer in r13.";

/** Arguments are being moved over where the return address lay, so an old one may lie on top. */
export const IN_ADAPTER = [
  returnIn(callerSpIn(R13), RAX),
  returnAt(callerSpIn(R13), RSP, 0),
  ruleAtDepth(0),
  returnIn(callerSpIn(RSP), RAX),
  callerSpIn(R13, 8),
].map((rule) => guessed(rule, BETWEEN));

const ENTRY = "the interpreter is entering a method, and has the caller's stack pointer in r13.";

export const ENTERING = [
  guessed(returnAt(callerSpIn(R13), RSP, 0), ENTRY),
  guessed(returnIn(callerSpIn(R13), RAX), ENTRY),
  ON_TOP,
];
export const SAVING_POINTER = guessed(returnAt(callerSpIn(R13), RSP, 8), ENTRY);
export const RECORD_ONLY = guessed(
  x86_64.framePointerRule.withRegister(RSP, 'register', R13),
  ENTRY,
);

export function leaving({ done, pushed, returnPushedAt, ...registers }: Leaving): Exit {
  const base = done === 'both' ? callerSpIn(RSP, pushed) : callerSpIn(registers.spRegister);
  const slot = done === 'nothing' ? 0 : returnPushedAt && pushed - returnPushedAt;
  return guessed(
    slot === undefined ? returnIn(base, registers.returnRegister) : returnAt(base, RSP, slot),
    "the interpreter has given up this method's frame, and its instructions say where the return address is now.",
  );
}

const bySize = new Map<number, Exit>();

export function byFrameSize(bytes: number): Exit {
  const known =
    bySize.get(bytes) ??
    proven(sized(bytes), `The JVM's own record of this code gives its frame ${bytes} bytes.`);
  if (bytes < 4096) bySize.set(bytes, known);
  return known;
}

export function asGuess({ row }: Exit): Exit {
  return guessed(row.rule, "the JVM's size for this frame was used, though it may not hold here.");
}

const EDGES = {
  prologue:
    "this is a method's prologue. The frame is less than the JVM's size by what is still to be pushed.",
  epilogue: 'the instructions from here leave the method, and the rule does what they would.',
  pushed: "the frame is more than the JVM's size, by what the next instructions pop.",
};

export function atEdge({ part, frameBytes, hasSavedPointer }: FrameEdge): Exit {
  if (part === 'body') return byFrameSize(frameBytes);
  return guessed(hasSavedPointer ? sized(frameBytes) : ruleAtDepth(frameBytes - 8), EDGES[part]);
}
