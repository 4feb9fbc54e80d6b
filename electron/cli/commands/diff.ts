import type { Command } from 'commander';
import { counted, grouped, percent, printable } from '../../engine/support/text.ts';
import {
  diff,
  isWithinNoise,
  type Diff,
  type DiffChoice,
  type RunSummary,
} from '../../library/profile/diff.ts';
import { ExitStatus, type JsonFlag } from '../shared/arguments.ts';
import { tell, warn, withOutput, type Output } from '../shared/output.ts';
import { openRuns, type ViewFlags } from '../shared/profile-input.ts';

interface Flags extends ViewFlags, DiffChoice, JsonFlag {
  limit?: number;
}

const USUAL_ROWS = 20;
const STANDARD_INPUT = ['-', '/dev/stdin'];

const points = (change: number): string => `${change > 0 ? '+' : ''}${change.toFixed(2)}`;

function describeRun({ input, sampleType: { name, unit }, total }: RunSummary): string[] {
  return [input, `${name}: ${grouped(total)}${unit === 'count' ? '' : ` ${unit}`}`];
}

function printChanges(output: Output, { before, after, functions }: Diff, limit: number): void {
  output.table('lll', [
    ['before', ...describeRun(before)],
    ['after', ...describeRun(after)],
  ]);
  output.line();
  const changed = functions.filter(({ change, total }) => change !== 0 || total.change !== 0);
  if (changed.length === 0) return output.line("No function's share has changed.");
  const shown = changed.slice(0, limit);
  output.table('rrrrll', [
    ['self before', 'self after', 'change ', 'total change', 'module', 'function'],
    ...shown.map((row) => [
      percent(row.before, 100),
      percent(row.after, 100),
      points(row.change) + (isWithinNoise(row) ? '~' : ' '),
      points(row.total.change),
      row.module,
      row.function,
    ]),
  ]);
  const left = changed.length - shown.length;
  if (left > 0) output.line(`…and ${counted(left, 'smaller change')}, which --limit 0 lists.`);
  if (shown.some(isWithinNoise)) output.line('\n~ is within sampling noise.');
}

function printVerdict(output: Output, { verdict, exceeded, failAbove }: Diff): void {
  const bound = `by more than ${counted(failAbove ?? 0, 'point')}`;
  if (verdict === 'passed') output.line(`\nNo function's own share grew ${bound}.`);
  if (verdict !== 'failed') return;
  output.line(`\nThe own share of ${counted(exceeded.length, 'function')} grew ${bound}:`);
  for (const row of exceeded) output.line(`  ${points(row.change)}  ${printable(row.function)}`);
}

export async function run(
  before: string,
  after: string | undefined,
  flags: Flags,
  self: Command,
): Promise<void> {
  if (STANDARD_INPUT.includes(before) && STANDARD_INPUT.includes(after ?? ''))
    self.error('error: only one of the two runs can come from standard input');
  const found = await diff(...(await openRuns(before, after, flags)), flags);
  const limit = (flags.limit ?? (flags.json ? 0 : USUAL_ROWS)) || Infinity;
  // The status comes first, as a closed pipe must not make a check pass.
  if (found.verdict === 'failed') process.exitCode = ExitStatus.faultsFound;
  if (found.verdict === 'unjudged') process.exitCode = ExitStatus.failed;
  try {
    await withOutput(undefined, (output) => {
      if (flags.json) return output.json({ ...found, functions: found.functions.slice(0, limit) });
      printChanges(output, found, limit);
      printVerdict(output, found);
    });
  } finally {
    warn(found.warnings);
  }
  if (found.verdict === 'unjudged')
    tell('unspool: Nothing was judged, as a run is empty. Give two runs that have samples.');
}
