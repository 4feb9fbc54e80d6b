/** Replays one sample with a trace attached, and words what happened. */
import type { Architecture } from '../arch/rules/architecture.ts';
import { describeRow, type RowDescription } from '../binary/describe-row.ts';
import type { Hex } from '../bytes/addresses.ts';
import { explainNames, type Symbolization } from '../process/modules/location.ts';
import type { FieldRead } from '../process/runtime/structures.ts';
import { orFault, RuntimeFault } from '../process/runtime/faults.ts';
import type { ThreadState } from '../process/samples/events.ts';
import type { Sample } from '../process/samples/sample.ts';
import type { NameSource } from '../symbols/module-symbols.ts';
import type { RuleSource } from '../tables/rows/unwind-table.ts';
import { isGuess } from '../unwind/inferred-row.ts';
import type { Site } from '../unwind/sites.ts';
import type { StopCode } from '../unwind/stop-reasons.ts';
import { Trace, type Step, type TracedFrame } from '../unwind/trace.ts';
import type { UnwinderName } from '../unwind/unwinders.ts';
import { describeStop, type StopDescription } from './describe-stop.ts';
import type { LanguageGap } from './languages/gap-tally.ts';
import type { WovenFrame } from './languages/woven-stack.ts';
import type { Replay } from './replay.ts';
import { SampleWalk } from './sample-walk.ts';
import { SiteLocation } from './site-location.ts';

export interface SampleFacts {
  index: number;
  /** Seconds since the recording began. */
  time: number;
  pid: number;
  tid: number;
  thread: string;
  cpu: number;
  mode: 'user' | 'kernel';
  stackBytes: number;
  /** In a wall-clock profile: what the thread was doing, for how long, and whether the stack is an earlier sample's. */
  wall?: { state: ThreadState; seconds: number; isBorrowed: boolean };
}

export interface FrameExplanation {
  /** The function's name, or else `module+0xADDRESS`. */
  name: string;
  function: string | null;
  nameSource: NameSource | null;
  module: string;
  path: string;
  moduleId: number;
  /** The runtime address. */
  address: Hex;
  elfAddress: Hex;
  /** Where the row and the name were looked up: within the call, for a return address. */
  lookupAddress: Hex;
  isReturnAddress: boolean;
  /** How this frame's caller was sought; null if there was no way. */
  method: RuleSource | 'kernel-fp' | 'joined' | 'runtime' | null;
  guess: boolean;
  decision: string;
  /** Evidence that this step is wrong. */
  warning: string | null;
  row: RowDescription | null;
  steps: Step[];
  registers: Record<string, Hex>;
  symbolization: Symbolization;
  /** For a frame of Python, Java or JavaScript. */
  runtime?: {
    language: string;
    version: string;
    /** The native frame that it is, or null if it only runs inside the next native one. */
    standsFor: string | null;
    reason: string;
    reads: FieldRead[];
  };
}

export interface Explanation {
  sample: SampleFacts;
  unwinder: UnwinderName;
  /** As the kernel reported them, innermost first. */
  kernelFrames: { name: string; address: Hex }[];
  /** The user-space frames, innermost first. */
  frames: FrameExplanation[];
  /** Outer frames of a very deep stack, which were walked and are not listed. */
  omittedFrames: number;
  stop: StopDescription;
  /** Why it lacks some of a language's frames. */
  gap?: LanguageGap & { language: string };
}

const DECISIONS: Partial<Record<RuleSource, string>> = {
  plt: 'No table covers this PLT stub, so the rule was read off its instructions.',
  signal:
    'This is the signal trampoline, known by its instructions. The kernel saved the interrupted registers on the stack.',
  inferred:
    "A guess: no table covers this address, so the rule was inferred from what the function's instructions do to the stack.",
  'frame-pointer': 'A guess: no table covers this address, so the frame pointer was followed.',
};

const ROOT_DECISIONS: Partial<Record<StopCode, string>> = {
  'thread-root':
    'This code follows the clone system call, on the way that only the new thread takes, so it has no caller.',
  'fiber-root':
    "By its instructions, this is where makecontext or make_fcontext has a fiber's first function return to. No call led here.",
};

function decide(frame: TracedFrame, { unwinder, stop }: SampleWalk, isLast: boolean): string {
  const { site, row, evidence } = frame;
  const { follows } = unwinder;
  if (evidence) return evidence.sentence;
  if (isLast && ROOT_DECISIONS[stop]) return ROOT_DECISIONS[stop];
  if (site.row?.rule.role === 'root')
    return "Go's table marks this function as the start of a stack.";
  if (site.isRoot) return 'The return address is undefined here, which marks the outermost frame.';
  if (follows === 'kernel-fp')
    return 'The kernel followed the frame pointer, and kept no record of how.';
  if (follows === 'frame-pointer') {
    return row
      ? "The frame pointer is taken to point at the caller's frame pointer and the return address."
      : 'The frame pointer was not followed from here.';
  }
  if (row === null) return 'No table has a usable row for this address.';
  if (isLast && isGuess(row.source)) {
    return 'No table covers this address. A guess was tried, and dropped as it led to no caller.';
  }
  if (row.origin === null) return DECISIONS[row.source] ?? '';
  const found = `${site.module.name} has a row for this address in its ${row.source} table.`;
  return row.rule.signalFrame
    ? `${found} It marks a signal frame, so the next address is exact and its stack may be elsewhere.`
    : found;
}

