import { UserError } from '../../engine/support/errors.ts';
import { refuseToOverwrite } from '../../engine/support/output-file.ts';
import { grouped, percent } from '../../engine/support/text.ts';
import type { ExportFormat, FrameChoice } from '../../library/choices.ts';
import type { OpenProfile } from '../../library/profile/open-profile.ts';
import { refuseGrouping, Report } from '../../library/profile/report.ts';
import { verdictLine } from '../../library/profile/verdict-line.ts';
import type { JsonFlag } from '../shared/arguments.ts';
import { toJson, warn, withOutput, type Output } from '../shared/output.ts';
import { openProfile, type ViewFlags } from '../shared/profile-input.ts';

interface Flags extends ViewFlags, JsonFlag {
  format: 'top' | ExportFormat | 'capture';
  output?: string;
  inline: boolean;
  frames?: FrameChoice;
}

function printTop(output: Output, report: Report): void {
  const summary = report.summary();
  const { samples, sampleTypes, total: sum } = summary;
  if ('unwinder' in summary) output.line(`${verdictLine(summary)}; unwinder: ${summary.unwinder}`);
  if (!('unwinder' in summary) || sum !== samples) {
    const { name, unit } = summary.sampleType;
    const others = sampleTypes.map((type) => type.name).filter((other) => other !== name);
    const choice = others.length > 0 ? `; --sample-type can also be ${others.join(', ')}` : '';
    output.table('l', [
      [`${name}: ${grouped(sum)}${unit === 'count' ? '' : ` ${unit}`} in all${choice}`],
    ]);
  }
  output.line();
  output.table('rrrrll', [
    ['self%', 'self', 'total%', 'total', 'module', 'function'],
    ...report
      .functions()
      .map((cost) => [
        percent(cost.self, sum),
        String(cost.self),
        percent(cost.total, sum),
        String(cost.total),
        cost.module,
        cost.function,
      ]),
  ]);
}

function printJsonStacks(output: Output, report: Report, opened: OpenProfile): void {
  output.text(`${toJson(report.summary()).slice(0, -1)},"stacks":[`);
  for (const piece of report.stacksAsJson(toJson)) output.piece(piece);
  output.line(`],"warnings":${toJson(opened.warnings())}}`);
}

async function writeBundle(input: string, flags: Flags): Promise<void> {
  const { output } = flags;
  if (output === undefined || output === '-')
    throw new UserError('A capture is not text.', 'Name a file for it with -o.');
  const narrowing = flags.label ? '--label' : flags.frames && flags.frames !== 'all' && '--frames';
  if (narrowing)
    throw new UserError('A capture is written whole.', `Give ${narrowing} when you read it.`);
  const opened = await openProfile(input, flags);
  const { bundle } = await import('../../library/profile/bundle.ts');
  await bundle(opened, output, flags.unwinder);
  warn(opened.warnings());
}

export async function run(input: string, flags: Flags): Promise<void> {
  const { format } = flags;
  refuseToOverwrite(input, flags.output);
  refuseGrouping(format, flags);
  if (format === 'capture') return writeBundle(input, flags);
  if (format === 'pprof' && flags.output === undefined && process.stdout.isTTY) {
    throw new UserError('A pprof profile is not text.', 'Name a file for it with -o.');
  }
  const opened = await openProfile(input, flags);
  const report = await Report.of(opened, { ...flags, format });

  await withOutput(flags.output, async (output) => {
    if (flags.json && format === 'top')
      output.json({
        ...report.summary(),
        functions: report.functions(),
        warnings: opened.warnings(),
      });
    else if (flags.json && format === 'folded') printJsonStacks(output, report, opened);
    else if (format === 'top') printTop(output, report);
    else for (const piece of await report.export(format)) output.piece(piece);
  });
  warn([...opened.warnings(), ...report.caveats()]);
}
