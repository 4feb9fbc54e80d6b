/**
 * What `import … from 'unspool'` gives. It is a promise to users' scripts: add to it, and never
 * rename or remove. The build ships this file as it is, and the compiler holds the engine to it.
 * Results have the fields of the commands' `--json`, which docs/commands.md explains.
 */

/** Opens a capture, a perf.data, a core, another tool's profile, or the URL of a pprof server. */
export declare function open(input: string, options?: OpenOptions): Promise<Profile>;
/** Opens an x86-64 or arm64 ELF file, with its debug files. */
export declare function openBinary(path: string, options?: LookupOptions): Promise<Binary>;
/** Samples a command or a process into a capture, and resolves when the recording has ended. */
export declare function record(options: RecordOptions): Promise<Recording>;
/** The stack of every thread of a process now, or of a core or a saved snapshot. */
export declare function stacks(options: SnapshotOptions): Promise<Snapshot>;

/** An exact 64-bit value. `BigInt(hex)` gives its number. */
export type Hex = `0x${string}`;
export type Unwinder = 'auto' | 'dwarf' | 'fp' | 'kernel-fp';
export type TableSource = 'pclntab' | 'eh_frame' | 'debug_frame' | 'sframe';

export interface LookupOptions {
  /** Tried before each recorded path. */
  sysroot?: string;
  /** Searched for binaries and debug files by build id. */
  debugDirs?: readonly string[];
  /** Servers to ask, in place of those in DEBUGINFOD_URLS. */
  debuginfod?: readonly string[];
}

export interface OpenOptions extends LookupOptions {
  /** Names come from files, from the URL's server, or from nowhere. */
  symbolize?: 'local' | 'remote' | 'none';
  /** The program, for a profile's addresses that are in no mapping. */
  binary?: string;
  /** For a URL: the seconds to wait beyond the profile's own time, and the megabytes to accept. */
  timeout?: number;
  maxSize?: number;
  /** How long the server is to sample. */
  seconds?: number;
  /** PEM files: the server's authority, and a client's certificate with its key. */
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
}

export interface UnwindOptions {
  /** The default is `auto`. */
  unwinder?: Unwinder;
}

export interface SampleOptions extends UnwindOptions {
  /** What to add up, such as `alloc_space`. */
  sampleType?: string;
  /** Only samples that have each of these keys, with that value or one of those values. */
  labels?: Readonly<Record<string, string | readonly string[]>>;
}

export interface StackOptions extends SampleOptions {
  /** Inlined functions are frames of their own, unless this is false. */
  inline?: boolean;
  /** `native` hides the frames of Python, Java and JavaScript, and `language` their runtimes' own. */
  frames?: 'all' | 'native' | 'language';
  /** Starts each stack with these labels. */
  groupBy?: readonly string[];
}

export interface Profile {
  readonly sampleCount: number;
  /** Each distinct stack. One that reached no root starts with `[incomplete]`. */
  stacks(options?: StackOptions): Promise<Stack[]>;
  /** Every function, by falling cost of its own. */
  functions(options?: StackOptions): Promise<FunctionCost[]>;
  /** How many stacks are proven, guessed and broken, and why they end. */
  health(options?: UnwindOptions): Promise<Health>;
  /** How each frame of a sample was found and named. Samples count from 0. */
  explain(sample: number, options?: UnwindOptions): Promise<Explanation | ImportedExplanation>;
  /** Sets a frame-pointer walk against the tables, and ranks the culprits. */
  compare(options?: { against?: 'fp' | 'kernel-fp' }): Promise<Comparison>;
  labels(options?: SampleOptions): Promise<LabelKey[]>;
  /** Where each module's names were sought, and what their lack costs. */
  modules(options?: SampleOptions): Promise<ModuleReport[]>;
  /** A `capture` holds its binaries, and so opens on any machine. */
  export(
    format: 'folded' | 'pprof' | 'speedscope' | 'svg' | 'capture',
    path: string,
    options?: StackOptions,
  ): Promise<void>;
  /** All that the commands would have warned of, for the questions so far. */
  warnings(): string[];
  /** Lets go of its files, once the questions under way have their answers. */
  close(): Promise<void>;
}

