/** The one interface between the page and the engine. It is all that the page imports. */
import type * as z from 'zod/mini';
import type { Hex } from '../engine/bytes/addresses.ts';
import type { Alignment } from '../engine/diagnose/align-stacks.ts';
import type { Verdicts } from '../engine/diagnose/compare/ledger.ts';
import type { PairedGraph } from '../engine/diagnose/compare/paired-stacks.ts';
import type { TableCheck } from '../engine/diagnose/tables/check-tables.ts';
import type {
  FramePointerSummary,
  FunctionUse,
} from '../engine/diagnose/tables/frame-pointer-use.ts';
import type { TableStats } from '../engine/diagnose/tables/table-stats.ts';
import type { Verification } from '../engine/diagnose/verify/verify.ts';
import type { CodeListing } from '../engine/inspect/code-listing.ts';
import type { DeltaPageRow } from '../engine/inspect/delta-pages.ts';
import type { BinaryOverview } from '../engine/inspect/overview.ts';
import type { RowDetail } from '../engine/inspect/row-detail.ts';
import type { ProcessInfo } from '../engine/linux/process-list.ts';
import type { Symbolization } from '../engine/process/modules/location.ts';
import type { Health } from '../engine/profile/model/health.ts';
import type { SampleType } from '../engine/profile/model/stack-profile.ts';
import type { StackVerdict } from '../engine/profile/model/stack-verdict.ts';
import type { ChangeGraph, ChangeRow } from '../engine/profile/views/difference.ts';
import type { FlameBox, FlameGraph } from '../engine/profile/views/flame-graph.ts';
import type { LabelListing } from '../engine/profile/views/label-costs.ts';
import type { InstructionCosts } from '../engine/profile/views/location-costs.ts';
import type { ModuleCost, ModuleReport } from '../engine/profile/views/module-costs.ts';
import type { OutlineRow } from '../engine/profile/views/outline.ts';
import type { Judgement, SampleRow } from '../engine/profile/views/sample-list.ts';
import type { SourceListing } from '../engine/profile/views/source-costs.ts';
import type { TimelinePage } from '../engine/profile/views/timeline.ts';
import type { FunctionRow } from '../engine/profile/views/top.ts';
import type { Transform } from '../engine/profile/views/transforms.ts';
import type { BoxTrust } from '../engine/profile/views/trust.ts';
import type { ThreadGroups } from '../engine/diagnose/thread-groups.ts';
import type { SamplerChoice } from '../engine/record/choose-sampler.ts';
import type { EbpfReadiness } from '../engine/record/ebpf/readiness.ts';
import type { Explanation } from '../engine/replay/explain.ts';
import type { StackMemory } from '../engine/replay/stack-memory.ts';
import type { requests } from './requests.ts';
import type { Preferences } from './settings-format.ts';
import type { BinaryHandle, Status } from './status.ts';

export type { BinaryOverview, CodeListing, Explanation, Hex, RowDetail, SampleRow };
export type { FlameBox, Preferences, Transform };
export type { Health, ModuleCost, SampleType, Symbolization };
export type { SectionInfo, SegmentInfo } from '../engine/inspect/overview.ts';
export type { FramePointerUse } from '../engine/diagnose/tables/frame-pointer-use.ts';
export type { Fault, Stretch } from '../engine/diagnose/verify/report.ts';
export type { TableSource } from '../engine/tables/rows/sources.ts';
export {
  STACK_VERDICTS,
  verdictCounts,
  type StackVerdict,
} from '../engine/profile/model/stack-verdict.ts';
export type { Change } from '../engine/profile/views/difference.ts';
export type { TimeRange } from '../engine/profile/views/sample-filter.ts';
export { readOrigin } from '../engine/replay/languages/read-origin.ts';
export type { FrameChoice } from '../engine/profile/views/frame-choice.ts';
export { wallSentence } from '../engine/replay/wall-sentence.ts';
export { COUNTED_EVENTS, EVENT_NAMES } from '../engine/record/sampling/counted-events.ts';
export type { Track } from '../engine/profile/views/timeline.ts';
export type { StepMethod } from '../engine/profile/views/trust.ts';
export type { FrameExplanation } from '../engine/replay/explain.ts';
export type { Step } from '../engine/unwind/trace.ts';
export { followsPointers, type UnwinderName } from '../engine/unwind/unwinders.ts';
export type { Area } from './settings-format.ts';
export type { BinaryHandle, CaptureStatus, RunStatus, Status, TaskStatus } from './status.ts';

export interface ListedFile {
  path: string;
  bytes: number;
  /** In ISO 8601. */
  modified: string;
}

/** `box` finds it again after a renaming, a swap or a transform, for as long as `viewKey` stays. */
export type Boxed<Row> = Row & { box: number };
export type BoxedGraph<Graph extends FlameGraph> = Omit<Graph, 'boxes'> & {
  boxes: Boxed<Graph['boxes'][number]>[];
};

export interface TrustedBox extends FlameBox {
  /** Only where it was asked for. */
  trust?: BoxTrust;
}

