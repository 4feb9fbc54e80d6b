/**
 * Reads folded stacks: a line of `root;…;leaf WEIGHT` for each.
 *
 * The format is defined by what flamegraph.pl reads:
 * https://github.com/brendangregg/FlameGraph/blob/master/flamegraph.pl
 */
import { withoutPlace } from '../../process/modules/location.ts';
import { LIMITS } from '../../support/limits.ts';
import type { Work } from '../../support/work.ts';
import { INCOMPLETE, INCOMPLETE_NAME, NO_STACK, NO_STACK_NAME } from '../model/stack-profile.ts';
import { areFunctionNames, isCallChain, MOST_JUDGED_LINES } from './folded-signs.ts';
import { ParsedProfile } from './parsed-profile.ts';
import type { TextLines } from './text-lines.ts';
import { BATCH_BYTES, importLoops, WordStacks } from './word-stacks.ts';

const WEIGHT = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

function split(line: string): [stack: string, weight: number] | undefined {
  let space = line.length - 1;
  while (space >= 0 && line[space] !== ' ' && line[space] !== '\t') space--;
  const word = line.slice(space + 1);
  const isWeight = space > 0 && WEIGHT.test(word) && Number.isFinite(Number(word));
  return isWeight ? [line.slice(0, space), Number(word)] : undefined;
}

/** `# ` starts a comment. A bare `#` may start a name, as a private method's in JavaScript. */
function skipComments(lines: TextLines): void {
  while (/^#(\s|$)/.test(lines.line ?? '')) lines.advance();
}

/** Uses up `lines`. */
export function isFolded(lines: TextLines): boolean {
  const stacks: string[] = [];
  let seen = 0;
  for (skipComments(lines); lines.line !== undefined && seen < MOST_JUDGED_LINES; seen++) {
    const stack = split(lines.line)?.[0];
    if (stack === undefined && seen === 0) return false;
    if (stack !== undefined && isCallChain(stack)) return true;
    if (stack !== undefined) stacks.push(stack);
    lines.advance();
    skipComments(lines);
  }
  // A few bad lines are damage, which the reader will point to.
  return 2 * stacks.length > seen && areFunctionNames(stacks);
}

/** The next lines' stacks in UTF-8, each ended by a line feed. */
function nextBatch(lines: TextLines): { text: Buffer; weights: number[] } {
  const weights: number[] = [];
  let text = '';
  for (; lines.line !== undefined && text.length < BATCH_BYTES; skipComments(lines)) {
    const [stack, weight] = split(lines.line) ?? lines.fail('`root;…;leaf WEIGHT`');
    // Only a line this long can be too deep.
    if (stack.length >= LIMITS.stackDepth.most) lines.frames(stack, ';');
    text += `${stack}\n`;
    weights.push(weight);
    lines.advance();
  }
  return { text: Buffer.from(text), weights };
}

export function* importFolded(lines: TextLines): Work<ParsedProfile> {
  const profile = new ParsedProfile('folded stacks', ['samples', 'count']);
  const ids = new Map([
    [INCOMPLETE_NAME, INCOMPLETE],
    [NO_STACK_NAME, NO_STACK],
  ]);
  const idOf = (name: string): number | undefined => {
    if (name === '') return undefined;
    let id = ids.get(name);
    if (id === undefined) {
      id = profile.addLocation({ address: null, mapping: null, frames: withoutPlace(name) });
      ids.set(name, id);
    }
    return id;
  };
  const stacks = new WordStacks(profile);
  for (skipComments(lines); lines.line !== undefined;) {
    const { text, weights } = nextBatch(lines);
    const leaves = stacks.add(importLoops().splitFolded(stacks.words, text), (start, end) =>
      idOf(text.toString('utf8', start, end).trim()),
    );
    weights.forEach((weight, at) => profile.addSampleAt(leaves[at], [weight]));
    yield lines.progress;
  }
  profile.warnings.push(...lines.cutWarnings);
  return profile;
}
