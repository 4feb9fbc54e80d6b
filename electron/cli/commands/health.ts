import { counted, grouped, percent, printable } from '../../engine/support/text.ts';
import { health, type EbpfHealth, type Health } from '../../library/profile/health.ts';
import { verdictLine } from '../../library/profile/verdict-line.ts';
import type { JsonFlag } from '../shared/arguments.ts';
import { warn, withOutput, type Output } from '../shared/output.ts';
import { openProfile, type InputFlags } from '../shared/profile-input.ts';

/** Less would be printed as none. */
const LEAST_SECONDS_SHOWN = 0.01;

function standing({ complete, proven, samples }: Health['stops'][number], all: number): string {
  if (!complete) return 'broken';
  if (proven === 0 || proven === samples) return proven === 0 ? 'guessed' : 'proven';
  return `${percent(proven, all)} proven and ${percent(samples - proven, all)} guessed`;
}

function printHealth(output: Output, found: Health): void {
  const { samples, complete, joined, cpuSeconds, stops, ebpf } = found;
  output.line(`${verdictLine(found)}; ${percent(complete, samples)} complete`);
  if (joined > 0)
    output.line(
      `${percent(joined, samples)} go on beyond their stack copy, and are joined; none of those is proven`,
    );
  if (cpuSeconds && cpuSeconds.used >= LEAST_SECONDS_SHOWN) {
    const { used, sampled } = cpuSeconds;
    output.line(
      `The samples stand for ${sampled.toFixed(2)} s of the ${used.toFixed(2)} s of CPU time used (${percent(sampled, used)})`,
    );
  }
  for (const group of stops) {
    const count = `${percent(group.samples, samples)}  ${counted(group.samples, 'sample')}`;
    output.line();
    output.line(
      `${count}  ${standing(group, samples)} [${group.code}], such as sample ${group.example}`,
    );
    output.line(`    ${printable(group.message)}`);
    if (group.remedy) output.line(`    ${group.remedy}`);
  }
  for (const language of found.languages) printLanguage(output, language);
  if (ebpf) printEbpf(output, ebpf, samples);
}

function printLanguage(output: Output, found: Health['languages'][number]): void {
  const { language, version, source, samples, gaps } = found;
  const layout = version === null ? '' : ` ${version}, with offsets from ${source}`;
  const whole = gaps.reduce((left, gap) => left - gap.samples, samples);
  output.line();
  output.line(
    printable(
      `${language}${layout}: ${percent(whole, samples)} of its ${counted(samples, 'sample')} have all their frames`,
    ),
  );
  for (const gap of gaps) {
    const count = `${percent(gap.samples, samples)}  ${counted(gap.samples, 'sample')}`;
    output.line(
      printable(`    ${count}  [${gap.code}], such as sample ${gap.example}. ${gap.message}`),
    );
  }
}

function printEbpf(output: Output, ebpf: EbpfHealth, samples: number): void {
  const { completeInKernel, finishedLater, checked, agreed, totals, stops, tables, labelSources } =
    ebpf;
  const kib = (bytes: number): string => `${grouped(Math.floor(bytes / 1024))} KiB`;
  output.line();
  output.line(
    `In the kernel: ${percent(completeInKernel, samples)} complete; user space finished another ${percent(finishedLater, samples)}`,
  );
  output.table(
    'rll',
    stops.map((stop) => [percent(stop.samples, samples), stop.code, stop.sentence]),
    '    ',
  );
  if (ebpf.guessedInKernel > 0)
    output.line(
      `${percent(ebpf.guessedInKernel, samples)} reached a root there by inferred rules, which are guesses`,
    );
  if (checked > 0)
    output.line(
      `User space agrees with ${percent(agreed, checked)} of the ${counted(checked, 'walk')} that it could check`,
    );
  if (totals?.samples) {
    const [micros, frames] = [totals.nanoseconds / 1000, totals.frames].map((sum) =>
      (sum / totals.samples).toFixed(1),
    );
    output.line(`A sample took ${micros} µs, for ${frames} frames`);
  }
  const used = tables.reduce((sum, { bytes }) => sum + bytes, 0);
  output.line(
    `Tables take ${kib(used)}${totals ? ` of a budget of ${kib(totals.budgetBytes)}` : ''}`,
  );
  output.table(
    'rll',
    tables.map(({ path, bytes, refusedBytes }) => [
      kib(bytes),
      path,
      refusedBytes ? `${kib(refusedBytes)} more did not fit` : '',
    ]),
    '    ',
  );
  for (const { path, text } of labelSources) output.line(printable(`Labels of ${path}: ${text}`));
}

export async function run(input: string, flags: InputFlags & JsonFlag): Promise<void> {
  const opened = await openProfile(input, flags);
  const found = await health(opened, flags.unwinder);
  await withOutput(undefined, (output) =>
    flags.json
      ? output.json({ unwinder: flags.unwinder, ...found, warnings: opened.warnings() })
      : printHealth(output, found),
  );
  warn(opened.warnings());
}