export interface SampleInspection {
  tables: Explanation;
  pointers: Explanation;
  alignment: Alignment;
  judgement: Judgement;
  verdicts: Record<'tables' | 'pointers', StackVerdict>;
  memory: StackMemory;
  /** The flame graph's node for each user frame, leaf first; -1 where a transform hides it. */
  nodes: number[];
  /** For each of those, the nodes of the functions inlined there, outermost first. */
  inlinedNodes: number[][];
  /** For each of those, the name that the flame graph gives its function. */
  functions: string[];
  /** By module id, for the modules whose binaries are at hand. */
  binaries: Record<number, BinaryHandle | undefined>;
}

export interface VerifierState {
  request: Request<'startVerifying'> | null;
  running: { instructions: number } | null;
  result: Verification | null;
  failure: string | null;
  /** By the result's module ids. */
  binaries: Record<number, BinaryHandle | undefined>;
}

export interface Page<Row> {
  total: number;
  rows: Row[];
}

export interface CostPage<Row> extends Page<Boxed<Row>> {
  /** What all stacks cost together, at the moment when the rows were counted. */
  sum: number;
  /** The row that `find` asked for, if it is in the list. */
  found: { index: number; row: Boxed<Row> } | null;
}

/** Where a box is in the present view, and what the other panes show for it. */
export interface LocatedBox {
  node: number;
  box: number;
  function: string;
  /** Its first sample that passes the filter, or else its first. `frame` is null for kernel code. */
  sample: { index: number; frame: number | null } | null;
  /** For a box that has no frame to follow. */
  code: Responses['inspectNode'];
}

export interface Responses {
  status: Status;
  cancelTask: null;
  checkEbpf: EbpfReadiness;
  chooseSampler: SamplerChoice;
  listProcesses: ProcessInfo[];
  takeSnapshot: null;
  startRecording: null;
  startDemo: null;
  recordAgain: null;
  recordWithFrames: null;
  /** If it is accepted, this answers once the recording is under way. */
  answerOffer: null;
  answerPrompt: null;
  /** What the open recording's command wrote. Null if this workbench did not launch it. */
  readOutput: { lines: string[]; isCut: boolean } | null;
  stopRecording: null;
  /** Null for a capture or a profile, and for a file that went to name the open one. */
  openFile: BinaryHandle | null;
  closeCapture: null;
  closeBinary: null;
  /** Both newest first. */
  listFiles: { recent: ListedFile[]; unsaved: ListedFile[] };
  discardRecording: null;
  readSettings: Preferences;
  changeSettings: null;
  saveCapture: 'saved' | 'exists';
  exportProfile: 'saved' | 'exists';

  profileSummary: {
    /** Null for stacks that another tool unwound. */
    health: Health | null;
    /** The same, of the samples that the view includes. */
    chosenHealth: Health | null;
    total: number;
    /** Before any filter or transform. */
    wholeTotal: number;
    /** The view's, each with the name that its function has now. */
    transforms: Transform[];
    modules: (ModuleCost & { binary: BinaryHandle | null })[];
  };
  flameGraph: BoxedGraph<Omit<FlameGraph, 'boxes'> & { boxes: TrustedBox[] }>;
  listThreads: ThreadGroups;
  listTracks: TimelinePage;
  listCallTree: CostPage<OutlineRow>;
  listFunctionCosts: CostPage<FunctionRow>;
  /** The heaviest thousand of each. */
  listNeighbours: Record<'callers' | 'callees', Boxed<FunctionRow>[]> & { sum: number };
  listLabels: LabelListing;
  listSamples: Page<SampleRow>;
  /** Null if the view has no sample with its function. */
  locateBox: LocatedBox | null;
  inspectSample: SampleInspection;
  /** Markdown. */
  reportSample: string;
  /** About the address that most of the box's weight passes through. */
  inspectNode: { names: Symbolization; binary: BinaryHandle | null } | null;
  compareWalks: Verdicts;
  compareGraph: BoxedGraph<PairedGraph>;
  describeModule: (ModuleReport & { sum: number }) | null;
  listSource: SourceListing;
  /** Null for a binary that is not the open profile's. */
  listInstructionCosts: InstructionCosts | null;

  openBaseline: null;
  swapBaseline: null;
  closeBaseline: null;
  changeGraph: BoxedGraph<ChangeGraph> & { caveat: string | null };
  listChanges: CostPage<ChangeRow> & { caveat: string | null };

  describeBinary: BinaryOverview;
  listDeltas: Page<DeltaPageRow>;
  /** The row at an address, or else the nearest before it. */
  locateDelta: { row: number; covers: boolean };
  findAddress: Hex;
  listCode: CodeListing;
  /** Null where no rule covers the address. */
  describeRow: RowDetail | null;
  /** The file's bytes, 16 to a row. */
  readBytes: Page<number[]>;
  tableStats: TableStats;
  checkTables: Omit<TableCheck, 'survey'> & { framePointers: FramePointerSummary };
  listFunctions: Page<FunctionUse>;

  startVerifying: null;
  /** The run that is under way, or else the last. */
  describeVerification: VerifierState;
}

export type Method = keyof typeof requests;
export type Request<M extends Method> = z.infer<(typeof requests)[M]>;
export type Reply<T = unknown> = { ok: true; value: T } | { ok: false; error: string };

/** What the preload script offers the page, as `window.unspool`. A browser has none. */
export interface DesktopBridge {
  call(method: string, request: unknown): Promise<Reply>;
  choosePath(purpose: 'open' | 'save', suggestion?: string): Promise<string | null>;
  pathOf(file: File): string;
}
