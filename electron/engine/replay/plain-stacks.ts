/**
 * The batch boundary: native/bulk/batch.h takes samples to stack ids, for as long as every step is plain and
 * the stack ends at a root, at the end of a full copy, or where the kernel's chain does. It stops at any other sample, which is `SampleWalk`'s.
 */
import type { AddressSpace } from '../process/address-space.ts';
import { RuntimeFault } from '../process/runtime/faults.ts';
import type { SampleStream } from '../process/samples/sample.ts';
import { RUNTIMES } from '../runtimes/runtimes.ts';
import { lastAtOrBefore } from '../support/columns.ts';
import { bulk, type Handle } from '../support/native.ts';
import type { LentTree, PrefixTree } from '../support/prefix-tree.ts';
import { MOST_FRAMES } from '../unwind/frame-list.ts';
import { NO_RULE, Question, SiteFlag, type Ask, type PlainSteps } from '../unwind/plain-steps.ts';
import { isChainEnd, isOrdinaryEnd } from '../unwind/roots/ordinary-ends.ts';
import type { Adviser } from '../unwind/runtime.ts';
import type { StopCode } from '../unwind/stop-reasons.ts';
import type { Unwinder } from '../unwind/unwinders.ts';
import { termsOf } from './batch-terms.ts';
import { isInExit } from './copy-walk.ts';
import type { ProcessLanguage } from './languages/process-languages.ts';
import type { Replay } from './replay.ts';

/** These four are as in native/bulk/batch.h and plain_walk.h. */
const STOPS: StopCode[] = [
  'root',
  'stack-copy-too-small',
  'kernel-chain-ended',
  'kernel-depth-limit',
  'null-return-address',
  'bad-return-address',
];
const Kind = { inKernel: 1, hasHost: 2, isProven: 4 };
const RunWord = { end: 0, needed: 1, process: 2, thread: 3, stop: 4, kind: 5 };
const RUN_WORDS = 6;
const NOT_TAKEN = -1;

const MOST_RUNS = 1024;
const MOST_SAMPLES = 4096;
const FEWEST_WORTH_A_CALL = 3;
const LONGEST_REST = 64;
/** For the deepest stack, with the kernel's frames. */
const TREE_ROOM = 2 * MOST_FRAMES + 1;

/** Each column is by sample. */
export interface SampleColumns
  extends
    Record<'stack' | 'event' | 'labelSet' | 'pid' | 'tid', Int32Array>,
    Record<'time' | 'period', Float64Array> {
  /** The tree's label at the base of a cut stack, and its parent for every base. */
  incomplete: number;
  noParent: number;
}

export interface PlainProcess {
  space: AddressSpace;
  advisers: Adviser[];
  /** One that it runs, though the capture cannot have its frames. */
  unread: ProcessLanguage | undefined;
}

/** Neighbouring samples of one event that ended alike. */
export interface PlainRun {
  from: number;
  to: number;
  process: PlainProcess;
  stop: StopCode;
  isProven: boolean;
  inKernel: boolean;
  /** A frame shows that the stack lacks some of the unread language's. */
  hasHost: boolean;
  /** If they are cut: the bytes that the first one's next step needs. No other needs more. Else 0. */
  needed: number;
  /** -1 where threads are mixed. */
  tid: number;
}

interface Plan {
  events: Int32Array;
  limits: Int32Array;
  runs: Int32Array;
  edges: Float64Array;
  processes: Handle;
  mixesThreads: boolean;
}

type BatchArguments = [
  walker: Handle,
  ask: Ask,
  answers: Float64Array,
  plan: Plan,
  source: Handle,
  content: Uint8Array | undefined,
  first: number,
  end: number,
];

interface Native {
  /** For the processes that it has asked about. */
  newProcessList(): Handle;
  internBatch(...all: [...BatchArguments, SampleColumns, LentTree]): number;
  listBatch(...all: [...BatchArguments, Int32Array]): number;
}

export class PlainStacks {
  /** Undefined if none of the capture's samples can be taken. */
  private readonly steps: PlainSteps | undefined;
  private readonly native = bulk<Native>();
  private readonly replay: Replay;
  private readonly stream: SampleStream;
  private readonly plan: Plan;
  private processes: PlainProcess[] = [];
  private knownSamples = 0;
  private misses = 0;
  private lastLimit = -1;

  /** With `takesCuts`, it also takes the cut stacks that might be joined, and its user judges them. */
  constructor(replay: Replay, unwinder: Unwinder, stream: SampleStream, takesCuts: boolean) {
    [this.replay, this.stream] = [replay, stream];
    const { events, limits, isOfUse } = termsOf(replay.capture, unwinder, takesCuts);
    this.plan = {
      events,
      limits,
      runs: new Int32Array(RUN_WORDS * MOST_RUNS),
      edges: new Float64Array(MOST_SAMPLES),
      processes: this.native.newProcessList(),
      // That makes far fewer runs. Only the judging of cut stacks needs each one's thread.
      mixesThreads: !takesCuts,
    };
    this.steps = isOfUse ? replay.code.plainSteps : undefined;
  }

