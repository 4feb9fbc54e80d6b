import * as z from 'zod/mini';
import { UserError } from '../../engine/support/errors.ts';
import { refuseToOverwrite, writeWholeFile } from '../../engine/support/output-file.ts';
import {
  FRAME_CHOICES,
  EXPORT_FORMATS,
  POINTER_WALKS,
  UNWINDERS,
  type LabelFilter,
} from '../choices.ts';
import { bundle } from '../profile/bundle.ts';
import { compare } from '../profile/compare.ts';
import { explain } from '../profile/explain.ts';
import { health } from '../profile/health.ts';
import { labels } from '../profile/labels.ts';
import { modules } from '../profile/modules.ts';
import { OpenProfile } from '../profile/open-profile.ts';
import { refuseGrouping, Report, type ReportChoice } from '../profile/report.ts';
import { aboveZero, between, checked, finderFor, lookup, text } from './arguments.ts';
import type * as Promised from './promised.d.ts';
import { QuestionQueue } from './question-queue.ts';

const openOptions = z.strictObject({
  ...lookup,
  symbolize: z.optional(z.enum(['local', 'remote', 'none'])),
  binary: z.optional(text),
  timeout: z.optional(aboveZero),
  maxSize: z.optional(aboveZero),
  seconds: z.optional(aboveZero),
  tlsCa: z.optional(text),
  tlsCert: z.optional(text),
  tlsKey: z.optional(text),
});
const unwindOptions = z.strictObject({ unwinder: z._default(z.enum(UNWINDERS), 'auto') });
const sampleOptions = z.extend(unwindOptions, {
  sampleType: z.optional(z.string()),
  labels: z.optional(
    z.record(
      z.string(),
      z.union(
        [z.string(), z.array(z.string()).check(z.minLength(1))],
        'Give a string, or a list of them',
      ),
    ),
  ),
});
const stackOptions = z.extend(sampleOptions, {
  inline: z.optional(z.boolean()),
  frames: z.optional(z.enum(FRAME_CHOICES)),
  groupBy: z.optional(z.array(z.string())),
});
const compareOptions = z.strictObject({ against: z._default(z.enum(POINTER_WALKS), 'fp') });
const exportFormat = z.enum([...EXPORT_FORMATS, 'capture']);

type Choice = Omit<ReportChoice, 'format'>;

function choiceOf(schema: z.ZodMiniType<z.infer<typeof stackOptions>>, options: unknown): Choice {
  const { labels: given, inline = true, ...rest } = checked('options', schema, options);
  const label: LabelFilter | undefined =
    given &&
    Object.entries(given).flatMap(([key, values]) =>
      [values].flat().map((value): LabelFilter[number] => [key, value]),
    );
  return { ...rest, inline, label };
}

async function report(
  opened: OpenProfile,
  choice: Choice,
  format: ReportChoice['format'],
): Promise<Report> {
  const made = await Report.of(opened, { ...choice, format });
  for (const caveat of made.caveats()) opened.remarks.add(caveat);
  return made;
}

async function exportTo(
  opened: OpenProfile,
  format: z.infer<typeof exportFormat>,
  path: string,
  choice: Choice,
): Promise<void> {
  refuseToOverwrite(opened.name, path);
  refuseGrouping(format, choice);
  if (format !== 'capture') {
    return writeWholeFile(path, await (await report(opened, choice, format)).export(format));
  }
  if (choice.label)
    throw new UserError('A capture is written whole.', 'Give labels when you read it.');
  return bundle(opened, path, choice.unwinder);
}

export const open: typeof Promised.open = async (input, given = {}) => {
  const settings = checked('options', openOptions, given);
  const opened = await OpenProfile.open(
    checked('input', text, input),
    settings,
    finderFor(settings),
  );
  const queue = new QuestionQueue(opened.name, () => opened.close());
  const unwinderOf = (options: unknown): Promised.Unwinder =>
    checked('options', unwindOptions, options).unwinder;
  // Each checks its arguments at once, so that the caller may go on to change them.
  return {
    sampleCount: opened.sampleCount,
    async stacks(options = {}) {
      const choice = choiceOf(stackOptions, options);
      return queue.ask(async () => (await report(opened, choice, 'folded')).stacks());
    },
    async functions(options = {}) {
      const choice = choiceOf(stackOptions, options);
      return queue.ask(async () => (await report(opened, choice, 'top')).functions());
    },
    async health(options = {}) {
      const unwinder = unwinderOf(options);
      return queue.ask(() => health(opened, unwinder));
    },
    async explain(sample, options = {}) {
      const index = checked('sample', between(0, Number.MAX_SAFE_INTEGER), sample);
      const unwinder = unwinderOf(options);
      return queue.ask(() => explain(opened, index, unwinder));
    },
    async compare(options = {}) {
      const { against } = checked('options', compareOptions, options);
      return queue.ask(() => compare(opened, against));
    },
    async labels(options = {}) {
      const choice = choiceOf(sampleOptions, options);
      return queue.ask(async () => (await labels(opened, choice, Infinity)).keys);
    },
    async modules(options = {}) {
      const choice = choiceOf(sampleOptions, options);
      return queue.ask(async () => (await modules(opened, choice)).modules);
    },
    async export(format, path, options = {}) {
      const [as, to] = [checked('format', exportFormat, format), checked('path', text, path)];
      const choice = choiceOf(stackOptions, options);
      return queue.ask(() => exportTo(opened, as, to, choice));
    },
    warnings: () => opened.warnings(),
    close: () => queue.close(),
  };
};
