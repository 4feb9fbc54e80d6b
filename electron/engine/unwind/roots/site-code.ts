/** Questions about the instructions around a frame. */
import type { Effects } from '../../arch/rules/stack-effects.ts';
import type { Binary } from '../../binary/binary.ts';
import { CodeMap } from '../../inference/code-map.ts';
import { ReturningCalls } from '../../inference/returning-calls.ts';
import { attempt } from '../../support/errors.ts';
import type { Site } from '../sites.ts';

const MOST_STEPS = 400;

const analyses = new WeakMap<Binary, { code: CodeMap; calls: ReturningCalls }>();

function analysisOf(binary: Binary): { code: CodeMap; calls: ReturningCalls } {
  let analysis = analyses.get(binary);
  if (analysis === undefined) {
    const code = new CodeMap(binary);
    analyses.set(binary, (analysis = { code, calls: new ReturningCalls(code) }));
  }
  return analysis;
}

/** Asks once for each site. The answer is no where its binary is missing or damaged. */
export function siteTest(test: (site: Site, binary: Binary) => boolean): (site: Site) => boolean {
  const answers = new WeakMap<Site, boolean>();
  return (site) => {
    let answer = answers.get(site);
    if (answer === undefined) {
      const { binary } = site.module;
      answers.set(site, (answer = binary ? (attempt(() => test(site, binary)) ?? false) : false));
    }
    return answer;
  };
}

/** Those that start in a range, in the order of their addresses. */
export function* instructions(
  { tables }: Binary,
  from: number,
  to: number,
): Generator<[address: number, effects: Effects]> {
  for (let at = from; at < to;) {
    const effects = tables.arch.instructionSet.decode(tables.code, at);
    if (effects.control === 'invalid') return;
    yield [at, effects];
    at += effects.size;
  }
}

export function functionStart({ entryStart, symbol }: Site): number | undefined {
  return entryStart ?? symbol?.start;
}

/** The address itself, and not the one before it, is the first of a function. */
export const isFunctionEntry = siteTest(
  ({ address }, { tables, symbols }) =>
    tables.entryAt(address)?.start === address || symbols.find(address)?.start === address,
);

/** No call in its binary names the frame's function, so it is entered only through a pointer. */
export const isNeverCalled = siteTest((site, binary) => {
  const start = functionStart(site);
  return start !== undefined && !analysisOf(binary).code.branches.isCalled(start);
});

/** Every path from the address ends in a trap, a loop or a call such as `exit`. */
export const neverReturns = siteTest((site, binary) => {
  const { code, calls } = analysisOf(binary);
  const seen = new Set([site.address]);
  for (const address of seen) {
    const effects = code.at(address);
    const { control, target } = effects;
    const next = address + effects.size;
    if (seen.size > MOST_STEPS || control === 'return' || control === 'invalid') return false;
    if (control === 'jump' && target === null) return false;
    if (control !== 'call' && target !== null) seen.add(target);
    const goesOn =
      control === 'call'
        ? calls.mayReturn(effects, next)
        : control !== 'jump' && control !== 'trap';
    if (goesOn) seen.add(next);
  }
  return true;
});
