/** Everything in a capture but the samples. docs/capture-format.md describes each event. */
import * as z from 'zod/mini';
import type { Hex } from '../../bytes/addresses.ts';
import { LARGEST_STACK_COPY } from './sample.ts';

const address = z.custom<Hex>(
  (text) => typeof text === 'string' && /^0x[0-9a-f]{1,16}$/.test(text),
);
const whole = z.number().check(z.nonnegative());
const text = z.string();
const thread = { time: whole, pid: whole, tid: whole };

export const THREAD_STATES = ['running', 'runnable', 'blocked'] as const;
export type ThreadState = (typeof THREAD_STATES)[number];

const sampledEvent = z.object({
  name: text,
  unit: z.enum(['nanoseconds', 'count']),
  /** Its samples hold the kernel's walk of the user stack. */
  hasChain: z.boolean(),
  /** Where the stack is: nowhere, in each sample, in the process's memory, or in single words. */
  stack: z.enum(['none', 'copy', 'memory', 'readings']),
  stackBytes: whole,
  /** The DWARF numbers of those recorded, if not all are. */
  registers: z.optional(z.array(whole)),
  /** Its pc is from an earlier instant than its other registers. */
  isPrecise: z.optional(z.boolean()),
  /** In a wall-clock profile, what the thread was doing for the period that ends at each sample. */
  state: z.optional(z.enum(THREAD_STATES)),
  /** Its stacks are from an earlier sample of the thread. */
  isBorrowed: z.optional(z.boolean()),
  /**
   * Where a period with a state lies, if it does not end at its sample. `after`: the sample is one
   * context switch, and the period is the wait that follows. `unknown`: it is a sum of earlier waits.
   */
  placing: z.optional(z.enum(['after', 'unknown'])),
  /** It is another form of the event with this index, and shares that one's sample type. */
  partOf: z.optional(whole),
  /** Its samples were not taken: they stand for waits in an import, come last, and count only as time. */
  isGap: z.optional(z.boolean()),
  /** The most frames in a chain, where that differs from the recording's limit. */
  chainLimit: z.optional(whole),
});
export type SampledEvent = z.infer<typeof sampledEvent>;

const layoutFacts = z.object({
  version: text,
  /** Where the values came from, as a phrase, and those that came from elsewhere. */
  source: text,
  otherSources: z.optional(z.record(text, text)),
  values: z.record(text, z.int()),
});
export type LayoutFacts = z.infer<typeof layoutFacts>;

const embeddedFile = z.object({ image: whole, size: whole, name: text });
const maybeText = z.nullable(text);

