/** What each call accepts. The page is not trusted: every request is checked against these. */
import * as z from 'zod/mini';
import { GRAPH_SIDES } from '../engine/diagnose/compare/paired-stacks.ts';
import { FRAME_POINTER_USES } from '../engine/diagnose/tables/frame-pointer-use.ts';
import { HIGHEST_MAX_STEPS } from '../engine/diagnose/verify/settings.ts';
import { EXPORT_FORMATS } from '../engine/profile/export/formats.ts';
import { SAMPLE_FILTERS } from '../engine/profile/views/sample-list.ts';
import { FUNCTION_TRANSFORMS } from '../engine/profile/views/transforms.ts';
import { TABLE_SOURCES } from '../engine/tables/rows/sources.ts';
import { POINTER_WALKS, UNWINDERS } from '../engine/unwind/unwinders.ts';
import { between, text } from './fields.ts';
import { pid, recordingRequest, sampling } from './recording-request.ts';
import { preferences } from './settings-format.ts';

const count = between(0, Number.MAX_SAFE_INTEGER);
const nothing = z.object({});
const unwinder = z.enum(UNWINDERS);
const node = z.nullable(count);
/** Only the samples that pass through it. `box` wins. */
const through = { node, box: z.optional(count) };
const keys = z.array(count).check(z.maxLength(100_000));
const page = { offset: count, limit: between(1, 1000) };
const search = z.string().check(z.maxLength(4096));
const order = z.enum(['self', 'total']);
/** A box's number outlasts the tree that it came from, as a node's does not. `zoomBox` wins. */
const graph = {
  zoom: node,
  zoomBox: z.optional(node),
  pixels: between(1, 16384),
  rows: z.optional(between(1, 1 << 20)),
};
const seconds = z
  .tuple([z.number(), z.number()])
  .check(z.refine(([from, to]) => from < to, 'It must end after it begins'));
const transform = z.union([
  z.object({ kind: z.enum(FUNCTION_TRANSFORMS), function: z.string() }),
  z.object({ kind: z.literal('direct-recursion') }),
]);
const labels = z.array(z.tuple([z.string(), z.string()])).check(z.maxLength(256));
/** Which tree is meant. The sample type, the labels and the range leave node numbers as they are. */
const view = {
  unwinder,
  sampleType: z.optional(z.string()),
  inline: z.optional(z.boolean()),
  frames: z.optional(z.enum(['all', 'native', 'language'])),
  labels: z.optional(labels),
  groupBy: z.optional(z.array(z.string()).check(z.maxLength(8))),
  range: z.optional(seconds),
  transforms: z.optional(z.array(transform).check(z.maxLength(64))),
};
const walks = {
  ...view,
  tables: z.enum(['auto', 'dwarf']),
  pointers: z.enum(POINTER_WALKS),
};
const changes = {
  ...view,
  scaled: z.boolean(),
  /** A time range, and the ids of processes and threads, mean nothing in another run. */
  ofBaseline: z.optional(z.object({ labels, range: z.optional(seconds) })),
};
/** The function whose row is wanted, wherever it lies in the list. */
const find = z.optional(z.object({ box: count }));
const binary = { binary: text };
/** Without a source, the unwinder's choice among the tables. */
const table = { ...binary, source: z.optional(z.enum(TABLE_SOURCES)) };
const deltaList = { ...table, raw: z.boolean() };

export const requests = {
  /** While tasks are running, the answer waits this long for them to end. */
  status: z.object({ waitMs: z.optional(between(0, 1000)) }),
  cancelTask: z.object({ id: count }),
  checkEbpf: nothing,
  chooseSampler: z.object({ pid: z.optional(pid), event: sampling.shape.event }),
  listProcesses: nothing,
  takeSnapshot: z.object({ pid, keepBinaries: z.optional(z.boolean()) }),
  startRecording: recordingRequest,
  startDemo: z.partial(sampling),
  recordAgain: nothing,
  recordWithFrames: nothing,
  answerOffer: z.object({ isAccepted: z.boolean() }),
  answerPrompt: z.object({
    password: z.nullable(z.string().check(z.maxLength(1024), z.regex(/^[^\0\n\r]*$/))),
  }),
  readOutput: nothing,
  stopRecording: nothing,
  openFile: z.object({ path: text }),
  closeCapture: nothing,
  closeBinary: z.object(binary),
  listFiles: nothing,
  discardRecording: z.object({ path: text }),
  readSettings: nothing,
  changeSettings: preferences,
  saveCapture: z.object({ path: text, replace: z.boolean() }),
  exportProfile: z.object({
    ...view,
    format: z.enum([...EXPORT_FORMATS, 'capture']),
    path: text,
    replace: z.boolean(),
  }),

  profileSummary: z.object(view),
  flameGraph: z.object({
    ...view,
    ...graph,
    search,
    trust: z.optional(z.boolean()),
  }),
  listThreads: z.object({ unwinder, frames: view.frames }),
  listTracks: z.object({
    ...view,
    ...page,
    ...through,
    bins: between(1, 2048),
    hidesIdle: z.optional(z.boolean()),
    span: z.optional(seconds),
  }),
  listCallTree: z.object({
    ...view,
    ...page,
    inverted: z.boolean(),
    opened: keys,
    closed: keys,
    find,
  }),
  listFunctionCosts: z.object({
    ...view,
    ...page,
    order,
    search,
    find,
  }),
  listNeighbours: z.object({ ...view, id: count }),
  listLabels: z.object({
    ...view,
    search: z.optional(search),
    limit: between(0, 1000),
  }),
  listSamples: z.object({ ...walks, ...page, ...through, filter: z.enum(SAMPLE_FILTERS) }),
  locateBox: z.object({ ...walks, box: count, filter: z.enum(SAMPLE_FILTERS) }),
  reportSample: z.object({ ...walks, index: count }),
  inspectSample: z.object({ ...walks, index: count }),
  compareWalks: z.object({ against: walks.pointers, within: z.optional(z.object(view)) }),
  compareGraph: z.object({
    against: walks.pointers,
    within: z.optional(z.object(view)),
    side: z.enum(GRAPH_SIDES),
    ...graph,
  }),
  inspectNode: z.object({ ...view, node: count }),
  describeModule: z.object({ ...view, moduleId: count }),
  listSource: z.object({ ...view, moduleId: count, file: text }),
  listInstructionCosts: z.object({ ...view, ...binary, start: text, end: text }),

  openBaseline: z.object({ path: text }),
  swapBaseline: nothing,
  closeBaseline: nothing,
  changeGraph: z.object({ ...changes, ...graph, search }),
  listChanges: z.object({ ...changes, ...page, order, search, find }),

  describeBinary: z.object(binary),
  listDeltas: z.object({ ...deltaList, ...page }),
  locateDelta: z.object({ ...deltaList, address: text }),
  findAddress: z.object({
    ...binary,
    query: text,
    exact: z.optional(z.boolean()),
    marks: z.optional(
      z.object({
        symbols: z.array(z.string()).check(z.maxLength(16)),
        file: z.nullable(z.string()),
      }),
    ),
  }),
  listCode: z.object({ ...table, address: text }),
  describeRow: z.object({ ...table, address: text }),
  readBytes: z.object({ ...binary, ...page }),
  tableStats: z.object(table),
  checkTables: z.object(table),
  listFunctions: z.object({ ...table, ...page, use: z.nullable(z.enum(FRAME_POINTER_USES)) }),

  startVerifying: z.object({
    shellCommand: text,
    function: z.optional(text),
    maxSteps: z.optional(between(1, HIGHEST_MAX_STEPS)),
  }),
  describeVerification: nothing,
};
