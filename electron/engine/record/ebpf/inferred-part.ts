/** The compact table of the rules that `auto` would guess, in one stretch of a binary's code. */
import type { Binary } from '../../binary/binary.ts';
import { codeRanges } from '../../elf/code-ranges.ts';
import { InferredRules } from '../../inference/inferred-rules.ts';
import { compactRule } from '../../inspect/compact/compact-rule.ts';
import { Compactor } from '../../inspect/compact/compact-table.ts';
import type { DeltaVisitor } from '../../inspect/deltas.ts';
import { RUNTIMES } from '../../runtimes/runtimes.ts';
import { isBuiltinName } from '../../runtimes/v8/builtins.ts';
import { attempt } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import type { Row } from '../../tables/rows/unwind-table.ts';

const STEP_BYTES = 1024;

/** The padding between functions is never run, and is no reason to analyse them. */
function afterPadding({ tables }: Binary, from: number, to: number): number {
  for (let at = from; ;) {
    const bytes = tables.code(at, 16);
    const isWhole = at < to && bytes.length >= tables.arch.instructionSet.alignment;
    const size = isWhole ? tables.arch.paddingAt(bytes, 0) : 0;
    if (!(size > 0)) return at;
    at += size;
  }
}

/**
 * The kernel must take the step that user space will, or it reads the wrong words. Where it has no
 * rule, it copies the stack.
 */
function isStepOfBoth({ tables, symbols }: Binary, { start, rule }: Row): boolean {
  return (
    attempt(() => tables.rowAt(start) === undefined) === true &&
    !isBuiltinName(symbols.find(start)?.name ?? '') &&
    typeof compactRule(rule, tables.arch) !== 'string'
  );
}

function* rowsOfGaps(binary: Binary, from: number, to: number): Work<Row[]> {
  const { tables } = binary;
  const rules = InferredRules.of(binary);
  const rows: Row[] = [];
  let [at, pausedAt] = [from, from];
  for (const range of codeRanges(binary.elf)) {
    const end = Math.min(to, range.end);
    for (at = Math.max(at, range.start); at < end;) {
      if (at - pausedAt > STEP_BYTES) yield ((pausedAt = at) - from) / (to - from);
      const entry = attempt(() => tables.entryAt(at));
      const row = entry ? undefined : rules.uncachedRowAt(at);
      if (row && isStepOfBoth(binary, row)) rows.push({ ...row, start: at });
      const next = entry ? afterPadding(binary, entry.end, end) : (row?.end ?? 0);
      at = Math.max(next, at + tables.arch.instructionSet.alignment);
    }
  }
  return rows;
}

export function* encodeInferredPart(binary: Binary, from: number, to: number): Work<Buffer> {
  // A runtime has its own way through such code.
  const isRuntimes = RUNTIMES.some((runtime) => runtime.isBinary?.(binary.path));
  const rows = isRuntimes ? [] : yield* rowsOfGaps(binary, from, to);
  function* visit(visitor: DeltaVisitor): Work<void> {
    for (const { start, end, rule } of rows) visitor(start, end, rule, 'inferred', 0);
    yield 1;
  }
  return yield* Compactor.encode({ visit }, binary.elf, binary.tables.arch);
}
