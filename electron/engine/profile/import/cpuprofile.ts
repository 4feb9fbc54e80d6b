/**
 * V8's `.cpuprofile`, as `node --cpu-prof` and Chrome's tools write it.
 *
 * Follows `Profiler.Profile` of the Chrome DevTools Protocol:
 * https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-Profile
 */
import { unescape } from 'node:querystring';
import * as z from 'zod/mini';
import { UserError } from '../../support/errors.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import { shaped, type JsonObject } from './json-profile.ts';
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

export type CpuProfile = z.infer<typeof schema>;
type CallFrame = CpuProfile['nodes'][number]['callFrame'];

export function notCpuProfile(name: string): (fault: string) => UserError {
  return (fault) =>
    new UserError(
      `${name} is JSON, but not a .cpuprofile: its ${fault}.`,
      'Make one with `node --cpu-prof`.',
    );
}

function pathOf(url: string): string | null {
  if (!url.startsWith('file:///')) return url || null;
  return unescape(url.slice('file://'.length));
}

/** Each node's place in the profile's stacks. The root is no frame. */
function addNodes(
  { nodes }: CpuProfile,
  profile: ParsedProfile,
  name: string,
): Map<number, number> {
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
  for (const { id, children = [] } of nodes) {
    for (const child of children) if (parents.has(child)) parents.set(child, id);
  }
  const byParent = new Map<number | undefined, CpuProfile['nodes']>();
  for (const node of nodes) {
    const siblings = byParent.get(parents.get(node.id)) ?? [];
    byParent.set(parents.get(node.id), siblings);
    siblings.push(node);
  }
  const stacks = new Map<number, number>();
  const pending = (byParent.get(undefined) ?? []).map((node) => ({
    node,
    caller: NO_PARENT,
    depth: 1,
  }));
  for (const { node, caller, depth } of pending) {
    if (stacks.has(node.id)) continue;
    requireWithin(LIMITS.treeDepth, depth, name);
    const stack = profile.extend(caller, locationOf(node.callFrame));
    stacks.set(node.id, stack);
    const isRoot = caller === NO_PARENT && node.callFrame.functionName === '(root)';
    for (const child of byParent.get(node.id) ?? []) {
      pending.push({ node: child, caller: isRoot ? NO_PARENT : stack, depth: depth + 1 });
    }
  }
  return stacks;
}

export function* importCpuProfile(json: JsonObject, name: string): Work<ParsedProfile> {
  const data = shaped(json, schema, notCpuProfile(name));
  const { nodes, samples, timeDeltas, startTime = 0, endTime = startTime } = data;
  const profile = new ParsedProfile(
    'a V8 .cpuprofile',
    ['samples', 'count'],
    ['wall', 'microseconds'],
  );
  profile.defaultType = 0;
  profile.addFacts({ durationNanos: 1000 * (endTime - startTime) });
  if (samples && timeDeltas && timeDeltas.length < samples.length) {
    throw truncated(name, 'its list of times before its list of samples');
  }
  const stacks = addNodes(data, profile, name);
  const { length } = samples ?? nodes;
  requireWithin(LIMITS.samples, length, name);
  const total = samples?.length ?? nodes.reduce((sum, { hitCount = 0 }) => sum + hitCount, 0);
  const interval = (endTime - startTime) / (total || 1);
  for (let index = 0; index < length; index++) {
    const [id, count = 0] = samples
      ? [samples[index], 1]
      : [nodes[index].id, nodes[index].hitCount];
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
    yield index / length;
  }
  return profile;
}
