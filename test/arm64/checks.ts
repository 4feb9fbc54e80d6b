/** Judges the guest's captures with the host's `unspool`, and prints each figure. */
import { json } from '../support/cli.ts';
import { folded, parseFolded } from '../support/stacks.ts';

/** Fewer would let a share of 99% pass by luck. */
const FEWEST_SAMPLES = 100;

export const tally = { passed: 0, failed: 0 };

export function check(label, figure, isMet) {
  tally[isMet ? 'passed' : 'failed']++;
  console.log(`  ${isMet ? 'ok    ' : 'FAILED'} ${label}: ${figure}`);
}

export function checkShare(label, part, whole, { atLeast = 0, atMost = 100 }) {
  const share = (100 * part) / whole;
  const bound = atMost < 100 ? `at most ${atMost}%` : `at least ${atLeast}%`;
  const isMet = whole >= FEWEST_SAMPLES && share >= atLeast && share <= atMost;
  check(label, `${share.toFixed(1)}%, ${part} of ${whole} (${bound})`, isMet);
}

/** The folded stacks without their kernel frames, since an interrupt may come anywhere. */
export async function userStacks(input, ...flags) {
  const { stacks } = await folded(...input, ...flags);
  const lines = stacks.map(
    ({ line, samples }) => `${line.replace(/;[^;]+_\[k\]/g, '')} ${samples}`,
  );
  return parseFolded(lines.join('\n'));
}

/** `input` is a capture's path, with the flags that find its binaries. */
export async function checkStacks(input, { chain, among }) {
  const health = await json('health', ...input);
  check('samples', `${health.samples}, ${health.lost} lost`, health.lost === 0);
  checkShare('complete', health.complete, health.samples, { atLeast: 99 });
  const stacks = await userStacks(input);
  const own = stacks.stacks.filter(({ line }) => new RegExp(among).test(line));
  const wrong = own.filter(({ line }) => !new RegExp(chain).test(line));
  const right = wrong.reduce((rest, { samples }) => rest - samples, stacks.count(among));
  checkShare('true chains', right, stacks.count(among), { atLeast: 100 });
  for (const { line, samples } of wrong.slice(0, 3))
    console.log(`           ${samples} × ${line.slice(0, 300)}`);
  return health;
}

/** The chain that the kernel walked must go wrong only where, and why, it is bound to. */
export async function checkComparison(input, { culprits: expected }) {
  const { samples, undecided, culprits } = await json(
    'compare',
    ...input,
    '--against',
    'kernel-fp',
  );
  checkShare("kernel's chain judged", samples - undecided, samples, { atLeast: 99 });
  const causes = [
    ...new Set(
      culprits.filter((each) => each.function.match(expected.in)).map(({ cause }) => cause),
    ),
  ];
  const isMet = causes.length > 0 && causes.every((cause) => expected.causes.includes(cause));
  check(`its faults in ${expected.in}`, causes.sort().join(', ') || 'none', isMet);
}
