/** The outcome of inference at an address, as a record of the cache. An empty one says there is no rule. */
import { FrameRule, type RegisterRuleKind } from '../arch/rules/frame-rule.ts';
import { NOT_KEPT, type KeptRecords } from '../support/kept-records.ts';
import type { CodeMap } from './code-map.ts';
import type { InferredInstruction } from './extent-survey.ts';

const KINDS: RegisterRuleKind[] = [
  'undefined',
  'same',
  'offset',
  'value-offset',
  'register',
  'expression',
  'value-expression',
];
const NO_EXPRESSION = -1;

const wordsOf = (expression: Uint8Array | null): number[] =>
  expression ? [expression.length, ...expression] : [NO_EXPRESSION];

function keepInstruction(
  kept: KeptRecords,
  address: number,
  found: InferredInstruction | undefined,
): void {
  if (found === undefined) return kept.add(address, []);
  const { start, end, rule, framePointerHeight: height } = found;
  kept.add(address, [
    ...[start - address, end - address, Number(height !== null), height ?? 0],
    ...[rule.returnRegister, Number(rule.signedReturn)],
    ...[rule.cfaRegister, rule.cfaOffset, ...wordsOf(rule.cfaExpression)],
    ...rule.registers.flatMap(({ register, kind, value, expression }) => [
      register,
      KINDS.indexOf(kind),
      value,
      ...wordsOf(expression),
    ]),
  ]);
}

function keptInstruction(
  kept: KeptRecords,
  address: number,
  place: number,
): InferredInstruction | undefined {
  const recordEnd = kept.endOf(place);
  if (place === recordEnd) return undefined;
  let at = place;
  const next = (): number => kept.words[at++];
  const expression = (): Uint8Array | null => {
    const length = next();
    return length === NO_EXPRESSION ? null : Uint8Array.from({ length }, next);
  };
  const [start, end, hasHeight, height] = [address + next(), address + next(), next(), next()];
  let rule = FrameRule.empty(next())
    .withSignedReturn(next() === 1)
    .withCfa(next(), next());
  const cfaExpression = expression();
  if (cfaExpression) rule = rule.withCfaExpression(cfaExpression);
  while (at < recordEnd) rule = rule.withRegister(next(), KINDS[next()], next(), expression());
  return { start, end, rule, framePointerHeight: hasHeight ? height : null };
}

export class KeptInstructions {
  private readonly code: CodeMap;

  constructor(code: CodeMap) {
    this.code = code;
  }

  at(
    address: number,
    infer: () => InferredInstruction | undefined,
  ): InferredInstruction | undefined {
    const kept = this.recordsFor(address);
    const place = kept?.find(address) ?? NOT_KEPT;
    if (kept && place !== NOT_KEPT) return keptInstruction(kept, address, place);
    const found = infer();
    if (kept && kept === this.recordsFor(address)) keepInstruction(kept, address, found);
    return found;
  }

  private recordsFor(address: number): KeptRecords | undefined {
    const { binary, ranges } = this.code;
    if (!ranges.some(({ start, end }) => start <= address && address < end)) return undefined;
    // Inference starts with this too.
    if (!binary.hasSoughtDebugFile) binary.symbols.find(address);
    return binary.recordsSoFar('inferred', true);
  }
}
