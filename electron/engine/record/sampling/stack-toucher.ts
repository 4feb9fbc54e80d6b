/**
 * The kernel ends a stack copy at the first page that is not in memory, and a large array leaves such
 * pages in the middle of a frame. Reading one maps the shared page of zeros there, which the process
 * cannot tell, and later copies go through.
 */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { WORD_RANGE } from '../../bytes/addresses.ts';
import { readMemory } from '../../linux/memory-image.ts';
import { readMappings, type ProcMapping } from '../../linux/proc.ts';
import { RegisterAbi, type Sample } from '../../process/samples/sample.ts';
import { Effort } from './effort.ts';

const PAGE_BYTES = 4096;
const MOST_REMEMBERED = 1 << 14;
const FRESH_MS = 50;

export class StackToucher {
  private readonly arch: Architecture;
  private readonly stackBytes: number;
  /** Mostly the tops of stacks, which end a copy just as early. */
  private readonly tried = new Set<string>();
  /** Reading a process's mappings takes as long as it has many. */
  private readonly effort = new Effort(500, 0.2);
  private recent: { pid: number; mappings: ProcMapping[]; readAt: number } | undefined;

  constructor(arch: Architecture, stackBytes: number) {
    this.arch = arch;
    this.stackBytes = stackBytes;
  }

  /** A thousand new threads must not each have the thousands of mappings read again. */
  private mappingAt(pid: number, address: number): ProcMapping | undefined {
    const holds = ({ start, end }: ProcMapping): boolean => start <= address && address < end;
    const { recent } = this;
    const isFresh = recent?.pid === pid && performance.now() - recent.readAt < FRESH_MS;
    const known = isFresh ? recent.mappings.find(holds) : undefined;
    if (known) return known;
    this.recent = { pid, mappings: readMappings(pid), readAt: performance.now() };
    return this.recent.mappings.find(holds);
  }

  /** For a sample whose stack was to be copied. */
  examine({ pid, tid, abi, registers, stackLength }: Sample): void {
    if (abi !== RegisterAbi.bits64 || stackLength + 8 > this.stackBytes) return;
    const { sp } = this.arch;
    const pointer = registers[2 * sp] + registers[2 * sp + 1] * WORD_RANGE;
    const key = `${pid} ${Math.floor((pointer + stackLength) / PAGE_BYTES)}`;
    if (this.tried.has(key)) return;
    this.effort.spend(() => {
      if (this.tried.size === MOST_REMEMBERED) this.tried.clear();
      this.tried.add(key);
      this.touch(pid, tid, pointer);
    });
  }

  private touch(pid: number, tid: number, pointer: number): void {
    // Only the stack's own mapping is read: what lies beside it could be a device's.
    const stack = this.mappingAt(pid, pointer);
    if (stack?.inode !== 0n) return;
    // The frames that it has yet to make would have the same gaps.
    const from = Math.max(Number(stack.start), pointer - this.stackBytes);
    const to = Math.min(Number(stack.end), pointer + this.stackBytes);
    readMemory(tid, BigInt(from), to - from);
  }
}
