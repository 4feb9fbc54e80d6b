import type { Binary } from '../binary/binary.ts';
import { codeRanges, type CodeRange } from '../binary/code-ranges.ts';

export interface CodeCoverage {
  executableBytes: number;
  coveredBytes: number;
  /** Filler between functions, which never runs and needs no rule. */
  paddingBytes: number;
  /** Of the executable bytes that are not padding, from 0 to 1. */
  share: number;
}

const LONGEST_PADDING = 64 << 10;
const WINDOW_BYTES = 4096;

/** Is told of covered ranges in order, and finds the executable bytes between them. */
export class GapFinder {
  private readonly binary: Binary;
  private readonly ranges: CodeRange[];
  private readonly onGap: ((gap: CodeRange) => void) | undefined;
  private current = 0;
  private reached = -Infinity;
  private gapBytes = 0;
  private paddingBytes = 0;
  private window = { start: 0, bytes: new Uint8Array(0) as Uint8Array };

  constructor(binary: Binary, onGap?: (gap: CodeRange) => void) {
    this.binary = binary;
    this.ranges = codeRanges(binary.elf);
    this.onGap = onGap;
  }

  cover(start: number, end: number): void {
    if (start > this.reached) this.findGaps(start);
    this.reached = Math.max(this.reached, end);
  }

  private findGaps(limit: number): void {
    for (; this.current < this.ranges.length; this.current++) {
      const range = this.ranges[this.current];
      const [start, end] = [Math.max(range.start, this.reached), Math.min(range.end, limit)];
      if (start < end) {
        const code = this.skipPadding(start, end);
        this.gapBytes += end - start;
        this.paddingBytes += code - start;
        if (code < end) this.onGap?.({ ...range, start: code, end });
      }
      if (range.end > limit) return;
    }
  }

  /** Padding is read a byte at a time, so reads go through a window. */
  private readonly code = (address: number, length: number): Uint8Array => {
    const at = address - this.window.start;
    if (at >= 0 && at + length <= this.window.bytes.length) return this.window.bytes.subarray(at, at + length);
    this.window = { start: address, bytes: this.binary.elf.bytesAt(address, WINDOW_BYTES) };
    return this.window.bytes.subarray(0, length);
  };

  skipPadding(start: number, end: number): number {
    let at = start;
    while (at < end && at - start < LONGEST_PADDING) {
      const length = this.code(at, 1).length > 0 ? this.binary.tables.arch.paddingAt(this.code, at) : 0;
      if (length === 0) break;
      at += length;
    }
    return Math.min(at, end);
  }

  finish(): CodeCoverage {
    this.findGaps(Infinity);
    const { paddingBytes } = this;
    const executableBytes = this.ranges.reduce((sum, { start, end }) => sum + end - start, 0);
    const coveredBytes = executableBytes - this.gapBytes;
    const share = coveredBytes / Math.max(1, executableBytes - paddingBytes);
    return { executableBytes, coveredBytes, paddingBytes, share };
  }
}
