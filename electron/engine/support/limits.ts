/** What an input may ask of us. docs/limits.md lists the figures. */
import { UserError } from './errors.ts';
import { grouped } from './text.ts';

const MIB = 2 ** 20;
const GIB = 2 ** 30;

export interface Limit {
  most: number;
  /** Follows the figure in a message. */
  of: string;
  remedy: string;
}

const DAMAGED = 'No tool writes that, so it is likely to be damaged.';
const SHORTER = 'Profile for less time, or less often.';
const DECOMPRESS = 'Run `objcopy --decompress-debug-sections` on the file.';

function limit(most: number, of: string, remedy = DAMAGED): Limit {
  return { most, of, remedy };
}

export const LIMITS = {
  unpackedRecording: limit(16 * GIB, 'bytes once unpacked', 'Unpack it with gunzip first.'),
  inflatedSection: limit(GIB, 'bytes once inflated', DECOMPRESS),
  miniDebugInfo: limit(256 * MIB, 'bytes once inflated'),
  zstdWindow: limit(128 * MIB, 'bytes in a zstd window', 'Compress it without --long.'),

  record: limit(256 * MIB, 'bytes in one record'),
  segments: limit(2048, 'segments'),
  coreSegments: limit(2 ** 21, 'segments'),
  sections: limit(2 ** 20, 'sections'),
  nameBytes: limit(MIB, 'bytes in a name'),
  demangledBytes: limit(MIB / 4, 'bytes in a demangled name'),
  sectionNames: limit(64 * MIB, 'bytes of section names'),
  aliasNames: limit(64 * MIB, 'bytes of names for one address'),

  cieBytes: limit(4096, 'bytes in a CIE'),
  expressionBytes: limit(1024, 'bytes of expressions in one rule'),
  expressionSteps: limit(1000, 'operations'),
  savedStates: limit(4096, 'saved states'),
  damagedRecords: limit(1000, 'damaged records'),
  inlining: limit(1024, 'inlined calls at one address'),

  events: limit(16_384, 'sampled events'),
  perfParts: limit(8192, 'files in the folder of a recording'),
  eventIds: limit(8_000_000, 'ids of events'),

  profileBytes: limit(GIB, 'bytes for a profile', SHORTER),
  lineBytes: limit(64 * MIB, 'bytes in a line'),
  mapVariables: limit(64 * MIB, 'bytes of substituted variables'),
  pprofEntry: limit(4 * MIB, 'bytes in one entry'),
  samples: limit(16_000_000, 'samples', SHORTER),
  tableEntries: limit(8_000_000, 'locations, functions, mappings or strings', SHORTER),
  sampleTypes: limit(256, 'sample types'),
  stackDepth: limit(2 ** 20, 'frames in a stack'),
  treeDepth: limit(8192, 'levels in a tree of calls'),
  distinctFrames: limit(2 ** 26, 'frames in distinct stacks', SHORTER),
  symbolAnswer: limit(16 * MIB, 'bytes of names', 'Use --symbolize local.'),
  jsonBytes: limit(256 * MIB, 'bytes of JSON', SHORTER),
  jsonDepth: limit(64, 'levels of JSON'),
  jsonValues: limit(32_000_000, 'JSON values', SHORTER),
  jsonContainers: limit(8_000_000, 'JSON objects and arrays', SHORTER),
} satisfies Record<string, Limit>;

/** Each allows `free`, and `each` more for every byte of the file. */
export const RATIOS = {
  gzip: {
    free: 32 * MIB,
    each: 256,
    of: 'bytes once unpacked',
    remedy: 'Unpack it with gunzip first.',
  },
  section: { free: 32 * MIB, each: 256, of: 'bytes once inflated', remedy: DECOMPRESS },
  miniDebugInfo: { free: 32 * MIB, each: 64, of: 'bytes once inflated' },
  history: { free: 32 * MIB, each: 256, of: 'bytes of mappings, names and other events' },
  perfRecords: {
    free: 64 * MIB,
    each: 8192,
    of: 'bytes once decompressed',
    remedy: 'Record without -z, or with a smaller stack copy.',
  },
  samples: { free: 1_000_000, each: 64, of: 'samples' },
  rereading: { free: MIB, each: 16, of: 'bytes read, as its records overlap' },
  rows: { free: 1_000_000, each: 2, of: 'rows, as its records overlap' },
} satisfies Record<string, Ratio>;

export interface Ratio {
  free: number;
  each: number;
  of: string;
  remedy?: string;
}

export function limitFor({ free, each, of, remedy }: Ratio, size: number): Limit {
  return limit(free + each * size, `${of}, given its ${grouped(size)} bytes`, remedy);
}

/** Finishes the sentence "It is …". */
export function overLimit({ most, of }: Limit): string {
  return `over the limit of ${grouped(most)} ${of}`;
}

/** `name` starts the message, and so must say where. */
export function requireWithin(bound: Limit, amount: number, name: string): void {
  if (amount > bound.most) throw new UserError(`${name} is ${overLimit(bound)}.`, bound.remedy);
}

/** A limit on a sum that grows as an input is read. */
export class Budget {
  private readonly bound: Limit;
  private readonly name: string;
  private spent = 0;

  constructor(bound: Limit, name: string) {
    this.bound = bound;
    this.name = name;
  }

  spend(amount: number): void {
    requireWithin(this.bound, (this.spent += amount), this.name);
  }
}
