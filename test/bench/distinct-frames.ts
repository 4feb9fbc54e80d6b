/** Folded stacks in which hardly any frame shares its callers with another. */
import { writeWholeFile } from '../../electron/engine/support/output-file.ts';
import { scratchPath } from '../support/machine.ts';

export const DEPTH = 100;

function* lines(stacks, functions) {
  let state = 1;
  const name = () => `function_number_${(state = (state * 48271) % 2147483647) % functions}`;
  for (let stack = 0; stack < stacks; stack++)
    yield `${Array.from({ length: DEPTH }, name).join(';')} 1\n`;
}

/** Each stack has one sample, and there are as many functions as stacks. */
export function distinctFrames(count) {
  const path = scratchPath('distinct.folded');
  writeWholeFile(path, lines(count / DEPTH, count / DEPTH));
  return path;
}
