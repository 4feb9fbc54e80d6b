/** The few expressions that are common enough to be applied without an interpreter. */
import { attempt } from '../../support/errors.ts';
import type { Architecture } from './architecture.ts';
import { expressionCursor, readOperation, type Operation } from './expression-syntax.ts';

const PLT_SHAPE = 'breg breg const and const ge const shl plus';

/** None for one that is damaged. */
export function operationsOf(expression: Uint8Array | null): Operation[] {
  const operations: Operation[] = [];
  const cursor = expressionCursor(expression ?? new Uint8Array(0));
  const isSound = attempt(() => {
    while (cursor.remaining > 0) operations.push(readOperation(cursor));
    return true;
  });
  return isSound ? operations : [];
}

/**
 * For the CFA of a PLT: the offset within a stub of 16 bytes from which it has pushed a word. That is
 * 11, or 9 with indirect branch tracking, so it is read and not assumed.
 */
export function pltThreshold(operations: Operation[], arch: Architecture): number | undefined {
  const operands = operations.map(({ operand }) => Number(operand));
  const isPlt =
    operations.map(({ name }) => name).join(' ') === PLT_SHAPE &&
    operations[1].register === arch.pc &&
    `${operands[1]} ${operands[2]} ${operands[6]}` === '0 15 3';
  return isPlt ? operands[4] : undefined;
}
