import type { Architecture } from '../arch/rules/architecture.ts';
import { operationsOf, pltThreshold } from '../arch/rules/expression-shapes.ts';
import type { FrameRule } from '../arch/rules/frame-rule.ts';
import type { Row } from '../tables/rows/unwind-table.ts';
import type { Runtime } from './runtime.ts';
import type { Site } from './sites.ts';
import { isRecovered, keptRegisters } from './stepper.ts';

/** Small enough that sums of offsets are exact as 32-bit integers. */
const LARGEST_OFFSET = 1 << 24;

/**
 * A rule of the commonest kind, flat: the CFA is a register plus a number, and all else is in the frame.
 * Its words are the fields of `Rule` in native/bulk/known_code.h.
 */
export type PlainRule = Int32Array;

/** By what a row and a site add to the rule. */
const made = new WeakMap<FrameRule, Map<number, PlainRule | null>>();

function cfaOf(rule: FrameRule, pc: number, arch: Architecture): [number, number] | undefined {
  if (rule.cfaExpression === null) return [rule.cfaRegister, rule.cfaOffset];
  const operations = operationsOf(rule.cfaExpression);
  const threshold = pltThreshold(operations, arch);
  const { register, operand } = operations.at(0) ?? {};
  if (threshold === undefined || register === undefined) return undefined;
  return [register, Number(operand) + (pc >= threshold ? 8 : 0)];
}

function flatten(
  rule: FrameRule,
  [kept, popped, pc]: number[],
  arch: Architecture,
): PlainRule | null {
  const { returnRegister } = rule;
  const cfa = cfaOf(rule, pc, arch);
  const link = rule.ruleFor(returnRegister);
  if (cfa === undefined || rule.signalFrame || rule.role) return null;
  const isRegister = (register: number): boolean => register >= 0 && register < arch.registerCount;
  if (!isRegister(cfa[0]) || !isRegister(returnRegister)) return null;
  if (link === undefined && returnRegister !== arch.linkRegister) return null;
  const others = rule.registers.filter(({ register }) => isRecovered(register, rule, arch));
  const read = link ? [link, ...others] : others;
  if (read.some(({ kind, register }) => kind !== 'offset' || register === arch.sp)) return null;
  if (read.some(({ value }) => value > -8 || value < -LARGEST_OFFSET)) return null;
  if (Math.abs(cfa[1]) > LARGEST_OFFSET) return null;
  const saved = others.flatMap(({ register, value }) => [register, value]);
  return Int32Array.of(...cfa, returnRegister, link?.value ?? 0, kept, -popped, ...saved);
}

/** The site's row as the first runtime that knows more of it has it. */
export function completedRow(
  site: Site,
  runtimes: readonly Runtime[],
): { row: Row; isPlain: boolean } | undefined {
  for (let index = 0; index < runtimes.length; index++) {
    const completed = runtimes[index].completeRow?.(site);
    if (completed) return completed;
  }
  return undefined;
}

/** Null unless every table walk steps from the site by such a rule, and by nothing else. */
export function plainRuleOf(
  site: Site,
  arch: Architecture,
  runtimes: readonly Runtime[],
): PlainRule | null {
  const completed = completedRow(site, runtimes);
  if (site.row?.rule.role !== null || completed?.isPlain === false) return null;
  const { rule, source, deepest } = completed?.row ?? site.row;
  const kept = keptRegisters(source, arch);
  // Only an epilogue pops, and a caller is never in one.
  const popped = site.isReturn ? 0 : Math.max(0, Math.min(deepest, LARGEST_OFFSET));
  const pc = rule.cfaExpression ? Number((site.module.base + BigInt(site.address)) & 15n) : 0;
  const key = 4 * (16 * popped + pc) + (kept === arch.preserved ? 0 : kept === 0 ? 1 : 2);
  let variants = made.get(rule);
  if (variants === undefined) made.set(rule, (variants = new Map<number, PlainRule | null>()));
  let plain = variants.get(key);
  if (plain === undefined) variants.set(key, (plain = flatten(rule, [kept, popped, pc], arch)));
  return plain;
}