export interface Stack {
  /** Root first. */
  frames: string[];
  /** Its weight, in the sample type. */
  samples: number;
}

export interface Cost {
  /** As the leaf, and anywhere on the stack. */
  self: number;
  total: number;
}

export interface FunctionCost extends Cost {
  function: string;
  module: string;
}

export interface Stop {
  /** One of those in docs/stop-reasons.md. */
  code: string;
  complete: boolean;
  message: string;
  remedy: string | null;
  /** Bytes of stack, where the copy fell short. */
  needed?: number;
  had?: number;
}

export interface Gap {
  /** One of those in docs/runtimes.md. */
  code: string;
  message: string;
}

export interface Health {
  samples: number;
  complete: number;
  /** Complete, with a table behind every step. The other complete stacks are guessed. */
  proven: number;
  userSamples: number;
  userComplete: number;
  /** Those with at least one guessed step. */
  guessed: number;
  /** Those of them that were continued beyond their stack copy. */
  joined: number;
  lost: number;
  /** What the target and its children used, and what the samples stand for. Null if not measured. */
  cpuSeconds: { used: number; sampled: number } | null;
  /** Largest first. `example` is a sample to explain. */
  stops: (Stop & {
    samples: number;
    proven: number;
    userSamples: number;
    example: number;
    depth: number;
  })[];
  ebpf: { completeInKernel: number; finishedLater: number; checked: number; agreed: number } | null;
  /** For each of Python, Java and JavaScript: its samples, and those that lack some of its frames. */
  languages: {
    language: string;
    version: string | null;
    source: string | null;
    samples: number;
    gaps: (Gap & { samples: number; example: number })[];
  }[];
}

export interface SourceFrame {
  function: string | null;
  file: string | null;
  line: number | null;
}

export interface Symbolization {
  module: string;
  path: string;
  address: Hex | null;
  mapping: { start: Hex; end: Hex; offset: Hex } | null;
  segment: { offset: Hex; address: Hex; inferred: boolean } | null;
  bias: Hex | null;
  elfAddress: Hex | null;
  function: string | null;
  nameSource: string | null;
  nameFile: string | null;
  aliases: string[];
  lineFile: string | null;
  /** Any inlined functions, innermost first, and then the one that holds them. */
  frames: SourceFrame[];
}

/** One value worked out on the way to the caller. */
export interface Step {
  /** `cfa`, `ra`, or a register's name. */
  target: string;
  rule: string;
  arithmetic: string;
  value: Hex | null;
  reads: { address: Hex; value: Hex }[];
  operations: { operation: string; stack: Hex[] }[];
  note?: string;
}

export interface Frame {
  name: string;
  function: string | null;
  nameSource: string | null;
  module: string;
  path: string;
  address: Hex;
  elfAddress: Hex;
  lookupAddress: Hex;
  isReturnAddress: boolean;
  /** How its caller was sought; null if there was no way. */
  method: string | null;
  guess: boolean;
  decision: string;
  warning: string | null;
  row: Row | null;
  steps: Step[];
  registers: Record<string, Hex>;
  symbolization: Symbolization;
  /** For a frame of Python, Java or JavaScript. */
  runtime?: {
    language: string;
    version: string;
    /** The native frame that it is. Null if it only runs inside one; its addresses are then 0x0. */
    standsFor: string | null;
    reason: string;
    reads: {
      field: string;
      address: Hex;
      offset: number | null;
      source: string | null;
      value: string;
      when: 'instant' | 'later' | 'core';
    }[];
  };
}

