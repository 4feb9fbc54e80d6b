/**
 * Reads folded stacks: a line of `root;…;leaf WEIGHT` for each. Differential ones, as difffolded.pl
 * writes them, have two runs: `root;…;leaf BEFORE AFTER`.
 *
 * The format is defined by what flamegraph.pl reads:
 * https://github.com/brendangregg/FlameGraph/blob/master/flamegraph.pl
 */
import { withoutPlace } from '../../process/modules/location.ts';
import { LIMITS } from '../../support/limits.ts';
import { grouped } from '../../support/text.ts';
import type { Work } from '../../support/work.ts';
import { STAND_INS } from '../model/stack-profile.ts';
import { areFunctionNames, isCallChain, MOST_JUDGED_LINES } from './folded-signs.ts';
import { ParsedProfile, type RunName } from './parsed-profile.ts';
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

function splitTwice(line: string): [stack: string, before: number, after: number] | undefined {
  const last = split(line);
  const first = last && split(last[0].trimEnd());
  return first && [first[0], first[1], last[1]];
}

/** A name may end in a number, so it takes every line to show two runs. Uses up `lines`. */
function* isDifferential(lines: TextLines): Work<boolean> {
  let doubles = 0;
  for (skipComments(lines); lines.line !== undefined; skipComments(lines)) {
    // A line with no count at all, or half a line, is damage, which the reader will point to.
    if (splitTwice(lines.line)) doubles++;
    else return doubles > 1 && (lines.isCutLine || !split(lines.line));
    lines.advance();
    if (doubles % 4096 === 0) yield 0;
  }
  return doubles > 0;
}

/** The next lines' stacks in UTF-8, each ended by a line feed. */
function nextBatch(
  lines: TextLines,
  read: (line: string) => [stack: string, ...weights: number[]],
): { text: Buffer; weights: number[][] } {
  const weights: number[][] = [];
  let text = '';
  for (; lines.line !== undefined && text.length < BATCH_BYTES; skipComments(lines)) {
    const [stack, ...own] = read(lines.line);
    // Only a line this long can be too deep.
    if (stack.length >= LIMITS.stackDepth.most) lines.frames(stack, ';');
    text += `${stack}\n`;
    weights.push(own);
    lines.advance();
  }
  return { text: Buffer.from(text), weights };
}

function* readStacks(
  lines: TextLines,
  profile: ParsedProfile,
  read: Parameters<typeof nextBatch>[1],
): Work<ParsedProfile> {
  const ids = new Map(STAND_INS);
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
    const { text, weights } = nextBatch(lines, read);
    const leaves = stacks.add(importLoops().splitFolded(stacks.words, text), (start, end) =>
      idOf(text.toString('utf8', start, end).trim()),
    );
    weights.forEach((own, at) => profile.addSampleAt(leaves[at], own));
    yield lines.progress;
  }
  profile.warnings.push(...lines.cutWarnings);
  return profile;
}

function* importOneRun(lines: TextLines): Work<ParsedProfile> {
  const profile = new ParsedProfile('folded stacks', ['samples', 'count']);
  let [doubles, firstSingle] = [0, 0];
  yield* readStacks(lines, profile, (line) => {
    const parts = split(line) ?? lines.fail('`root;…;leaf WEIGHT`');
    if (/\d/.test(parts[0].trimEnd().slice(-1)) && splitTwice(line)) doubles++;
    else firstSingle ||= lines.number;
    return parts;
  });
  if (2 * doubles > profile.stack.length) {
    profile.warnings.push(
      `Most lines of ${lines.name} end in two numbers, but line ${grouped(firstSingle)} does not, so the first is read as part of a name. If they are differential stacks, give every line two counts.`,
    );
  }
  return profile;
}

function importTwoRuns(lines: TextLines, run: RunName | undefined): Work<ParsedProfile> {
  const read = (line: string): [string, number, number] =>
    splitTwice(line) ?? lines.fail('`root;…;leaf BEFORE AFTER`');
  const format = 'differential folded stacks';
  if (run === undefined) {
    const both = new ParsedProfile(format, ['before', 'count'], ['after', 'count']);
    both.warnings.push(
      `Every line of ${lines.name} ends in two counts, so it is read as ${format}. Its runs are the sample types before and after, and \`unspool diff\` on it compares them.`,
    );
    return readStacks(lines, both, read);
  }
  const one = new ParsedProfile(`the ${run === 'before' ? 'earlier' : 'later'} run of ${format}`, [
    'samples',
    'count',
  ]);
  one.run = run;
  return readStacks(lines, one, (line) => {
    const [stack, before, after] = read(line);
    return [stack, run === 'before' ? before : after];
  });
}

/** Of differential stacks, `run` chooses one. Without it they are two sample types. */
export function* importFolded(lines: TextLines, run?: RunName): Work<ParsedProfile> {
  const hasTwoRuns = yield* isDifferential(lines.again());
  return yield* hasTwoRuns ? importTwoRuns(lines, run) : importOneRun(lines);
}
