import { hex } from '../bytes/addresses.ts';
import type { GeneratedRule } from '../inference/generated/generated-rule.ts';
import { rowWithoutTable } from '../tables/module-tables.ts';
import type { Row } from '../tables/rows/unwind-table.ts';
import type { Evidence } from './evidence.ts';
import type { Site } from './sites.ts';
import type { StopCode } from './stop-reasons.ts';
import type { Walk } from './walk.ts';

const SHOWN_BY: Record<GeneratedRule['shownBy'], (at: string) => string> = {
  return: (at) =>
    `Its instructions lead from here to a return at ${at}, and the rule does what they would.`,
  start: (at) =>
    `The rule was inferred from what its instructions do to the stack, from its start at ${at}.`,
  prologue: (at) =>
    `The prologue at ${at} leads here and makes a frame record, so the frame pointer was followed.`,
};
const FROM_RECORD: Evidence = {
  sentence:
    "A guess: generated code did not give this frame's stack pointer. The table says where the function keeps its frame record, so the row was applied from the frame pointer.",
};

const guesses = new WeakMap<GeneratedRule, { row: Row; evidence: Evidence }>();
const recordRows = new WeakMap<Site, Row | null>();

export function guessOf(found: GeneratedRule): { row: Row; evidence: Evidence } {
  let guess = guesses.get(found);
  if (guess === undefined) {
    const { rule, shownBy, at } = found;
    const row = rowWithoutTable(shownBy === 'prologue' ? 'frame-pointer' : 'inferred', 0, 0, rule);
    const sentence = `A guess: this code was generated and has no table. ${SHOWN_BY[shownBy](hex(at))}`;
    guesses.set(found, (guess = { row, evidence: { sentence } }));
  }
  return guess;
}

/** Applies a row that no table gave. */
export function stepByGuess(walk: Walk, site: Site, row: Row): StopCode | null {
  const { machine } = walk;
  const { sp, fp, linkRegister } = machine.arch;
  const isFramed = row.source === 'frame-pointer';
  if (isFramed && machine.valueOf(fp) % 8 !== 0) return 'fp-invalid';
  const failure = walk.stepper.step(site, row);
  // There, a record may lie anywhere in its frame, so the caller's sp is only known to be above it.
  if (failure === null && isFramed && linkRegister !== null) machine.known &= ~(1 << sp);
  return failure;
}

/** What the instructions of the walk's last frame show. */
export function generatedRuleOf(walk: Walk, site: Site): GeneratedRule | null | undefined {
  const address = walk.addresses[walk.depth - 1];
  const start = site.symbol ? address - site.address + site.symbol.start : undefined;
  return walk.thread.code.generated.ruleAt(address, start);
}

/** Adds the caller of a frame of generated code, by a row that was read from that code. */
export function leaveGenerated(
  walk: Walk,
  site: Site,
  row: Row,
  evidence: Evidence,
): StopCode | null {
  const failure = stepByGuess(walk, site, row);
  if (failure === 'stack-copy-too-small' || failure === 'stack-page-missing') return failure;
  return failure === null && walk.addGuessedCaller(evidence) ? null : 'generated-code';
}

export function stepThroughGenerated(walk: Walk, site: Site): StopCode | null {
  const found = generatedRuleOf(walk, site);
  if (!found) return found === undefined ? 'code-not-kept' : 'generated-code';
  const { machine } = walk;
  const { sp, fp } = machine.arch;
  const distance = machine.valueOf(fp) - machine.valueOf(sp);
  if (machine.isKnown(sp) && distance !== (found.recordAboveSp ?? distance))
    return 'generated-code';
  const { row, evidence } = guessOf(found);
  return leaveGenerated(walk, site, row, evidence);
}

/** The same row, with the CFA counted from the frame record that it describes. */
function readRecordRow({ row, module }: Site): Row | null {
  const tables = module.binary?.tables;
  if (!row?.origin || tables === undefined) return null;
  const { arch, code } = tables;
  const saved = row.rule.ruleFor(arch.fp);
  const link = row.rule.ruleFor(row.rule.returnRegister);
  if (saved?.kind !== 'offset' || link?.kind !== 'offset' || link.value !== saved.value + 8)
    return null;
  if (!arch.setsFramePointer(code, row.origin.entry.start, row.origin.entry.end)) return null;
  return { ...row, rule: row.rule.withCfa(arch.fp, -saved.value) };
}

/**
 * Applies a table's row in a frame whose stack pointer was lost in generated code. Undefined,
 * with no register changed, if the frame has no record to go by.
 */
export function rejoinTables(walk: Walk, site: Site): StopCode | null | undefined {
  let row = recordRows.get(site);
  if (row === undefined) recordRows.set(site, (row = readRecordRow(site)));
  if (row === null) return undefined;
  const failure = walk.stepper.step(site, row);
  return failure ?? (walk.addGuessedCaller(FROM_RECORD) ? null : 'bad-return-address');
}