export interface Explanation {
  sample: {
    index: number;
    /** Seconds since the recording began. */
    time: number;
    pid: number;
    tid: number;
    thread: string;
    cpu: number;
    mode: 'user' | 'kernel';
    stackBytes: number;
    /** In a wall-clock profile. A stack that `isBorrowed` is that of an earlier sample, and so a guess. */
    wall?: { state: 'running' | 'runnable' | 'blocked'; seconds: number; isBorrowed: boolean };
  };
  unwinder: Unwinder;
  kernelFrames: { name: string; address: Hex }[];
  /** The user-space frames, innermost first. */
  frames: Frame[];
  omittedFrames: number;
  stop: Stop;
  /** Why it lacks some of a language's frames. */
  gap?: Gap & { language: string };
}

/** Another tool unwound the sample, so only its names are explained. */
export interface ImportedExplanation {
  sample: {
    index: number;
    values: { name: string; unit: string; value: number }[];
    labels: { key: string; value: string | number; unit?: string }[];
  };
  frames: { name: string; symbolization: Symbolization }[];
  /** Test this to tell the two kinds apart. */
  stop?: undefined;
}

export interface Blame {
  module: string;
  samples: number;
  /** A sample to explain, and the frame in it, counted from the leaf. */
  example: number;
  frame: number;
}

export interface Comparison {
  samples: number;
  agree: number;
  withoutStartUp: number;
  undecided: number;
  silent: number;
  culprits: (Blame & { function: string; cause: string; message: string; remedy: string })[];
  modules: (Blame & { path: string; functions: number; repairs: number; remedy: string })[];
  doubts: (Blame & { function: string; reason: string; message: string; remedy: string | null })[];
}

export interface LabelKey {
  key: string;
  samples: number;
  weight: number;
  /** Heaviest first. */
  values: { value: string; samples: number; weight: number }[];
}

export interface ModuleReport extends Cost {
  name: string;
  path: string;
  kind: string;
  buildId: string | null;
  file: string | null;
  debugFile: string | null;
  unnamed: Cost;
  unplaced: Cost;
  unavailable: { code: string; text: string } | null;
  missing: string[];
  looked: { place: string; outcome: string }[];
}

export interface RowOptions {
  /** This table alone, or the rules that would be guessed from the code. */
  source?: TableSource | 'inferred';
  /** Equal neighbours are not joined. */
  raw?: boolean;
}

/** An ELF address, as objdump prints it. A string is read as hexadecimal. */
export type Address = bigint | number | string;

export interface Binary {
  sections(): Promise<Sections>;
  /** All rows, or those of the functions that have `function` in their names. */
  rows(options?: RowOptions & { function?: string }): Promise<Row[]>;
  /** Null where no rule covers the address. */
  rowAt(address: Address, options?: RowOptions): Promise<Row | null>;
  /** Any functions inlined at the address, innermost first, and then the one that holds them. */
  symbolize(address: Address): Promise<SourceFrame[]>;
  /** Looks for faults in the tables. */
  check(options?: { source?: TableSource }): Promise<Check>;
  warnings(): string[];
  close(): Promise<void>;
}

/** How to find the caller from `start` up to `end`, in readelf's spelling. */
export interface Row {
  start: Hex;
  end: Hex;
  cfa: string;
  ra: string;
  fp: string;
  source: string;
}

export interface Sections {
  file: string;
  size: number;
  arch: string;
  type: string;
  entry: Hex;
  buildId: string | null;
  goBuildId: string | null;
  goVersion: string | null;
  interpreter: string | null;
  debugFile: string | null;
  sections: {
    name: string;
    type: string;
    flags: string;
    address: Hex;
    offset: Hex;
    size: number;
  }[];
  segments: {
    type: string;
    flags: string;
    offset: Hex;
    address: Hex;
    fileSize: number;
    memorySize: number;
    alignment: number;
  }[];
  tables: { source: TableSource; file: string; fileOffset: Hex | null; size: number }[];
  unwind: Record<string, boolean>;
  debug: Record<string, boolean>;
}

