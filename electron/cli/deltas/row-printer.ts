import type { Binary } from '../../engine/binary/binary.ts';
import type { FrameRule } from '../../engine/tables/frame-rule.ts';
import { deltaOf, type Delta } from '../../engine/tables/spelling.ts';
import type { RuleSource } from '../../engine/tables/unwind-table.ts';
import type { Output } from '../output.ts';

const ADDRESS_WIDTH = 12;
const RULE_WIDTHS = [12, 9, 9];

function ruleColumns(...cells: string[]): string {
  return cells.map((cell, column) => cell.padEnd(RULE_WIDTHS[column])).join(' ');
}

/** Prints deltas, which may be millions: what many rows share is formatted once. */
export class RowPrinter {
  count = 0;
  private readonly output: Output;
  private readonly binary: Binary;
  private readonly json: boolean;
  private readonly formatted = new WeakMap<Delta, string>();
  private lastEnd = NaN;
  private lastEndText = '';

  constructor(output: Output, binary: Binary, json: boolean) {
    this.output = output;
    this.binary = binary;
    this.json = json;
  }

  heading(): void {
    if (this.json) return;
    const addresses = `${'start'.padEnd(ADDRESS_WIDTH)} ${'end'.padEnd(ADDRESS_WIDTH)}`;
    this.output.line(`${addresses} ${ruleColumns('cfa', 'ra', 'fp')} source`);
  }

  readonly row = (start: number, end: number, rule: FrameRule, source: RuleSource): void => {
    const delta = deltaOf(rule, this.binary.tables.arch);
    let rules = this.formatted.get(delta);
    if (rules === undefined) {
      const { cfa, ra, fp } = delta.text;
      rules = this.json ? JSON.stringify(delta.text).slice(1, -1) : ruleColumns(cfa, ra, fp);
      this.formatted.set(delta, rules);
    }
    const from = start === this.lastEnd ? this.lastEndText : this.binary.hex(start);
    const to = (this.lastEndText = this.binary.hex((this.lastEnd = end)));
    this.count++;
    this.output.line(
      this.json
        ? `{"start":"${from}","end":"${to}",${rules},"source":"${source}"}`
        : `${from.padEnd(ADDRESS_WIDTH)} ${to.padEnd(ADDRESS_WIDTH)} ${rules} ${source}`,
    );
  };
}
