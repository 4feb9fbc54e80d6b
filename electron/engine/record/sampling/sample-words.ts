import type { Sample } from '../../process/samples/sample.ts';

/** Takes the two halves of a word, both signed. */
export interface WordTaker {
  meet(low: number, high: number): void;
}

function meetAll(taker: WordTaker, words: Uint32Array, length: number): void {
  for (let at = 0; at < length; at += 2) taker.meet(words[at] | 0, words[at + 1] | 0);
}

/** A frame's address is always in a register, a chain or a word of the stack. This shows all of those. */
export function showWords(sample: Sample, taker: WordTaker): void {
  const { registers, chain, readings, stack, stackOffset, stackLength } = sample;
  meetAll(taker, registers, registers.length);
  meetAll(taker, chain, 2 * (sample.kernelDepth + sample.userDepth + sample.ebpfDepth));
  meetAll(taker, readings.values, 2 * readings.count);
  for (let at = stackOffset; at + 8 <= stackOffset + stackLength; at += 8) {
    taker.meet(stack.getInt32(at, true), stack.getInt32(at + 4, true));
  }
}
