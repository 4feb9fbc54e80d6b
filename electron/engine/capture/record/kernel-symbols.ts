import { hex, toElfAddress, WORD_RANGE } from '../../binary/addresses.ts';
import { Column, lastAtOrBefore, sortedOrder } from '../../support/columns.ts';
import type { EventOf } from '../file/events.ts';
import { UPPER_HALF_BASE, UPPER_HALF_HIGH_WORD } from '../module.ts';
import { readText } from './proc.ts';

/** kallsyms gives no sizes. A symbol reaches the next, but not across a gap between modules. */
const LONGEST_FUNCTION = 256 << 10;

export const KERNEL_NAMES_FIX = 'sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1';

/** Kernel addresses change at each boot, so the names that a capture needs are saved in it. */
export class KernelSymbols {
  private readonly text = readText('/proc/kallsyms') ?? '';
  private readonly starts = new Column(Float64Array);
  private readonly lines = new Column(Uint32Array);
  private readonly order: Uint32Array;
  private readonly saved = new Set<number>();

  constructor() {
    // Each line is 16 hexadecimal digits, a space, a type letter, a space and the name.
    for (let at = 0; at < this.text.length; at = this.text.indexOf('\n', at) + 1 || Infinity) {
      if (!this.text.startsWith('ffff', at)) continue;
      this.starts.push(parseInt(this.text.slice(at + 4, at + 16), 16));
      this.lines.push(at);
    }
    this.order = sortedOrder(this.starts.view());
  }

  /** False where the kernel shows us zeros for addresses. */
  get areVisible(): boolean {
    return this.order.length > 0;
  }

  addressOf(name: string): bigint | undefined {
    const at = this.text.indexOf(` ${name}\n`);
    const line = this.text.lastIndexOf('\n', at) + 1;
    return at < 0 ? undefined : BigInt(`0x${this.text.slice(line, line + 16)}`);
  }

  private startAt(position: number): number {
    return position < this.order.length ? this.starts.values[this.order[position]] : Infinity;
  }

  /** The symbol at an address, unless it has been returned before. */
  takeNew(low: number, high: number): EventOf<'kernel-symbol'> | undefined {
    const address = (high - UPPER_HALF_HIGH_WORD) * WORD_RANGE + low;
    const position = lastAtOrBefore(this.order.length, (at) => this.startAt(at), address);
    if (position < 0 || this.saved.has(position)) return undefined;
    this.saved.add(position);
    const line = this.lines.values[this.order[position]];
    const name = /^[tTwW] (\S+)/.exec(this.text.slice(line + 17, line + 600))?.[1];
    if (name === undefined) return undefined;
    const start = this.startAt(position);
    const end = Math.min(this.startAt(position + 1), start + LONGEST_FUNCTION);
    return {
      type: 'kernel-symbol',
      start: hex(toElfAddress(start, UPPER_HALF_BASE)),
      end: hex(toElfAddress(end, UPPER_HALF_BASE)),
      name,
    };
  }
}
