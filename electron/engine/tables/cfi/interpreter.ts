import type { Cursor } from '../../binary/cursor.ts';
import { FrameRule } from '../frame-rule.ts';
import type { RowVisitor } from '../unwind-table.ts';
import { Instruction } from './instructions.ts';
import type { CfiRecords, Cie, Fde } from './records.ts';

const DEEPEST_REMEMBERING = 4096;

/** Runs CFA programs, turning them into rows. */
export class Interpreter {
  private readonly records: CfiRecords;
  private readonly initialRules = new Map<Cie, FrameRule>();
  private readonly instruction = new Instruction();

  constructor(records: CfiRecords) {
    this.records = records;
  }

  rows({ cie, instructions, start, end }: Fde, visit: RowVisitor): void {
    let initial = this.initialRules.get(cie);
    if (initial === undefined) {
      const empty = FrameRule.empty(cie.returnRegister, cie.augmentation.includes('S'));
      initial = this.run(this.records.cieInstructions(cie), cie, empty, 0, Infinity, () => false);
      this.initialRules.set(cie, initial);
    }
    this.run(instructions, cie, initial, start, end, visit);
  }

  /** Returns the rule in force where it stopped. */
  private run(
    cursor: Cursor,
    cie: Cie,
    initial: FrameRule,
    start: number,
    end: number,
    visit: RowVisitor,
  ): FrameRule {
    const instruction = this.instruction;
    // The whole rule is remembered, CFA included; the location is not.
    const remembered: FrameRule[] = [];
    let rule = initial;
    let location = start;
    while (cursor.remaining > 0 && location < end) {
      instruction.decode(cursor, cie, this.records);
      const { action, value } = instruction;
      if (action === 'advance' || action === 'set-location') {
        const next = Math.min(end, action === 'advance' ? location + value : value);
        if (next < location) cursor.fail('DW_CFA_set_loc moves backwards');
        if (next > location && visit(location, next, rule) === true) return rule;
        location = next;
      } else if (action === 'remember-state') {
        if (remembered.push(rule) > DEEPEST_REMEMBERING) cursor.fail('too many states are saved');
      } else if (action === 'restore-state') {
        rule = remembered.pop() ?? cursor.fail('DW_CFA_restore_state has no state to restore');
      } else {
        rule = apply(instruction, rule, initial);
      }
    }
    if (location < end) visit(location, end, rule);
    return rule;
  }
}

function apply(instruction: Instruction, rule: FrameRule, initial: FrameRule): FrameRule {
  const { register, value, expression } = instruction;
  switch (instruction.action) {
    case 'cfa-offset':
      return rule.withCfaOffset(value);
    case 'rule':
      return rule.withRegister(register, instruction.kind, value, expression);
    case 'cfa':
      return rule.withCfa(register, value);
    case 'cfa-register':
      return rule.withCfa(register, rule.cfaOffset);
    case 'cfa-expression':
      return expression ? rule.withCfaExpression(expression) : rule;
    case 'restore': {
      const first = initial.ruleFor(register);
      return first
        ? rule.withRegister(register, first.kind, first.value, first.expression)
        : rule.withoutRegister(register);
    }
    case 'toggle-signed':
      return rule.withSignedReturn(!rule.signedReturn);
    default:
      return rule;
  }
}
