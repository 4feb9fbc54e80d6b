import { healthOf, type Health } from '../../engine/profile/health.ts';
import { onlyStacks } from '../../engine/profile/import/imported-profile.ts';
import { Profile } from '../../engine/profile/profile.ts';
import { counted, grouped, percent, printable } from '../../engine/support/text.ts';
import type { JsonFlag } from '../arguments.ts';
import { loadProfile, type InputFlags } from '../load-profile.ts';
import { warn, withOutput, type Output } from '../output.ts';

function printHealth(output: Output, { samples, complete, guessed, lost, stops }: Health): void {
  const shares = `${percent(complete, samples)} complete, ${percent(guessed, samples)} with a guessed step`;
  output.line(`${counted(samples, 'sample')}, ${grouped(lost)} lost; ${shares}`);
  for (const group of stops) {
    const count = `${percent(group.samples, samples)}  ${counted(group.samples, 'sample')}`;
    output.line();
    output.line(
      `${count}  ${group.complete ? 'complete' : 'incomplete'} [${group.code}], such as sample ${group.example}`,
    );
    output.line(`    ${printable(group.message)}`);
    if (group.remedy) output.line(`    ${group.remedy}`);
  }
}

export async function run(input: string, flags: InputFlags & JsonFlag): Promise<void> {
  const { result: profile, name, warnings } = await loadProfile(input, flags);
  if (!(profile instanceof Profile)) throw onlyStacks(name);
  const health = healthOf(profile);
  await withOutput(undefined, (output) =>
    flags.json
      ? output.json({ unwinder: flags.unwinder, ...health, warnings: warnings() })
      : printHealth(output, health),
  );
  warn(warnings());
}
