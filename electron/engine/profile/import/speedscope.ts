/**
 * speedscope's own format: any number of profiles, sampled or evented, over one list of frames.
 *
 * Follows its schema:
 * https://www.speedscope.app/file-format-schema.json
 */
import * as z from 'zod/mini';
import { UserError } from '../../support/errors.ts';
import { forSurface } from '../../support/surface.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT, NO_STACK, STAND_INS, type SampleType } from '../model/stack-profile.ts';
import { shaped, type JsonObject } from './json-profile.ts';
import { SparseProfile } from './sparse-profile.ts';

const NANOSECONDS_IN = { nanoseconds: 1, microseconds: 1e3, milliseconds: 1e6, seconds: 1e9 };
const ITEMS_PER_STEP = 1024;

const text = z.nullish(z.string());
const fileSchema = z.object({
  shared: z.object({
    frames: z.array(z.object({ name: text, file: text, line: z.nullish(z.number()) })),
  }),
  profiles: z.array(z.unknown()),
  name: text,
  exporter: text,
  activeProfileIndex: z.nullish(z.number()),
});
const profileSchema = z.object({
  type: z.enum(['sampled', 'evented']),
  name: text,
  unit: z.enum(['none', 'bytes', 'nanoseconds', 'microseconds', 'milliseconds', 'seconds']),
});
const sampledSchema = z.object({
  samples: z.array(z.array(z.number())),
  weights: z.array(z.number()),
});
const eventedSchema = z.object({
  events: z.array(z.object({ type: z.enum(['O', 'C']), at: z.number(), frame: z.number() })),
});

type File = z.infer<typeof fileSchema>;

/** What the readers of one profile need. */
interface Target {
  extend(stack: number, frame: number): number;
  /** From the profile's unit to that of its sample type. */
  convert(value: number): number;
  add(stack: number, weight: number): void;
  damage: (fault: string) => UserError;
}

function* readSampled(given: unknown, target: Target): Work<void> {
  const { samples, weights } = shaped(given, sampledSchema, target.damage);
  if (samples.length !== weights.length)
    throw target.damage(`${samples.length} samples have ${weights.length} weights`);
  for (let at = 0; at < samples.length; at++) {
    const stack = samples[at].reduce((caller, frame) => target.extend(caller, frame), NO_PARENT);
    target.add(stack, target.convert(weights[at]));
    if (at % ITEMS_PER_STEP === 0) yield at / samples.length;
  }
}

/** Each stack weighs the time for which it was the whole of what was open. */
function* readEvented(given: unknown, target: Target): Work<void> {
  const { events } = shaped(given, eventedSchema, target.damage);
  const open: { frame: number; stack: number }[] = [];
  const weights = new Map<number, number>();
  const since = (at: number): number => target.convert(events[at].at - events[0].at);
  for (let at = 0; at < events.length; at++) {
    const { type, frame } = events[at];
    const top = open.at(-1);
    const passed = at === 0 ? 0 : since(at) - since(at - 1);
    if (passed < 0) throw target.damage(`event ${at} is earlier than the one before it`);
    if (top && passed > 0) weights.set(top.stack, (weights.get(top.stack) ?? 0) + passed);
    if (type === 'O') open.push({ frame, stack: target.extend(top?.stack ?? NO_PARENT, frame) });
    else if (open.pop()?.frame !== frame)
      throw target.damage(`event ${at} closes frame ${frame}, which is not the innermost open one`);
    if (at % ITEMS_PER_STEP === 0) yield at / events.length;
  }
  if (open.length > 0) throw target.damage(`frame ${open[0].frame} is never closed`);
  for (const [stack, weight] of weights) target.add(stack, weight);
}

/** By frame, its location. Our own export has a binary's name where others have a source file. */
function addFrames({ shared }: File, profile: SparseProfile, isOurs: boolean): number[] {
  return shared.frames.map(({ name, file, line }) => {
    const source = isOurs ? { file: null, line: null } : { file: file || null, line: line || null };
    if (source.line !== null && !(Number.isSafeInteger(source.line) && source.line > 0))
      source.line = null;
    return (
      STAND_INS.get(name ?? '') ??
      profile.addLocation({
        address: null,
        mapping: isOurs && file ? profile.mappingCalled(file) : null,
        frames: [{ function: name || '(anonymous)', ...source }],
      })
    );
  });
}

/** Times become whole nanoseconds, so that all profiles add up and pprof can hold them. */
function measureOf(unit: z.infer<typeof profileSchema>['unit']): [SampleType, scale?: number] {
  if (unit === 'none') return [{ name: 'samples', unit: 'count' }];
  if (unit === 'bytes') return [{ name: 'space', unit }];
  return [{ name: 'time', unit: 'nanoseconds' }, NANOSECONDS_IN[unit]];
}

/** Our export calls its profile `TITLE: TYPE; …`. */
function ownType(title: string, name: string, unit: string): [SampleType] | undefined {
  const type = name.startsWith(`${title}: `) && name.slice(title.length + 2).split('; ', 1)[0];
  return type ? [{ name: type, unit: unit === 'none' ? 'count' : unit }] : undefined;
}

export function* importSpeedscope(json: JsonObject, name: string): Work<SparseProfile> {
  const damaged = (fault: string): UserError =>
    new UserError(`${name} is a damaged speedscope file: ${fault}.`, 'Export it again.');
  const file = shaped(json, fileSchema, damaged);
  const isOurs = file.exporter === 'Unspool' && file.profiles.length === 1;
  if (file.profiles.length === 0) throw damaged('it has no profile');
  const profile = new SparseProfile('a speedscope file');
  const { sampleTypes } = profile;
  const locations = addFrames(file, profile, isOurs);
  const [titles, typeOfProfile] = [new Set<string>(), [] as number[]];
  for (const [index, given] of file.profiles.entries()) {
    const damage = (fault: string): UserError => damaged(`in profile ${index}, ${fault}`);
    const { type: kind, name: stated, unit } = shaped(given, profileSchema, damage);
    const own = isOurs ? ownType(file.name ?? '', stated ?? '', unit) : undefined;
    const [measure, scale] = own ?? measureOf(unit);
    if (!sampleTypes.some((each) => each.name === measure.name)) sampleTypes.push(measure);
    const type = sampleTypes.findIndex((each) => each.name === measure.name);
    const title = stated && !titles.has(stated) ? stated : `${stated ?? ''} #${index}`.trim();
    titles.add(title);
    typeOfProfile.push(type);
    const labels = file.profiles.length > 1 ? [{ key: 'profile', value: title }] : [];
    yield* (kind === 'sampled' ? readSampled : readEvented)(given, {
      damage,
      convert: (value) => (scale === undefined ? value : Math.round(value * scale)),
      extend(stack, frame) {
        if (!(frame in locations)) throw damage(`frame ${frame} is not in the list of frames`);
        return profile.extend(stack, locations[frame]);
      },
      add(stack, weight) {
        const leaf = stack === NO_PARENT ? profile.extend(stack, NO_STACK) : stack;
        profile.addWeighted(leaf, type, weight, labels);
      },
    });
  }
  profile.defaultType = typeOfProfile[file.activeProfileIndex ?? 0] ?? 0;
  if (titles.size > sampleTypes.length) {
    const parting = forSurface({
      command: '--group-by profile or --label profile=NAME',
      window: 'The label "profile"',
    });
    profile.warnings.push(
      `${name} holds ${titles.size} profiles, and those of one kind of unit are added up. ${parting} tells them apart.`,
    );
  }
  return profile;
}
