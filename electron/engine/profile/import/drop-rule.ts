/**
 * A pprof profile's `drop_frames` and `keep_frames`. They are patterns in RE2's syntax, which is
 * matched without backtracking.
 *
 * Follows pprof's profile.proto:
 * https://github.com/google/pprof/blob/main/proto/profile.proto
 */
import { RE2JS, RE2JSException } from 're2js';
import { memoized } from '../../support/memoized.ts';
import type { Work } from '../../support/work.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import type { ParsedProfile } from './parsed-profile.ts';
import { WHOLE, type Cuts } from './prune.ts';

/** pprof's own patterns are a tenth of this size. RE2 itself refuses more repeats, nested or not. */
const MOST = { characters: 8192, instructions: 16_384, repeats: 1000 };
/** One match takes at worst the pattern's size times the name's, and cannot be interrupted. */
const MOST_STEPS_FOR_A_NAME = 1 << 24;
const MATCHING_MS = { free: 5000, eachName: 0.05 };

class Unusable extends Error {}

/** Counted repeats are written out as they are compiled, so they are bounded beforehand. */
function compile(pattern: string): RE2JS {
  let repeats = 1;
  for (const [, least, most] of pattern.slice(0, MOST.characters).matchAll(/\{(\d+)(?:,(\d+))?/g))
    repeats = Math.min(MOST.repeats, repeats * Math.max(1, Number(least), Number(most) || 0));
  const isSmall =
    pattern.length <= MOST.characters && pattern.length * repeats <= 16 * MOST.instructions;
  const compiled = isSmall ? RE2JS.compile(`^(${pattern})$`) : undefined;
  if (compiled && compiled.programSize() <= MOST.instructions) return compiled;
  throw new Unusable('a pattern is too large');
}

/** Up to its parameters. */
function upToParameters(name: string): string {
  for (const { 0: found, index } of name.matchAll(/\(anonymous namespace\)|operator\(\)|\(/g))
    if (found === '(') return name.slice(0, index);
  return name;
}

/** A C++ name as pprof demangles it: without template arguments or a return type. */
function withoutTemplates(name: string): string {
  let [plain, depth] = ['', 0];
  for (const [piece] of name.matchAll(/\boperator(?:<=>|<<?=?|>>?=?|->\*?) ?|[^]/g)) {
    if (piece === '<') depth++;
    else if (piece === '>' && depth > 0) depth--;
    else if (depth === 0) plain += piece.length > 1 ? piece.trimEnd() : piece;
  }
  const bare = upToParameters(plain);
  const qualified = bare.replaceAll('(anonymous namespace)', (words) => words.replace(' ', '_'));
  const operator = qualified.search(/\boperator\b/);
  const isTemplate = upToParameters(name).includes('<');
  return isTemplate
    ? bare.slice(qualified.lastIndexOf(' ', operator < 0 ? Infinity : operator) + 1)
    : bare;
}

/** Java's `Class.<init>` and Rust's `<T as Trait>::f` have brackets that are no templates. */
const hasTemplates = (name: string): boolean => name.indexOf('<') > 0 && !name.includes('.<');

export class DropRule {
  readonly warnings: string[] = [];
  private readonly profile: ParsedProfile;
  private allowedMs = MATCHING_MS.free;

  constructor(profile: ParsedProfile) {
    this.profile = profile;
  }

  private matches(pattern: RE2JS, name: string): boolean {
    const started = performance.now();
    if (this.allowedMs < 0 || pattern.programSize() * name.length > MOST_STEPS_FOR_A_NAME)
      throw new Unusable('a pattern takes too long to match');
    const isMatch = pattern.test(name);
    this.allowedMs += MATCHING_MS.eachName - (performance.now() - started);
    return isMatch;
  }

  private *search(count: number, framesOf: (id: number) => SourceFrame[]): Work<Cuts> {
    const { facts, finalNames } = this.profile;
    const drop = compile(facts.dropFrames ?? '');
    const keep = facts.keepFrames ? compile(facts.keepFrames) : undefined;
    const isDropped = memoized((given: string) => {
      const whole = given.replace(/^\./, '');
      const name =
        hasTemplates(whole) && !finalNames.has(given)
          ? withoutTemplates(whole)
          : upToParameters(whole);
      return this.matches(drop, name) && !(keep && this.matches(keep, name));
    });
    const cuts: Cuts = new Map();
    for (let id = 0; id < count; id++) {
      const frames = framesOf(id);
      let gone = frames.length;
      for (; gone > 0; gone--) {
        const name = frames[gone - 1].function;
        if (name && isDropped(name)) break;
        yield id / count;
      }
      if (gone > 0) cuts.set(id, gone === frames.length ? WHOLE : gone);
    }
    return cuts;
  }

  /** None, with a warning, if the patterns cannot be used. */
  *findCuts(count: number, framesOf: (id: number) => SourceFrame[]): Work<Cuts> {
    try {
      return yield* this.search(count, framesOf);
    } catch (error) {
      if (!(error instanceof Unusable || error instanceof RE2JSException)) throw error;
      this.warnings.push(
        `The profile's drop_frames is not applied, so its stacks are shown whole: ${error.message.slice(0, 200)}.`,
      );
      return new Map();
    }
  }
}