/** Making them takes milliseconds, and only our own captures need them. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the events' types are inferred from it
const makeSchemas = () => ({
  start: z.object({
    arch: z.enum(['x86-64', 'arm64']),
    backend: text,
    startedAt: text,
    kernelRelease: text,
    pid: whole,
    command: z.array(text),
    frequency: whole,
    stackBytes: z.int().check(z.minimum(0), z.maximum(LARGEST_STACK_COPY)),
    /** Nobody chose that size. A copy may be larger, and a stack that outgrows its copy is joined. */
    wholeStacks: z.optional(z.boolean()),
    /** Its samples may hold words that a runtime asked for. */
    readsRuntimes: z.optional(z.boolean()),
    kernel: z.boolean(),
    /** Kernel time was asked for, and the user had no right to it. */
    kernelRefused: z.optional(z.boolean()),
    chainLimit: whole,
    events: z.optional(z.array(sampledEvent)),
  }),
  fork: z.object({ ...thread, parentPid: whole, parentTid: whole }),
  name: z.object({ ...thread, name: text, exec: z.boolean() }),
  mapping: z.object({
    time: whole,
    pid: whole,
    start: address,
    end: address,
    offset: address,
    path: text,
    image: z.optional(whole),
    segment: z.optional(z.object({ offset: address, address })),
    problem: z.optional(text),
    /** It is not mapped from the binary, but holds the same bytes. */
    isCopy: z.optional(z.boolean()),
  }),
  image: z.object({
    id: whole,
    path: text,
    buildId: z.nullable(text),
    elfType: text,
    base: address,
    size: whole,
    stamp: z.nullable(text),
    modified: z.optional(z.number()),
    readFrom: text,
  }),
  kept: z.object({
    image: whole,
    role: z.enum(['binary', 'debug', 'dwarf']),
    path: text,
    size: whole,
    stamp: text,
    /** The id of its blocks in the capture, or else its name in the store. */
    blocks: z.optional(whole),
    entry: z.optional(z.string().check(z.regex(/^[0-9a-f]{1,128}-[0-9a-f]{64}$/))),
  }),
  file: z.object({
    id: whole,
    path: text,
    buildId: maybeText,
    goBuildId: z.optional(text),
    layout: z.optional(text),
    /** The file that it lies inside, and where. */
    within: z.optional(z.object({ path: text, start: whole })),
    olderThan: z.optional(z.number()),
    /** For a vDSO without an id: that of a kernel of this release may stand in. */
    kernelRelease: z.optional(text),
    untouched: z.optional(z.object({ inode: text, since: z.number() })),
  }),
  digest: z.object({ image: whole, sha256: text }),
  embedding: z.object({ image: whole, size: whole }),
  bundled: z.object({
    image: whole,
    file: z.optional(embeddedFile),
    debugFile: z.optional(embeddedFile),
    unavailable: z.optional(z.object({ code: z.enum(['binary-missing', 'binary-changed']), text })),
    caveat: z.optional(text),
    sourceWarnings: z.array(text),
  }),
  frames: z.object({
    image: whole,
    offset: z.number(),
    frames: z
      .array(z.object({ function: maybeText, file: maybeText, line: z.nullable(z.number()) }))
      .check(z.minLength(1)),
  }),
  memory: z.object({ start: address, size: whole, image: z.optional(whole) }),
  'jit-source': z.object({
    id: whole,
    time: whole,
    pid: whole,
    format: z.enum(['perf-map', 'jitdump']),
    path: text,
  }),
  'jit-code': z.object({
    source: whole,
    start: address,
    size: whole,
    name: text,
    time: z.optional(whole),
    lines: z.optional(z.array(z.tuple([whole, whole, text]))),
  }),
  code: z.object({
    pid: whole,
    /** When a sample met it, which tells of which of the process's programs it is. */
    seen: whole,
    /** It was written at some moment between these two. */
    since: whole,
    time: whole,
    start: address,
    bytes: text,
  }),
  runtime: z.object({
    time: whole,
    pid: whole,
    language: text,
    image: z.optional(whole),
    /** It has one of these two. */
    layout: z.optional(layoutFacts),
    problem: z.optional(text),
  }),
  'runtime-object': z.object({
    key: text,
    /** Absent if a sampler read it at a sample's instant. Its key then holds in every process. */
    later: z.optional(
      z.object({ language: text, pid: whole, seen: whole, since: whole, time: whole }),
    ),
    /** Where its reader starts, if the key does not say. */
    root: z.optional(address),
    reads: z.array(z.tuple([address, text])),
  }),
  /** It has no text if the file had changed since its process began. */
  script: z.object({ path: text, text: z.optional(text) }),
  'kernel-symbol': z.object({ start: address, end: address, name: text }),
  labels: z.object({ id: whole, pairs: z.array(z.tuple([text, text])) }),
  'label-source': z.object({ path: text, kind: text, used: maybeText, agree: z.boolean(), text }),
  'ebpf-table': z.object({
    path: text,
    bytes: whole,
    isRefused: z.boolean(),
    isInferred: z.optional(z.boolean()),
    isCached: z.optional(z.boolean()),
  }),
  'ebpf-totals': z.object({
    budgetBytes: whole,
    samples: whole,
    frames: whole,
    nanoseconds: whole,
  }),
  /** Totals since the recording began. Times are in nanoseconds. */
  'cpu-time': z.object({
    time: whole,
    used: whole,
    sampled: whole,
    /** The parts of `used` that the sampler's clock saw, and that are known to be the kernel's. */
    followed: whole,
    system: whole,
    /** How long no thread wanted a CPU. */
    asleep: whole,
    tasks: whole,
    wasThrottled: z.boolean(),
    cpus: whole,
    highestRate: z.optional(whole),
  }),
  /** What a snapshot or a core shows of a thread, beside its stack. */
  'thread-state': z.object({
    tid: whole,
    /** The id that it has inside its container. */
    ownTid: z.optional(whole),
    state: text,
    call: maybeText,
    arguments: z.array(address),
    /** The 32-bit words at the futex that it waits on, read while it was still waiting. */
    futex: z.optional(z.array(whole)),
  }),
  /** Those of a wall-clock profile that were blocked throughout. */
  'idle-threads': z.object({ tids: z.array(whole) }),
  lost: z.object({ time: whole, count: whole }),
  note: z.object({ text }),
  end: z.object({ time: whole, reason: text }),
});

type Schemas = ReturnType<typeof makeSchemas>;
export type EventOf<Type extends keyof Schemas> = { type: Type } & z.infer<Schemas[Type]>;
export type CaptureEvent = { [Type in keyof Schemas]: EventOf<Type> }[keyof Schemas];

let made: Schemas | undefined;
const envelopes = z.array(z.object({ type: text }));

/** Undefined if they are malformed. Events of a type that a later release added are passed over. */
export function parseEvents(json: string): CaptureEvent[] | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(json);
  } catch {
    return undefined;
  }
  // Unlike parsing, validating stops at the first of what may be millions of faults.
  if (!z.validate(envelopes, parsed)) return undefined;
  const schemas = (made ??= makeSchemas());
  const known = parsed.filter(({ type }) => Object.hasOwn(schemas, type));
  const valid = known.every((event) => z.validate(schemas[event.type as keyof Schemas], event));
  return valid ? (known as CaptureEvent[]) : undefined;
}
