import type { Architecture } from '../../arch/rules/architecture.ts';
import { hex, WORD_RANGE } from '../../bytes/addresses.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import { Structures } from '../../process/runtime/structures.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import type { EventOf } from '../../process/samples/events.ts';
import type { LiveRuntime } from '../../unwind/language.ts';

/** Past this many, the keys are forgotten, and objects are written again. */
export const MOST_KEYS = 1 << 19;
/** An event must fit in a chunk, as base64. */
const LARGEST_OBJECT = 8 << 20;

type Range = [start: number, end: number];

/** Ranges that touch become one. */
function joined(ranges: Range[]): Range[] {
  const all: Range[] = [];
  for (const [start, end] of ranges.sort((a, b) => a[0] - b[0])) {
    const last = all.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else all.push([start, end]);
  }
  return all;
}

/** 53 bits, from two multiplying hashes. Most objects are a few words, for which setting up SHA-1 costs too much. */
function digestOf(memory: TargetMemory, ranges: Range[]): number {
  let [low, high] = [0, 0];
  const mix = (value: number): void => {
    low = Math.imul(low ^ (low >>> 15) ^ value, 0x9e3779b1);
    high = Math.imul((high ^ (high >>> 13)) + value, 0x85ebca6b);
  };
  for (const [start, end] of ranges) {
    [start | 0, (start / WORD_RANGE) | 0, end - start].forEach(mix);
    const view = memory.read(start, end - start);
    if (view === undefined) continue;
    let at = 0;
    for (; at + 4 <= view.byteLength; at += 4) mix(view.getInt32(at, true));
    for (; at < view.byteLength; at++) mix(view.getUint8(at));
  }
  return (high >>> 11) * WORD_RANGE + (low >>> 0);
}

/** Writes into the capture what one runtime's readers have read of its process. */
export class ObjectKeeper implements LiveRuntime {
  readonly arch: Architecture;
  readonly structures: Structures;
  readonly generated: LiveRuntime['generated'];
  readonly claim: LiveRuntime['claim'];
  readonly needsCopy: LiveRuntime['needsCopy'];
  batch = 0;
  /** The time of the sample in hand. */
  seen = 0;
  writes = 0;
  private readonly owner: { language: string; pid: number };
  private readonly writer: CaptureWriter;
  private readonly now: () => number;
  private readonly written = new Map<string, { digest: number; intactAt: number }>();
  private readonly results = new Map<string, unknown>();
  private beganAt = 0;

  constructor(
    owner: ObjectKeeper['owner'],
    arch: Architecture,
    structures: Structures,
    writer: CaptureWriter,
    now: () => number,
    { generated, claim, needsCopy }: Pick<ObjectKeeper, 'generated' | 'claim' | 'needsCopy'>,
  ) {
    [this.owner, this.arch, this.structures] = [owner, arch, structures];
    [this.writer, this.now] = [writer, now];
    [this.generated, this.claim, this.needsCopy] = [generated, claim, needsCopy];
  }

  beginBatch(): void {
    this.batch++;
    this.results.clear();
    this.beganAt = this.now();
    if (this.written.size >= MOST_KEYS) this.written.clear();
  }

  keep<T>(key: string, read: (structures: Structures) => T, root?: number): T | undefined {
    if (this.results.has(key)) return this.results.get(key) as T | undefined;
    const { memory } = this.structures;
    const ranges: Range[] = [];
    let size = 0;
    const watched: TargetMemory = {
      when: memory.when,
      read(address, length) {
        const view = (size += length) <= LARGEST_OBJECT ? memory.read(address, length) : undefined;
        if (view) ranges.push([address, address + length]);
        return view;
      },
    };
    const outcome = orFault(() => read(this.structures.over(watched)));
    const result = outcome instanceof RuntimeFault ? undefined : outcome;
    this.results.set(key, result);
    if (!(outcome instanceof RuntimeFault)) this.write(key, joined(ranges), root);
    return result;
  }

  append<T>(key: string, read: (structures: Structures) => T, root?: number): T | undefined {
    this.results.delete(key);
    this.written.delete(key);
    return this.keep(key, read, root);
  }

  noteGone(key: string): void {
    if (this.written.has(key)) this.write(key, [], undefined);
  }

  private write(key: string, ranges: Range[], root: number | undefined): void {
    const { memory } = this.structures;
    const digest = digestOf(memory, ranges);
    const last = this.written.get(key);
    this.written.set(key, { digest, intactAt: this.beganAt });
    if (last?.digest === digest) return;
    this.writes++;
    const reads: EventOf<'runtime-object'>['reads'] = ranges.map(([start, end]) => {
      const view = memory.read(start, end - start);
      const bytes = view && Buffer.from(view.buffer, view.byteOffset, view.byteLength);
      return [hex(start), bytes?.toString('base64') ?? ''];
    });
    const later = { ...this.owner, seen: this.seen, since: last?.intactAt ?? 0, time: this.now() };
    this.writer.addEvent({
      type: 'runtime-object',
      key,
      later,
      root: root === undefined ? root : hex(root),
      reads,
    });
  }
}
