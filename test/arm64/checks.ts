/** Judges the guest's captures with the host's `unspool`, and prints each figure. */
import { readFileSync } from 'node:fs';
import { json } from '../support/cli.ts';
import { judgeSwapping } from '../support/python-chains.ts';
import { folded, parseFolded } from '../support/stacks.ts';

/** A share of fewer proves little, and fails. */
const FEWEST_SAMPLES = 50;

export const tally = { passed: 0, failed: 0 };

export function check(label, figure, isMet) {
  tally[isMet ? 'passed' : 'failed']++;
  console.log(`  ${isMet ? 'ok    ' : 'FAILED'} ${label}: ${figure}`);
}

function detail(text) {
  console.log(`           ${text.slice(0, 300)}`);
}

function checkShare(label, part, whole, { atLeast = 0, atMost = 100 }) {
  const share = (100 * part) / whole;
  const bound = atMost < 100 ? `at most ${atMost}%` : `at least ${atLeast}%`;
  const isMet = whole >= FEWEST_SAMPLES && share >= atLeast && share <= atMost;
  const few = whole < FEWEST_SAMPLES ? ', too few' : '';
  check(label, `${share.toFixed(1)}%, ${part} of ${whole}${few} (${bound})`, isMet);
}

/** The folded stacks without their kernel frames, since an interrupt may come anywhere. */
async function userStacks(input, ...flags) {
  const { stacks } = await folded(...input, ...flags);
  const lines = stacks.map(
    ({ line, samples }) => `${line.replace(/;[^;]+_\[k\]/g, '')} ${samples}`,
  );
  return parseFolded(lines.join('\n'));
}

/** `input` is a capture's path, with the flags that find its binaries. */
export async function checkComplete(input, { complete = 99 }) {
  const health = await json('health', ...input);
  check('samples', `${health.samples}, ${health.lost} lost`, health.lost === 0);
  checkShare('complete', health.complete, health.samples, { atLeast: complete });
}

export async function checkChains(input, { chain, among }) {
  const stacks = await userStacks(input);
  const own = stacks.stacks.filter(({ line }) => new RegExp(among).test(line));
  const wrong = own.filter(({ line }) => !new RegExp(chain).test(line));
  const right = wrong.reduce((rest, { samples }) => rest - samples, stacks.count(among));
  checkShare('true chains', right, stacks.count(among), { atLeast: 100 });
  for (const { line, samples } of wrong.slice(0, 3)) detail(`${samples} × ${line}`);
}

export function checkPython([capture, , sysroot]) {
  const { samples, right, wrong, gaps } = judgeSwapping(capture, sysroot);
  checkShare("Python's true chains", right, samples, { atLeast: 99 });
  checkShare('chains that never ran', wrong.length, samples, { atMost: 0.1 });
  for (const each of [...wrong, ...gaps].slice(0, 3)) detail(each);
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

export async function checkKernelWalk(input) {
  const { samples, ebpf } = await json('health', ...input);
  checkShare('complete in the kernel', ebpf.completeInKernel, samples, { atLeast: 90 });
  const stops = ebpf.stops.filter(({ code }) => code !== 'root');
  if (stops.length > 0) detail(stops.map((stop) => `${stop.samples} ${stop.code}`).join(', '));
}

export async function checkAudit(input) {
  const { ebpf } = await json('health', ...input);
  checkShare('audit agrees', ebpf.agreed, ebpf.checked, { atLeast: 100 });
}

export async function checkLabels(input, { labelled }) {
  const all = await userStacks(input);
  for (const value of ['one', 'two']) {
    const chosen = await userStacks(input, '--label', `trace=${value}`);
    const own = labelled[value];
    checkShare(`trace=${value} on its own`, chosen.count(own), all.count(own), { atLeast: 99 });
    const others = Object.values(labelled)
      .filter((each) => each !== own)
      .join('|');
    checkShare(`trace=${value} on others`, chosen.count(others), all.count(others), { atMost: 0 });
  }
}

export function checkVerification([path]) {
  const { instructions, agreed, faults, systemFaults, ending } = JSON.parse(
    readFileSync(path, 'utf8'),
  );
  checkShare('instructions agreed', agreed, instructions, { atLeast: 95 });
  const found = [...faults, ...systemFaults]
    .map((fault) => `${fault.function} ${fault.count} times`)
    .join(', ');
  check('the one wrong rule', found || 'none', found === 'late_push 3 times');
  check('the command', ending, ending.includes('status 0'));
}
