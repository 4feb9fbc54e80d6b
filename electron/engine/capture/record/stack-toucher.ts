/**
 * The kernel ends a stack copy at the first page that is not in memory, and a large array leaves such
 * pages in the middle of a frame. Reading one maps the shared page of zeros there, which the process
 * cannot tell, and later copies go through.
 */
import type { Architecture } from '../../arch/architecture.ts';
import { WORD_RANGE } from '../../binary/addresses.ts';
import { RegisterAbi, type Sample } from '../sample.ts';
import { readMemory } from './memory-image.ts';
import { readMappings } from './proc.ts';

const PAGE_BYTES = 4096;
const MOST_REMEMBERED = 1 << 14;

export class StackToucher {
  private readonly arch: Architecture;
  private readonly stackBytes: number;
  /** Mostly the tops of stacks, which end a copy just as early. */
  private readonly tried = new Set<string>();

  constructor(arch: Architecture, stackBytes: number) {
    this.arch = arch;
    this.stackBytes = stackBytes;
  }

  /** For a sample whose stack was to be copied. */
  examine({ pid, tid, abi, registers, stackLength }: Sample): void {
    if (abi !== RegisterAbi.bits64 || stackLength + 8 > this.stackBytes) return;
    const { sp } = this.arch;
    const pointer = registers[2 * sp] + registers[2 * sp + 1] * WORD_RANGE;
    const key = `${pid} ${Math.floor((pointer + stackLength) / PAGE_BYTES)}`;
    if (this.tried.has(key) || this.tried.size === MOST_REMEMBERED) return;
    this.tried.add(key);
    // Only the stack's own mapping is read: what lies beside it could be a device's.
    const stack = readMappings(pid).find(({ start, end }) => start <= pointer && pointer < end);
    if (stack?.inode !== 0n) return;
    // The frames that it has yet to make would have the same gaps.
    const from = Math.max(Number(stack.start), pointer - this.stackBytes);
    const to = Math.min(Number(stack.end), pointer + this.stackBytes);
    readMemory(tid, BigInt(from), to - from);
  }
}
