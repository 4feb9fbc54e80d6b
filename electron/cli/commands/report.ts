import { openCapture } from '../../engine/capture/open-capture.ts';
import { CallTree } from '../../engine/profile/call-tree.ts';
import { foldStacks } from '../../engine/profile/folded.ts';
import { healthOf, type Health } from '../../engine/profile/health.ts';
import { Profile } from '../../engine/profile/profile.ts';
import { functionCosts, type FunctionCost } from '../../engine/profile/top.ts';
import { counted, grouped, percent } from '../../engine/support/text.ts';
import { Sites } from '../../engine/unwind/sites.ts';
import type { UnwinderName } from '../../engine/unwind/unwinders.ts';
import type { JsonFlag, LookupFlags } from '../arguments.ts';
import { fileSearch, refuseToOverwrite } from '../inputs.ts';
import { warn, withOutput, type Output } from '../output.ts';
import { withProgress } from '../progress.ts';

interface Flags extends LookupFlags, JsonFlag {
  format: 'top' | 'folded';
  output?: string;
  unwinder: UnwinderName;
}

function doubts({ samples, guessed, stops }: Health): string[] {
  const share = (count: number): string =>
    `${counted(count, 'stack')} (${percent(count, samples)})`;
  const lines = stops
    .filter((group) => !group.complete)
    .map(
      ({ samples, code, example, message, remedy }) =>
        `${share(samples)} incomplete [${code}], such as sample ${example}. ${message} ${remedy}`,
    );
  const guesses = `${share(guessed)} with a guessed step, where no table covers the code. --unwinder dwarf makes no guess.`;
  return guessed > 0 ? [...lines, guesses] : lines;
}

function printTop(output: Output, costs: FunctionCost[], health: Health, unwinder: string): void {
  const { samples, complete, lost } = health;
  const completeness = `${percent(complete, samples)} reach a root with the ${unwinder} unwinder`;
  output.line(`${counted(samples, 'sample')}, ${grouped(lost)} lost; ${completeness}`);
  output.line();
  output.table('rrrrll', [
    ['self%', 'self', 'total%', 'total', 'module', 'function'],
    ...costs.map((cost) => [
      percent(cost.self, samples),
      String(cost.self),
      percent(cost.total, samples),
      String(cost.total),
      cost.module,
      cost.function,
    ]),
  ]);
}

export async function run(input: string, flags: Flags): Promise<void> {
  refuseToOverwrite(input, flags.output);
  const { unwinder } = flags;
  const capture = await withProgress('Reading', openCapture(input, fileSearch(flags)));
  const profile = new Profile(capture, new Sites(), unwinder);
  await withProgress('Unwinding', profile.catchUp());
  const health = healthOf(profile);

  await withOutput(flags.output, (output) => {
    const printJson = (body: object): void =>
      output.json({ unwinder, ...health, ...body, warnings: capture.warnings() });
    if (flags.format === 'folded') {
      const stacks = foldStacks(profile);
      if (flags.json) printJson({ stacks: [...stacks.values()] });
      else for (const [line, { samples }] of stacks) output.line(`${line} ${samples}`);
    } else {
      const functions = functionCosts(new CallTree(profile, 'by-entry'));
      if (flags.json) printJson({ functions });
      else printTop(output, functions, health, unwinder);
    }
  });
  warn([...capture.warnings(), ...doubts(health)]);
}
