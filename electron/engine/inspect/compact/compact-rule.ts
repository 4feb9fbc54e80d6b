/** A rule in the fixed 16 bytes that a BPF program can apply without an interpreter. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { operationsOf, pltThreshold } from '../../arch/rules/expression-shapes.ts';
import type { FrameRule, RegisterRule } from '../../arch/rules/frame-rule.ts';

export const RULE_BYTES = 16;

/** docs/tables.md says what each means. The numbers are part of the exported format. */
export const Kind = {
  none: 0,
  plain: 1,
  load: 2,
  plt: 3,
  root: 4,
  signal: 5,
  stackSwitch: 6,
  unsupported: 7,
} as const;
export const Saved = { unchanged: 0, atCfa: 1, inRegister: 2, atFramePointer: 3, lost: 4 } as const;
const FLAG = { signedReturn: 0x40, exactCaller: 0x80 };

export interface CompactRule {
  kind: number;
  flags: number;
  cfaRegister: number;
  cfaOffset: number;
  /** What is added after a load, or the offset in a PLT stub from which it has pushed a word. */
  operand: number;
  ra: [how: number, value: number];
  fp: [how: number, value: number];
}

export const NO_RULE: CompactRule = {
  kind: 0,
  flags: 0,
  cfaRegister: 0,
  cfaOffset: 0,
  operand: 0,
  ra: [0, 0],
  fp: [0, 0],
};
export const UNSUPPORTED: CompactRule = { ...NO_RULE, kind: Kind.unsupported };

function compactCfa(rule: FrameRule, arch: Architecture): Partial<CompactRule> | undefined {
  const { cfaRegister, cfaOffset, cfaExpression } = rule;
  if (cfaExpression === null) return { kind: Kind.plain, cfaRegister, cfaOffset };
  const operations = operationsOf(cfaExpression);
  const shape = operations.map(({ name }) => name).join(' ');
  const [first] = operations;
  const operands = operations.map(({ operand }) => Number(operand));
  const base = { cfaRegister: first?.register, cfaOffset: operands[0] };
  if (shape === 'breg') return { ...base, kind: Kind.plain };
  if (shape === 'breg deref' || shape === 'breg deref plus_uconst') {
    return { ...base, kind: Kind.load, operand: operands.at(2) ?? 0 };
  }
  const threshold = pltThreshold(operations, arch);
  return threshold === undefined ? undefined : { ...base, kind: Kind.plt, operand: threshold };
}

function compactSaved(
  rule: RegisterRule | undefined,
  arch: Architecture,
): CompactRule['ra'] | undefined {
  if (rule === undefined || rule.kind === 'same') return [Saved.unchanged, 0];
  if (rule.kind === 'undefined') return [Saved.lost, 0];
  if (rule.kind === 'offset') return [Saved.atCfa, rule.value];
  if (rule.kind === 'register') return [Saved.inRegister, rule.value];
  const [only, extra] = rule.kind === 'expression' ? operationsOf(rule.expression) : [];
  const isFromFramePointer = only?.name === 'breg' && only.register === arch.fp && !extra;
  return isFromFramePointer ? [Saved.atFramePointer, Number(only.operand)] : undefined;
}

/** Returns a string, the reason, for a rule that the form cannot express. */
export function compactRule(rule: FrameRule, arch: Architecture): CompactRule | string {
  if (rule.isRoot) return { ...NO_RULE, kind: Kind.root };
  if (rule.signalFrame) return { ...NO_RULE, kind: Kind.signal };
  if (rule.role === 'stack-switch') return { ...NO_RULE, kind: Kind.stackSwitch };

  const cfa = compactCfa(rule, arch);
  if (cfa === undefined) return 'The CFA is a general DWARF expression';
  const ra = compactSaved(rule.ruleFor(rule.returnRegister), arch);
  if (ra === undefined) return 'The return address is computed';
  const fp = compactSaved(rule.ruleFor(arch.fp), arch);
  if (fp === undefined) return 'The frame pointer is computed';
  const sp = rule.ruleFor(arch.sp);
  if (sp && (sp.kind !== 'value-offset' || sp.value !== 0))
    return 'The stack pointer has a rule of its own';
  if (ra[0] === Saved.unchanged && rule.returnRegister !== arch.linkRegister) {
    if (rule.returnRegister === arch.pc) return 'The return address has no rule';
    [ra[0], ra[1]] = [Saved.inRegister, rule.returnRegister];
  }

  const flags =
    (rule.signedReturn ? FLAG.signedReturn : 0) | (rule.interruptsCaller ? FLAG.exactCaller : 0);
  const compact = { ...NO_RULE, ...cfa, flags, ra, fp };
  if (compact.cfaRegister < 0 || compact.cfaRegister >= arch.registerCount)
    return 'The CFA has no usable register';
  const fits = [compact.cfaOffset, ra[1], fp[1]].every((value) => (value | 0) === value);
  return fits && compact.operand >>> 8 === 0 ? compact : 'An offset is too large';
}

/** A kernel unwinder carries only sp and fp upwards; any other register it has for the leaf alone. */
export function needsOtherRegisters(rule: CompactRule, arch: Architecture): boolean {
  const hasCfa = rule.kind === Kind.plain || rule.kind === Kind.load;
  const isOtherBase = hasCfa && rule.cfaRegister !== arch.sp && rule.cfaRegister !== arch.fp;
  return isOtherBase || rule.ra[0] === Saved.inRegister || rule.fp[0] === Saved.inRegister;
}

export function encodeRule(rule: CompactRule): Buffer {
  const bytes = Buffer.alloc(RULE_BYTES);
  bytes.set([
    rule.kind | rule.flags,
    rule.cfaRegister,
    rule.operand,
    rule.ra[0] | (rule.fp[0] << 4),
  ]);
  [rule.cfaOffset, rule.ra[1], rule.fp[1]].forEach((value, index) =>
    bytes.writeInt32LE(value, 4 + 4 * index),
  );
  return bytes;
}
