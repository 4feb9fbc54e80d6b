import * as z from 'zod/mini';
import { LARGEST_STACK_COPY } from '../engine/process/samples/sample.ts';
import { EVENT_NAMES } from '../engine/record/sampling/counted-events.ts';
import {
  BACKENDS,
  HIGHEST_FREQUENCY,
  LARGEST_TABLE_BUDGET,
  LONGEST_PERIOD,
} from '../engine/record/sampling/settings.ts';
import { grouped } from '../engine/support/text.ts';
import { between, text } from './fields.ts';

const setting = (label: string, lowest: number, highest: number): z.ZodMiniInt =>
  between(
    lowest,
    highest,
    `"${label}" must be a whole number from ${lowest} to ${grouped(highest)}. Change it in the sampler's settings, under Processes.`,
  );

export const sampling = z.object({
  frequency: setting('Samples a second', 1, HIGHEST_FREQUENCY),
  stackBytes: z.optional(setting('Stack bytes', 8, LARGEST_STACK_COPY)),
  kernel: z.boolean(),
  backend: z.optional(z.enum(BACKENDS)),
  tableBudget: z.optional(setting('MiB for tables', 0, LARGEST_TABLE_BUDGET)),
  audit: z.optional(z.boolean()),
  keepBinaries: z.optional(z.boolean()),
  wall: z.optional(z.boolean()),
  event: z.optional(z.enum(EVENT_NAMES)),
  period: z.optional(setting('One sample in', 1, LONGEST_PERIOD)),
});

export const pid = between(1, 2 ** 31 - 1);
const launch = { shellCommand: text, terminate: z.boolean() };

export const recordingRequest = z.object({
  ...sampling.shape,
  target: z.union([z.object({ pid }), z.object(launch)]),
});

/** A recording with all that is needed to repeat it, after its process or the workbench has restarted. */
export const recordingPlan = z.object({
  ...sampling.shape,
  target: z.union([
    z.object({ pid, startTicks: z.number(), command: z.array(z.string()) }),
    z.object({ ...launch, cwd: z.string() }),
    z.literal('demo'),
  ]),
  /** It is of one instant of a process, so only `keepBinaries` matters among the settings. */
  isSnapshot: z.optional(z.boolean()),
  /** The user has agreed that its recorder runs as root. */
  asRoot: z.optional(z.boolean()),
});

export type RecordingPlan = z.infer<typeof recordingPlan>;