  /** Undefined if it has a language whose frames are woven in, or an adviser that must see its stacks. */
  private processHere(): PlainProcess | undefined {
    const { code, capture, runningAdvisers: advisers } = this.replay;
    const { languages, cursor } = code;
    const isUnread = (each: ProcessLanguage): boolean =>
      !each.isReadableIn(capture) && !(each.weaver instanceof RuntimeFault);
    const isPlain =
      languages.length <= 1 &&
      languages.every(isUnread) &&
      advisers.every((adviser) => adviser.observePlain !== undefined);
    return isPlain ? { space: cursor.space, advisers, unread: languages.at(0) } : undefined;
  }

  private enter(pid: number, time: number): number[] {
    const { code, capture } = this.replay;
    const { history } = code.moveTo({ pid, time }).cursor.space;
    const next = history.at(lastAtOrBefore(history.length, (at) => history[at].time, time) + 1);
    const until = Math.min(next?.time ?? Infinity, capture.processes.spaceLastsUntil(pid, time));
    const process = this.processHere();
    return [process ? this.processes.push(process) - 1 : NOT_TAKEN, code.version, until];
  }

  private readonly ask: Ask = (question, a, b, c) => {
    const { code, sites } = this.replay;
    if (this.steps === undefined) return;
    const { answers, ask } = this.steps;
    if (question === Question.range || question === Question.isMapped)
      code.moveTo({ pid: b, time: c });
    if (question === Question.process) answers.set(this.enter(a, b));
    else if (question === Question.isOrdinary)
      answers[0] = Number(isOrdinaryEnd(sites.all[a], RUNTIMES));
    else if (question === Question.isNoRoot) answers[0] = Number(isChainEnd(sites.all[a]));
    else if (question === Question.isMapped)
      answers[0] = Number(code.cursor.find(a - 1) !== undefined);
    else if (question === Question.kernelSite) {
      const site = code.kernelSiteAt(a, b, c === 1);
      answers.set([site.id, NO_RULE, isInExit(site) ? SiteFlag.exits : 0]);
    } else ask(question, a, b, c);
  };

  /** Where the next batch should start: past the unusual sample, and ever further while batches take few. */
  resumeAfter(first: number, reached: number): number {
    if (reached === this.lastLimit) return reached;
    this.misses = reached - first >= FEWEST_WORTH_A_CALL ? 0 : this.misses + 1;
    return reached + 1 + Math.min(LONGEST_REST, this.misses >> 1);
  }

  /**
   * By sample of the last batch, from its first. For a whole stack, its stack pointer; for one that
   * is cut, where the missing return address lies.
   */
  get edges(): Float64Array {
    return this.plan.edges;
  }

  /** Takes samples from `first` on into a profile, until one is unusual. */
  intern(first: number, end: number, columns: SampleColumns, tree: PrefixTree): PlainRun[] {
    return this.take(first, end, (start) =>
      tree.lend(TREE_ROOM, (lent) => this.native.internBatch(...start, columns, lent)),
    );
  }

  /** The same, but lists for each its depth, its sites' ids from the leaf on, and each one's slot in the copy or -1. */
  list(first: number, end: number, into: Int32Array): PlainRun[] {
    return this.take(first, end, (start) => this.native.listBatch(...start, into));
  }

  private take(first: number, end: number, run: (start: BatchArguments) => number): PlainRun[] {
    const { plan, replay, steps } = this;
    if (steps === undefined) return [];
    // A capture that has grown may have new mappings.
    if (this.knownSamples !== replay.sampleCount || this.processes.length > MOST_RUNS) {
      plan.processes = this.native.newProcessList();
      [this.knownSamples, this.processes] = [replay.sampleCount, []];
    }
    const count = this.stream.lend?.(first, (source, content, last) => {
      const limit = (this.lastLimit = Math.min(end, last, first + MOST_SAMPLES));
      return run([steps.walker, this.ask, steps.answers, plan, source, content, first, limit]);
    });
    return this.runsOf(first, count ?? 0);
  }

  private runsOf(first: number, count: number): PlainRun[] {
    const { runs } = this.plan;
    const all: PlainRun[] = [];
    for (let at = 0; at < RUN_WORDS * count; at += RUN_WORDS) {
      all.push({
        from: at === 0 ? first : runs[at - RUN_WORDS + RunWord.end],
        to: runs[at + RunWord.end],
        process: this.processes[runs[at + RunWord.process]],
        stop: STOPS[runs[at + RunWord.stop]],
        isProven: (runs[at + RunWord.kind] & Kind.isProven) !== 0,
        inKernel: (runs[at + RunWord.kind] & Kind.inKernel) !== 0,
        hasHost: (runs[at + RunWord.kind] & Kind.hasHost) !== 0,
        needed: runs[at + RunWord.needed],
        tid: runs[at + RunWord.thread],
      });
    }
    return all;
  }
}