export interface Check {
  /** `undecided` if no fault was found, but some code was not judged. `doubts` then says why. */
  verdict: 'passed' | 'failed' | 'undecided';
  /** False if no code at all was judged. */
  judged: boolean;
  doubts: string[];
  unjudgedBytes: number;
  faults: number;
  findings: {
    kind: string;
    severity: string;
    start: Hex | null;
    end: Hex | null;
    function: string | null;
    message: string;
    unjudged: boolean;
  }[];
  unlisted: number;
  framePointers: {
    counts: Record<string, { functions: number; bytes: number }>;
    /** Of the code that was judged; 0 if none was. */
    share: number;
    unjudged: { bytes: number; share: number };
    text: string;
  };
}

export type RecordOptions = (
  | {
      /** The program and its arguments. No shell reads them. */
      command: readonly string[];
      /** It shares the script's input and output, unless this is `ignore`. */
      stdio?: 'inherit' | 'ignore';
      /** Sends it SIGTERM if it outlives the recording. */
      terminate?: boolean;
      pid?: undefined;
    }
  | { pid: number; command?: undefined }
) & {
  /** The capture to write. */
  output: string;
  /** Samples a second. */
  frequency?: number;
  /** Seconds after which to stop. */
  duration?: number;
  /** Bytes of stack to copy with each sample. Without it, a deeper stack is joined where it can be. */
  stackSize?: number;
  /** If false, it samples only while user code runs. */
  kernel?: boolean;
  /** If false, no binaries are copied, and the capture needs them unchanged. */
  keepBinaries?: boolean;
  /** With `auto`, the first warning says which was chosen, and why. */
  backend?: 'perf' | 'ebpf' | 'ptrace' | 'auto';
  /** Samples threads whether they run or wait. */
  wall?: boolean;
  /** Samples on this event, such as `page-faults`, once in every `period` of them. */
  event?: string;
  period?: number;
  /** For eBPF: the MiB of tables that the kernel may hold, and whether to copy every stack too. */
  tableBudget?: number;
  audit?: boolean;
  /** Ends the recording early. What was sampled is kept, and the promise resolves. */
  signal?: AbortSignal;
  /** Sampling has begun. If this throws or rejects, the recording ends and `record` rejects. */
  onStart?: (pid: number) => unknown;
};

export interface Recording {
  output: string;
  pid: number;
  samples: number;
  lost: number;
  bytes: number;
  seconds: number;
  /** Why it ended, as a sentence. */
  reason: string;
  /** The command outlived the recording, and was not sent SIGTERM. */
  leftRunning: boolean;
  warnings: string[];
}

export type SnapshotOptions = (
  | {
      pid: number;
      /** Keeps the snapshot as a capture. */
      output?: string;
      input?: undefined;
    }
  | { input: string; pid?: undefined; output?: undefined }
) &
  LookupOptions &
  UnwindOptions;

export interface Snapshot {
  threads: Thread[];
  /** Lists of ids. In each, a thread waits for the next, and the last for the first. */
  deadlocks: number[][];
  /** The ids of threads that are alike. */
  groups: number[][];
  warnings: string[];
}

export interface Thread {
  tid: number;
  name: string;
  /** `running`, `sleeping`, `uninterruptible`, `stopped` or `unknown`. */
  state: string;
  syscall: string | null;
  complete: boolean;
  verdict: 'proven' | 'guessed' | 'broken';
  /** One of the codes in docs/stop-reasons.md. */
  stop: string;
  /** Its number for `explain`. */
  sample: number;
  /** Innermost first. */
  frames: {
    function: string;
    module: string;
    file: string | null;
    line: number | null;
    inlined: boolean;
    /** For a frame of Python, Java or JavaScript, such as `_[py]`. */
    mark?: string;
  }[];
  waitsFor: number | null;
  wait: { kind: 'mutex' | 'join'; address: Hex; owner: number; isTimed: boolean } | null;
}
