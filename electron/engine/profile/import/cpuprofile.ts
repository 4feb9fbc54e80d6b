/** V8's `.cpuprofile`, as `node --cpu-prof` and Chrome's tools write it. */
import { unescape } from 'node:querystring';
import * as z from 'zod/mini';
import { errorText, UserError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT } from '../stack-profile.ts';
import { ParsedProfile } from './parsed-profile.ts';
import { truncated } from './text-lines.ts';

const numbers = z.optional(z.array(z.number()));
const schema = z.object({
  nodes: z.array(
    z.object({
      id: z.number(),
      callFrame: z.object({
        functionName: z.string(),
        url: z.optional(z.string()),
        lineNumber: z.optional(z.number()),
      }),
      hitCount: z.optional(z.number()),
      children: numbers,
      parent: z.optional(z.number()),
    }),
  ),
  startTime: z.optional(z.number()),
  endTime: z.optional(z.number()),
  samples: numbers,
  timeDeltas: numbers,
});

type CpuProfile = z.infer<typeof schema>;
type CallFrame = CpuProfile['nodes'][number]['callFrame'];

function parse(bytes: Buffer, name: string): CpuProfile {
  let json: unknown;
  try {
    json = JSON.parse(bytes.toString());
  } catch (error) {
    throw new UserError(
      `${name} is JSON that is truncated or damaged (${errorText(error)}).`,
      'Copy it again.',
    );
  }
  const { data, error } = schema.safeParse(json);
  if (data) return data;
  throw new UserError(
    `${name} is JSON, but not a .cpuprofile: its \`${error.issues[0].path.join('.')}\` is missing or of another type.`,
    'Make one with `node --cpu-prof`.',
  );
}

function pathOf(url: string): string | null {
  if (!url.startsWith('file:///')) return url || null;
  return unescape(url.slice('file://'.length));
}

/** Each node's place in the profile's stacks. The root is no frame. */
function addNodes({ nodes }: CpuProfile, profile: ParsedProfile): Map<number, number> {
  const locations = new Map<string, number>();
  const locationOf = ({ functionName, url = '', lineNumber = -1 }: CallFrame): number => {
    const frame = {
      function: functionName || '(anonymous)',
      file: pathOf(url),
      line: lineNumber < 0 ? null : lineNumber + 1,
    };
    const key = JSON.stringify(frame);
    const id =
      locations.get(key) ?? profile.addLocation({ address: null, mapping: null, frames: [frame] });
    locations.set(key, id);
    return id;
  };
  const parents = new Map(nodes.map(({ id, parent }) => [id, parent]));
  for (const { id, children = [] } of nodes) for (const child of children) parents.set(child, id);
  const byParent = new Map<number | undefined, CpuProfile['nodes']>();
  for (const node of nodes) {
    const siblings = byParent.get(parents.get(node.id)) ?? [];
    byParent.set(parents.get(node.id), siblings);
    siblings.push(node);
  }
  const stacks = new Map<number, number>();
  const pending = (byParent.get(undefined) ?? []).map((node) => ({ node, caller: NO_PARENT }));
  for (const { node, caller } of pending) {
    if (stacks.has(node.id)) continue;
    const stack = profile.stacks.child(caller, locationOf(node.callFrame));
    stacks.set(node.id, stack);
    const isRoot = caller === NO_PARENT && node.callFrame.functionName === '(root)';
    for (const child of byParent.get(node.id) ?? []) {
      pending.push({ node: child, caller: isRoot ? NO_PARENT : stack });
    }
  }
  return stacks;
}

export function* importCpuProfile(bytes: Buffer, name: string): Work<ParsedProfile> {
  const data = parse(bytes, name);
  const { nodes, samples, timeDeltas, startTime = 0, endTime = startTime } = data;
  const profile = new ParsedProfile(
    'a V8 .cpuprofile',
    ['samples', 'count'],
    ['wall', 'microseconds'],
  );
  profile.defaultType = 0;
  profile.facts.durationNanos = 1000 * (endTime - startTime);
  if (samples && timeDeltas && timeDeltas.length < samples.length) {
    throw truncated(name, 'its list of times before its list of samples');
  }
  const stacks = addNodes(data, profile);
  const counts =
    samples?.map((id) => [id, 1]) ?? nodes.map(({ id, hitCount = 0 }) => [id, hitCount]);
  const interval = (endTime - startTime) / (counts.reduce((sum, [, count]) => sum + count, 0) || 1);
  for (const [index, [id, count]] of counts.entries()) {
    const stack = stacks.get(id);
    if (stack === undefined) {
      throw new UserError(
        `${name} is damaged: node ${id} is sampled, but is not in its tree.`,
        'Record it again.',
      );
    }
    // A sample lasts until the next. Some come out of order, with a delta below zero.
    const time = (samples && timeDeltas?.at(index + 1)) ?? count * interval;
    profile.addSampleAt(stack, [count, Math.max(0, Math.round(time))]);
    yield index / counts.length;
  }
  return profile;
}