/** A frame-pointer walk cannot tell when it is misled; the tables can. */
function framePointerWarning(site: Site, arch: Architecture): string | null {
  const { row } = site;
  if (row === null || site.isRoot) return null;
  const { cfaRegister, cfaOffset, cfaExpression } = row.rule;
  const saved = row.rule.ruleFor(arch.fp);
  if (row.rule.signalFrame)
    return 'This is a signal frame, so the interrupted function is skipped.';
  if (cfaRegister === arch.fp || (cfaExpression && saved)) return null;
  // arm64's and Go's tables describe a frame by the stack pointer even where a frame pointer is kept.
  if (saved && arch.linkRegister !== null) return null;
  if (row.source === 'pclntab' && cfaOffset > arch.entryRule.cfaOffset) return null;
  const name = arch.registerName(arch.fp);
  return saved
    ? `By its unwind table, this function does not have its frame pointer in ${name} here, so what follows is not to be trusted.`
    : `By its unwind table, this function has no frame of its own here: ${name} is still an outer function's, so its caller is skipped.`;
}

function explainFrame(frame: TracedFrame, walk: SampleWalk, isLast: boolean): FrameExplanation {
  const { unwinder, replay } = walk;
  const { site, row, evidence } = frame;
  const { module } = site;
  const followsPointers = unwinder.follows !== 'tables';
  const source = evidence?.method ?? (row?.rule.signalFrame ? 'signal' : (row?.source ?? null));
  const binary = row && row.end > row.start ? module.binary : null;
  const mapping = replay.code.cursor.find(Number(frame.pc) + site.lookupAddress - site.address);
  return {
    name: site.name,
    function: site.symbol?.name ?? null,
    nameSource: site.symbol?.source ?? null,
    module: module.name,
    path: module.path,
    moduleId: module.id,
    address: frame.pc,
    elfAddress: module.hex(site.address),
    lookupAddress: module.hex(site.lookupAddress),
    isReturnAddress: site.isReturn,
    method: unwinder.follows === 'tables' ? source : unwinder.follows,
    guess: evidence ? !evidence.isProven : !followsPointers && row !== null && isGuess(row.source),
    decision: decide(frame, walk, isLast),
    warning: followsPointers
      ? framePointerWarning(site, replay.capture.arch)
      : (evidence?.warning ?? null),
    row: binary && row && describeRow(binary, row),
    steps: frame.steps,
    registers: frame.registers,
    symbolization: explainNames(new SiteLocation(site, true, mapping?.placed)),
  };
}

const INSIDE = {
  method: 'runtime',
  guess: false,
  warning: null,
  row: null,
  address: '0x0',
  elfAddress: '0x0',
  lookupAddress: '0x0',
  isReturnAddress: false,
} as const;

function explainWoven(
  { site, native, runtime }: WovenFrame,
  natives: FrameExplanation[],
): FrameExplanation {
  if (runtime === undefined) return natives[native];
  const { of, isInside } = runtime;
  const reads: FieldRead[] = [];
  const said = orFault(() => runtime.reason(reads));
  const reason = said instanceof RuntimeFault ? said.message : said;
  const { name, path, id: moduleId } = site.module;
  return {
    ...(isInside ? { ...INSIDE, decision: reason, steps: [], registers: {} } : natives[native]),
    ...{ name: site.name, function: site.symbol?.name ?? null, nameSource: 'runtime' },
    ...{ module: name, path, moduleId },
    symbolization: explainNames(new SiteLocation(site, true)),
    runtime: {
      ...{ language: of.language.title, version: of.layout?.version ?? '' },
      ...{ standsFor: site.standsFor?.name ?? null, reason, reads },
    },
  };
}

export function explainSample(replay: Replay, sample: Sample, unwinder: UnwinderName): Explanation {
  const walk = new SampleWalk(replay, unwinder);
  const trace = new Trace(walk.machine);
  walk.runOn(sample, trace);
  const { index, pid, tid, cpu } = sample;
  const { state, isBorrowed = false } = walk.event;
  const natives = trace.frames.map((frame) =>
    explainFrame(frame, walk, frame === trace.frames.at(-1)),
  );
  const omittedFrames = walk.depth - natives.length;
  const woven = walk.woven.frames.filter(
    ({ native }) => omittedFrames === 0 || native < natives.length,
  );
  return {
    sample: {
      index,
      time: sample.time / 1e9,
      pid,
      tid,
      thread: replay.capture.processes.threadName(tid, sample.time),
      cpu,
      mode: sample.inKernel ? 'kernel' : 'user',
      stackBytes: sample.stackLength,
      ...(state && { wall: { state, seconds: sample.period / 1e9, isBorrowed } }),
    },
    unwinder,
    kernelFrames: Array.from({ length: sample.kernelDepth }, (_, depth) => {
      const site = replay.code.kernelSite(sample, depth);
      return { name: site.name, address: site.module.hex(site.address) };
    }),
    frames: woven.length > 0 ? woven.map((frame) => explainWoven(frame, natives)) : natives,
    omittedFrames,
    stop: describeStop(walk),
    ...(walk.woven.gap && { gap: walk.woven.gap }),
  };
}
