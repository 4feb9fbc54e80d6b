/** What every importer fills: stacks and values as the file has them, with nothing looked up. */
import { elfAddress, fileOffset, type Placement } from '../../bytes/addresses.ts';
import type { MappedRange } from '../../elf/placement.ts';
import { Column } from '../../support/columns.ts';
import { UserError } from '../../support/errors.ts';
import { requireHeap } from '../../support/heap.ts';
import { Budget, LIMITS, requireWithin } from '../../support/limits.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import {
  NO_PARENT,
  NO_STACK,
  type Label,
  type ProfileFacts,
  type SampleType,
} from '../model/stack-profile.ts';

const SUBJECT = 'The profile';

/** Text can spell any number, and sums and exports need one that is finite. */
function requireIn64Bits(value: unknown, what: string): void {
  if (typeof value !== 'number' || Math.abs(value) <= 2 ** 64) return;
  throw new UserError(
    `${SUBJECT} has ${value} as ${what}, which does not fit 64 bits.`,
    'Correct or delete it.',
  );
}

export interface ParsedMapping extends MappedRange {
  path: string;
  buildId: string | null;
  /** Only our own exports say these. */
  elfType?: string;
  segment?: Placement;
  isInferred?: boolean;
  /** Only its path is known, so it places no address and no file can add to its names. */
  isPathOnly?: boolean;
}

/** A mapping whose addresses are ELF addresses already. */
export function unadjusted(path: string, buildId: string | null): ParsedMapping {
  const segment = { offset: fileOffset(0), address: elfAddress(0) };
  return { start: 0n, end: 2n ** 64n - 1n, offset: 0n, path, buildId, segment };
}

/** One of the two runs in differential folded stacks. */
export type RunName = 'before' | 'after';

export interface ParsedLocation {
  address: bigint | null;
  mapping: ParsedMapping | null;
  /** Innermost first; none if it came without a name. */
  frames: SourceFrame[];
  /** For each of them, the line at which its function starts, or 0. */
  startLines?: number[];
  /** What the profiled server calls it. */
  remoteName?: string;
}

export class ParsedProfile {
  /** Such as `a pprof profile`. */
  readonly format: string;
  readonly sampleTypes: SampleType[];
  defaultType: number;
  readonly facts: ProfileFacts = {};
  readonly warnings: string[] = [];
  /** The events whose samples the first type counts together, if there are several. */
  mixedEvents: string[] | undefined;
  /** It was read from a file of two runs, and is this one alone. */
  run: RunName | undefined;
  /** The main binary, where the format says which that is. */
  program: ParsedMapping | undefined;
  /** Names that pprof takes as they are, where it would shorten others. Only for `dropFrames`. */
  readonly finalNames = new Set<string>();
  readonly locations: ParsedLocation[] = [];
  readonly stacks = new PrefixTree();
  readonly stack = new Column(Int32Array);
  /** For each sample in turn, one of each type. */
  readonly values = new Column(Float64Array);
  readonly labels = new Map<number, Label[]>();
  /** Whoever adds to `stacks` pays for the frames of each new node. */
  readonly frames = new Budget(LIMITS.distinctFrames, SUBJECT);
  private readonly byAddress = new Map<bigint, number>();
  private readonly byPath = new Map<string, ParsedMapping>();

  /** As in pprof, the last type is the default. */
  constructor(format: string, ...types: [name: string, unit: string][]) {
    this.format = format;
    this.sampleTypes = types.map(([name, unit]) => ({ name, unit }));
    this.defaultType = types.length - 1;
  }

  addFacts(facts: ProfileFacts): void {
    requireIn64Bits(facts.period, 'its period');
    requireIn64Bits(facts.durationNanos, 'its duration');
    Object.assign(this.facts, facts);
  }

  addLocation(location: ParsedLocation): number {
    requireWithin(LIMITS.tableEntries, this.locations.length + 1, SUBJECT);
    requireHeap(SUBJECT, 1 + location.frames.length);
    return this.locations.push(location) - 1;
  }

  /** For a format that says which binary a function is in, but not where. */
  mappingCalled(path: string): ParsedMapping {
    const mapping = this.byPath.get(path) ?? { ...unadjusted(path, null), isPathOnly: true };
    this.byPath.set(path, mapping);
    return mapping;
  }

  findLocation(address: bigint): ParsedLocation | undefined {
    return this.locations[this.byAddress.get(address) ?? -1];
  }

  /** The address is taken modulo 2^64, so that a byte before 0 is the highest. */
  locationAt(given: bigint): number {
    const address = BigInt.asUintN(64, given);
    let id = this.byAddress.get(address);
    if (id === undefined) {
      id = this.addLocation({ address, mapping: null, frames: [] });
      this.byAddress.set(address, id);
    }
    return id;
  }

  framesAt(id: number): number {
    return (id >= 0 && this.locations[id].frames.length) || 1;
  }

  requireDepth(depth: number): void {
    requireWithin(LIMITS.stackDepth, depth, SUBJECT);
  }

  /** The stack in which `caller` calls a location. */
  extend(caller: number, id: number): number {
    const { size } = this.stacks;
    const stack = this.stacks.child(caller, id);
    if (stack === size) this.frames.spend(this.framesAt(id));
    return stack;
  }

  addSample(leafFirst: number[], values: number[], labels: Label[] = []): void {
    this.requireDepth(leafFirst.length);
    const extend = (stack: number, id: number): number => this.extend(stack, id);
    const ids = leafFirst.length > 0 ? leafFirst : [NO_STACK];
    this.addSampleAt(ids.reduceRight(extend, NO_PARENT), values, labels);
  }

  addSampleAt(stack: number, values: Iterable<number>, labels: Label[] = []): void {
    const sample = this.stack.push(stack);
    requireWithin(LIMITS.samples, sample + 1, SUBJECT);
    requireHeap(SUBJECT, labels.length);
    for (const value of values) {
      requireIn64Bits(value, 'the value of a sample');
      this.values.push(value);
    }
    for (const { value } of labels) requireIn64Bits(value, 'the label of a sample');
    if (labels.length > 0) this.labels.set(sample, labels);
  }

  value(sample: number, type: number): number {
    return this.values.values[sample * this.sampleTypes.length + type];
  }

  /** The sum of one type over all samples. */
  total(type: number): number {
    let sum = 0;
    for (let sample = 0; sample < this.stack.length; sample++) sum += this.value(sample, type);
    return sum;
  }
}
