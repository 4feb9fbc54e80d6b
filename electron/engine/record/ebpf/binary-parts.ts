/** Makes the parts of one binary's table, and knows which of them the kernel has. */
import type { Binary } from '../../binary/binary.ts';
import { PF } from '../../elf/elf-headers.ts';
import { DeltaList } from '../../inspect/deltas.ts';
import type { LabelPlan } from '../../runtimes/labels/plan.ts';
import { planLabels } from '../../runtimes/plan-labels.ts';
import { attempt, UserError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import { encodeInferredPart } from './inferred-part.ts';
import { FIRST_INFERRED_PART, INFERRED_PART_BYTES, PART_BYTES } from './protocol.ts';
import { entryFor, readParts, type Parts } from './table-cache.ts';
import { encodePart } from './table-part.ts';

export const isInferred = (part: number): boolean => part >= FIRST_INFERRED_PART;

export class BinaryParts {
  /** From 1. */
  readonly id: number;
  readonly binary: Binary;
  readonly plan: LabelPlan;
  /** The parts that hold code. */
  readonly codeParts: number[];
  /** The parts that the kernel has, or has been refused. */
  readonly settled = new Set<number>();
  /** Whether a process has mapped it, as against its having been foreseen. */
  isMapped = false;
  private readonly demand = new Map<number, number>();
  private readonly made: Parts = new Map();
  private cached: Parts | undefined;
  private entry: string | undefined;
  private opening: Work<void> | undefined;
  private list: DeltaList | undefined;

  constructor(id: number, binary: Binary) {
    this.id = id;
    this.binary = binary;
    this.plan = planLabels(binary);
    const { loads, source } = binary.elf;
    const parts = loads
      .filter(({ flags }) => flags & PF.X)
      .flatMap(({ start, fileSize }) => {
        const end = start + Math.min(fileSize, source.size);
        const [first, last] = [start, end - 1].map((at) => Math.floor(at / PART_BYTES));
        return Array.from({ length: last - first + 1 }, (_, index) => first + index);
      });
    this.codeParts = [...new Set(parts)].filter((part) => !isInferred(part));
  }

  /**
   * Counts a sample that lacked a part, and says whether it is the one that makes the part worth
   * making. Inference may search all of the code first, which a stray sample does not justify.
   */
  tipsDemand(part: number): boolean {
    const samples = (this.demand.get(part) ?? 0) + 1;
    this.demand.set(part, samples);
    return samples === (isInferred(part) ? Math.max(1, this.codeParts.length) : 1);
  }

  get wasLacked(): boolean {
    return this.demand.size > 0;
  }

  private readCache(): Parts {
    this.entry = attempt(() => entryFor(this.binary));
    return this.entry === undefined ? new Map<number, Uint8Array>() : readParts(this.entry);
  }

  /** Has a part ready, unless that fails or the deadline passes first. Returns its size. */
  *prepare(part: number, deadline: number): Work<number> {
    const cached = (this.cached ??= this.readCache()).get(part);
    if (cached) return cached.length;
    for (const work = this.make(part); performance.now() < deadline; yield 0) {
      const step = attempt(() => work.next());
      if (step === undefined) break;
      if (step.done) return step.value.length;
    }
    return 0;
  }

  /** The parts that need no making. Call it once. */
  *takeReady(): Generator<[part: number, table: Uint8Array, isCached: boolean]> {
    for (const [part, table] of this.cached ?? this.readCache()) yield [part, table, true];
    this.cached = undefined;
    for (const [part, table] of this.made) yield [part, table, false];
  }

  *make(part: number): Work<Uint8Array> {
    const table = this.made.get(part) ?? (yield* this.encode(part));
    this.made.set(part, table);
    return table;
  }

  private *open(): Work<void> {
    this.list = yield* DeltaList.open(this.binary, { raw: true, keepOverlaps: false });
  }

  private *encode(part: number): Work<Buffer> {
    const { binary } = this;
    if (isInferred(part)) {
      const from = (part - FIRST_INFERRED_PART) * INFERRED_PART_BYTES;
      return yield* encodeInferredPart(binary, from, from + INFERRED_PART_BYTES);
    }
    // Urgent work may interrupt the opening, and then goes on with it.
    for (this.opening ??= this.open(); !this.opening.next().done;) yield 0;
    if (this.list === undefined) throw new UserError('Its tables cannot be listed.');
    return yield* encodePart(binary, this.list, part * PART_BYTES, (part + 1) * PART_BYTES);
  }

  /** What the cache lacks. Nothing is kept of a file that could not be read to the end. */
  get unsaved(): [entry: string, Parts][] {
    const { entry, made, binary } = this;
    if (entry === undefined || made.size === 0) return [];
    const hasFailed = [binary.elf, binary.debugFile].some((elf) => elf?.failures.length);
    return hasFailed ? [] : [[entry, made]];
  }
}
