import { createHash } from 'node:crypto';
import type { Architecture } from '../../arch/rules/architecture.ts';
import { hex } from '../../bytes/addresses.ts';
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

/** Writes into the capture what one runtime's readers have read of its process. */
export class ObjectKeeper implements LiveRuntime {
  readonly arch: Architecture;
  readonly structures: Structures;
  /** The time of the sample in hand. */
  seen = 0;
  private readonly owner: { language: string; pid: number };
  private readonly writer: CaptureWriter;
  private readonly now: () => number;
  private readonly written = new Map<string, { digest: string; intactAt: number }>();
  private readonly results = new Map<string, unknown>();
  private beganAt = 0;

  constructor(
    owner: ObjectKeeper['owner'],
    arch: Architecture,
    structures: Structures,
    writer: CaptureWriter,
    now: () => number,
  ) {
    [this.owner, this.arch, this.structures] = [owner, arch, structures];
    [this.writer, this.now] = [writer, now];
  }

  beginBatch(): void {
    this.results.clear();
    this.beganAt = this.now();
    if (this.written.size >= MOST_KEYS) this.written.clear();
  }

  keep<T>(key: string, read: (structures: Structures) => T): T | undefined {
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
    if (!(outcome instanceof RuntimeFault)) this.write(key, joined(ranges));
    return result;
  }

  private write(key: string, ranges: Range[]): void {
    const reads: EventOf<'runtime-object'>['reads'] = ranges.map(([start, end]) => [
      hex(start),
      this.structures.bytes(start, end - start, 'An object').toString('base64'),
    ]);
    const digest = createHash('sha1').update(reads.join()).digest('base64');
    const last = this.written.get(key);
    this.written.set(key, { digest, intactAt: this.beganAt });
    if (last?.digest === digest) return;
    const later = { ...this.owner, seen: this.seen, since: last?.intactAt ?? 0, time: this.now() };
    this.writer.addEvent({ type: 'runtime-object', key, later, reads });
  }
}
