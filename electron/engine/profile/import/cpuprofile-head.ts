/**
 * The `.cpuprofile` of Chrome before 2016, which the v8-profiler packages went on writing. Its nodes
 * are nested under `head`, its lines count from 1, and its start and end are in seconds.
 *
 * Follows `Profiler.CPUProfile` of the Chrome DevTools Protocol 1.1.
 */
import * as z from 'zod/mini';
import { requireHeap } from '../../support/heap.ts';
import { notCpuProfile, type CpuProfile } from './cpuprofile.ts';
import { shaped, type JsonObject } from './json-profile.ts';

const number = z.optional(z.number());
const numbers = z.optional(z.array(z.number()));
const schema = z.object({
  head: z.unknown(),
  startTime: number,
  endTime: number,
  samples: numbers,
  timestamps: numbers,
});
const nodeSchema = z.object({
  functionName: z.string(),
  url: z.optional(z.string()),
  lineNumber: number,
  id: number,
  hitCount: z.number(),
  children: z.optional(z.array(z.unknown())),
});

/** The same profile in today's form. */
export function withoutHead(json: JsonObject, name: string): CpuProfile {
  const refusal = notCpuProfile(name);
  const { head, startTime = 0, endTime = 0, samples, timestamps } = shaped(json, schema, refusal);
  const nodes: CpuProfile['nodes'] = [];
  const pending: [node: unknown, parent?: number][] = [[head]];
  for (const [given, parent] of pending) {
    const node = shaped(given, nodeSchema, refusal);
    const { functionName, url, lineNumber = 0, id = -1 - nodes.length, hitCount } = node;
    requireHeap(name, 4);
    nodes.push({
      id,
      parent,
      hitCount,
      callFrame: { functionName, url, lineNumber: lineNumber - 1 },
    });
    for (const child of node.children ?? []) pending.push([child, id]);
  }
  // The seconds may be whole ones, and so say less than the samples' own times.
  const [first = 1e6 * startTime, last = 1e6 * endTime] = [timestamps?.at(0), timestamps?.at(-1)];
  const hasSamples = samples !== undefined && samples.length > 0;
  return {
    nodes,
    startTime: first,
    endTime: last,
    samples: hasSamples ? samples : undefined,
    timeDeltas: timestamps?.map((time, at) => (at === 0 ? 0 : time - timestamps[at - 1])),
  };
}
