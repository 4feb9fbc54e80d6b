import type { Binary } from '../../engine/binary/binary.ts';
import type { FrameRule } from '../../engine/tables/frame-rule.ts';
import { RuleCache } from '../../engine/tables/rule-cache.ts';
import { deltaOf } from '../../engine/tables/spelling.ts';
import type { RuleSource } from '../../engine/tables/unwind-table.ts';
import type { Output } from '../output.ts';

const ADDRESS_WIDTH = 13;
const RULE_WIDTHS = [12, 9, 9];
const LONGEST_ROW = 512;
const DIGITS = Buffer.from('0123456789abcdef');

/** ASCII in words of eight bytes, which are quicker to copy and never a NaN. The last may run over. */
interface Fragment {
  words: Float64Array;
  length: number;
}

function fragment(text: string): Fragment {
  const words = new Float64Array(Math.ceil(text.length / 8));
  Buffer.from(words.buffer).write(text);
  return { words, length: text.length };
}

const JSON_START = fragment('{"start":"');
const JSON_END = fragment('","end":"');
const SPACES = fragment(' '.repeat(ADDRESS_WIDTH));

function ruleColumns(...cells: string[]): string {
  return cells.map((cell, column) => cell.padEnd(RULE_WIDTHS[column])).join(' ');
}

/** Prints deltas. There may be millions, so it writes bytes and makes no string for any. */
export class RowPrinter {
  count = 0;
  private readonly output: Output;
  private readonly binary: Binary;
  private readonly json: boolean;
  private readonly base: number;
  /** All that follows the addresses. */
  private readonly endings = new RuleCache<Partial<Record<RuleSource, Fragment>>>(() => ({}));

  constructor(output: Output, binary: Binary, json: boolean) {
    this.output = output;
    this.binary = binary;
    this.json = json;
    this.base = Number(binary.elf.base);
  }

  heading(): void {
    if (this.json) return;
    const addresses = 'start'.padEnd(ADDRESS_WIDTH) + 'end'.padEnd(ADDRESS_WIDTH);
    this.output.line(`${addresses}${ruleColumns('cfa', 'ra', 'fp')} source`);
  }

  private ending(rule: FrameRule, source: RuleSource): Fragment {
    const { text } = deltaOf(rule, this.binary.tables.arch);
    return fragment(
      this.json
        ? `",${JSON.stringify({ ...text, source }).slice(1)}\n`
        : `${ruleColumns(text.cfa, text.ra, text.fp)} ${source}\n`,
    );
  }

  private put({ words, length }: Fragment, at: number): number {
    const { view } = this.output;
    for (let word = 0; word < words.length; word++)
      view.setFloat64(at + 8 * word, words[word], true);
    return at + length;
  }

  private putAddress(moduleOffset: number, at: number): number {
    const { bytes } = this.output;
    const address = this.base + moduleOffset;
    if (address < 0 || address >= 2 ** 31 || this.base >= 2 ** 31) {
      return at + bytes.write(this.binary.hex(moduleOffset), at);
    }
    const end = at + 2 + ((35 - Math.clz32(address | 1)) >> 2);
    bytes[at] = 0x30;
    bytes[at + 1] = 0x78;
    for (let digit = end - 1, rest = address; digit > at + 1; digit--, rest >>= 4) {
      bytes[digit] = DIGITS[rest & 15];
    }
    return end;
  }

  private putColumn(moduleOffset: number, at: number): number {
    const end = this.putAddress(moduleOffset, at);
    this.put(SPACES, end);
    return Math.max(end + 1, at + ADDRESS_WIDTH);
  }

  readonly row = (start: number, end: number, rule: FrameRule, source: RuleSource): void => {
    const { output } = this;
    output.reserve(LONGEST_ROW);
    let at = output.length;
    if (this.json) {
      at = this.putAddress(start, this.put(JSON_START, at));
      at = this.putAddress(end, this.put(JSON_END, at));
    } else {
      at = this.putColumn(end, this.putColumn(start, at));
    }
    output.length = this.put((this.endings.get(rule)[source] ??= this.ending(rule, source)), at);
    this.count++;
  };
}
