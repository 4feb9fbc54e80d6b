import { hex, joinWords, type Hex } from '../binary/addresses.ts';
import type { Capture } from '../capture/capture.ts';
import type { Sample } from '../capture/sample.ts';

export interface StackMemory {
  /** The address of the first word: the sampled stack pointer. */
  start: Hex;
  words: Hex[];
  /** By word number, for those that point into code. Many are stale return addresses. */
  code: Record<number, string>;
}

/** A core's stack may be megabytes long. */
const MOST_WORDS = 1 << 17;

export function readStackMemory(capture: Capture, sample: Sample): StackMemory {
  const { registers, stack, stackOffset, stackLength } = sample;
  const { sp } = capture.arch;
  const space = capture.processes.spaceAt(sample.pid, sample.time).moveTo(sample.time);
  const code: StackMemory['code'] = {};
  const words = Array.from({ length: Math.min(MOST_WORDS, stackLength / 8) }, (_, index) => {
    const value = stack.getBigUint64(stackOffset + 8 * index, true);
    const mapping = space.find(Number(value));
    if (mapping) {
      const { module } = mapping;
      const address = Number(value) - mapping.origin;
      const symbol = module.symbolAt(address);
      code[index] = symbol
        ? `${symbol.name}+${hex(address - symbol.start)}`
        : `${module.name}+${module.hex(address)}`;
    }
    return hex(value);
  });
  return { start: hex(joinWords(registers[2 * sp], registers[2 * sp + 1])), words, code };
}
