/** Checks each call against the contract, and routes it. The window and the browser both end here. */
import * as z from 'zod/mini';
import { en } from 'zod/locales';
import type { Method, Reply, Request, Responses } from '../contract/contract.ts';
import { requests } from '../contract/requests.ts';
import { bugReport } from '../engine/diagnose/bug-report.ts';
import { describeBinary } from '../engine/inspect/overview.ts';
import { ProcessList } from '../engine/linux/process-list.ts';
import { runtimeOfTarget } from '../engine/record/target-runtime.ts';
import { chooseSampler } from '../engine/record/choose-sampler.ts';
import { checkEbpf } from '../engine/record/ebpf/readiness.ts';
import { describeFailure } from '../engine/support/errors.ts';
import { wordedForCommand } from '../engine/support/surface.ts';
import { boxedGraph } from './boxed.ts';
import { changeGraph, listChanges } from './change-queries.ts';
import {
  describeModule,
  flameGraph,
  listCallTree,
  listFunctionCosts,
  listInstructionCosts,
  listLabels,
  listNeighbours,
  showSource,
  summarize,
} from './profile-queries.ts';
import { listFiles, unsavedRecordings } from './recordings.ts';
import { inspectNode, listSamples, listTracks, locateBox } from './selection-queries.ts';
import type { Workbench } from './workbench.ts';

z.config(en());

type Answer<T> = T extends null ? void | null : T;
type Handlers = {
  [M in Method]: (request: Request<M>) => Answer<Responses[M]> | Promise<Answer<Responses[M]>>;
};

export type Service = (method: unknown, request: unknown) => Promise<Reply>;

function createHandlers(workbench: Workbench): Handlers {
  const processes = new ProcessList((pid) => runtimeOfTarget({ pid })?.title ?? null);
  return {
    async status({ waitMs = 0 }) {
      await workbench.tasks.whenIdle(waitMs);
      return workbench.status();
    },
    cancelTask: ({ id }) => workbench.tasks.cancel(id),
    checkEbpf,
    chooseSampler: ({ pid, event }) => chooseSampler({ target: pid ? { pid } : undefined, event }),
    takeSnapshot: (request) => workbench.runs.takeSnapshot(request),
    listProcesses: () => processes.read(),
    startRecording: (request) => workbench.runs.startRecording(request),
    startDemo: (request) => workbench.runs.startDemo(request),
    recordAgain: () => workbench.runs.recordAgain(),
    recordWithFrames: () => workbench.runs.recordWithFrames(),
    answerOffer: ({ isAccepted }) => workbench.rights.answerOffer(isAccepted),
    answerPrompt: ({ password }) => workbench.rights.answerPrompt(password),
    readOutput() {
      const { run } = workbench.document;
      const output = run?.isLaunched ? run.recording.output : undefined;
      return output ? { lines: output.lines(), isCut: output.isCut } : null;
    },
    stopRecording: () => workbench.runs.stop(),
    openFile: ({ path }) => workbench.openFile(path),
    closeCapture: () => workbench.closeCapture(),
    closeBinary: ({ binary }) => workbench.binaries.close(binary),
    listFiles: () => ({
      recent: listFiles(workbench.settings.read().recent ?? []),
      unsaved: unsavedRecordings(),
    }),
    discardRecording: ({ path }) => workbench.discardRecording(path),
    readSettings: () => workbench.settings.read(),
    changeSettings: (changes) => workbench.settings.change(changes),
    saveCapture: (request) => workbench.saveCapture(request),
    exportProfile: (request) =>
      workbench.save(request, (document, path) => document.exportTo(path, request.format, request)),

    profileSummary: (request) => summarize(workbench, request),
    flameGraph: (request) => flameGraph(workbench, request),
    listThreads: (request) => workbench.captureSession.threads(request),
    listTracks: (request) => listTracks(workbench, request),
    listCallTree: (request) => listCallTree(workbench, request),
    listFunctionCosts: (request) => listFunctionCosts(workbench, request),
    listNeighbours: (request) => listNeighbours(workbench, request),
    listLabels: (request) => listLabels(workbench, request),
    listSamples: (request) => listSamples(workbench, request),
    locateBox: (request) => locateBox(workbench, request),
    inspectSample: (request) => workbench.captureSession.samples.inspect(request),
    reportSample(request) {
      const { tables, pointers } = wordedForCommand(() =>
        workbench.captureSession.samples.explain(request),
      );
      return bugReport(tables, pointers, workbench.session.modules);
    },
    compareWalks: async (request) =>
      (await workbench.captureSession.samples.compare(request)).verdicts,
    async compareGraph(request) {
      const { stacks } = await workbench.captureSession.samples.compare(request);
      return boxedGraph(workbench.boxes, stacks.tree(request.side), request, (zoom) =>
        stacks.graph(request.side, { ...request, zoom, search: '' }),
      );
    },
    inspectNode: (request) => inspectNode(workbench, request),
    describeModule: (request) => describeModule(workbench, request),
    listSource: (request) => showSource(workbench, request),
    listInstructionCosts: (request) => listInstructionCosts(workbench, request),

    openBaseline: ({ path }) => workbench.openBaseline(path),
    swapBaseline: () => workbench.swapBaseline(),
    closeBaseline: () => workbench.closeBaseline(),
    changeGraph: (request) => changeGraph(workbench, request),
    listChanges: (request) => listChanges(workbench, request),

    describeBinary: ({ binary }) => describeBinary(workbench.inspector(binary).binary),
    listDeltas: (request) => workbench.inspector(request.binary).listDeltas(request),
    locateDelta: (request) => workbench.inspector(request.binary).locateDelta(request),
    findAddress: (request) => workbench.inspector(request.binary).findAddress(request),
    listCode: (request) => workbench.inspector(request.binary).listCode(request),
    describeRow: (request) => workbench.inspector(request.binary).describeRow(request),
    readBytes: (request) => workbench.inspector(request.binary).readBytes(request),
    tableStats: (request) => workbench.inspector(request.binary).tableStats(request),
    checkTables: (request) => workbench.inspector(request.binary).checkTables(request),
    listFunctions: (request) => workbench.inspector(request.binary).listFunctions(request),

    startVerifying: (request) => workbench.verifier.start(request),
    describeVerification: () => workbench.verifier.state,
  };
}

export function createService(workbench: Workbench): Service {
  const handlers = createHandlers(workbench);
  return async (name, request) => {
    if (typeof name !== 'string' || !Object.hasOwn(requests, name)) {
      return { ok: false, error: `There is no call named ${JSON.stringify(name)}.` };
    }
    const method = name as Method;
    const parsed = requests[method].safeParse(request);
    if (!parsed.success) {
      const [{ path, message }] = parsed.error.issues;
      // Our own explanations are whole sentences, and the validator's are not.
      const place = path.join('.') || method;
      return {
        ok: false,
        error: message.endsWith('.') ? message : `${place} is not valid. ${message}.`,
      };
    }
    try {
      const handler = handlers[method] as (request: unknown) => unknown;
      return {
        ok: true,
        value: (await workbench.calls.answer(() => handler(parsed.data))) ?? null,
      };
    } catch (error) {
      if (process.env.UNSPOOL_DEBUG) console.error(error);
      return { ok: false, error: describeFailure(error) };
    }
  };
}
