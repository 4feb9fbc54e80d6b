/**
 * The batch boundary: native/bulk/batch.h takes samples to stack ids, for as long as every step is plain and
 * the stack ends at a root or at the end of a full copy. It stops at any other sample, which is `SampleWalk`'s.
 */
import type { AddressSpace } from '../process/address-space.ts';
import { RuntimeFault } from '../process/runtime/faults.ts';
import type { SampledEvent } from '../process/samples/events.ts';
import type { SampleStream } from '../process/samples/sample.ts';
import { lastAtOrBefore } from '../support/columns.ts';
import { bulk, type Handle } from '../support/native.ts';
import type { LentTree, PrefixTree } from '../support/prefix-tree.ts';
import { MOST_FRAMES } from '../unwind/frame-list.ts';
import { Question, type Ask, type PlainSteps } from '../unwind/plain-steps.ts';
import { JUDGED_FRAMES } from '../unwind/roots/stack-end.ts';
import { NEAR_BYTES } from '../unwind/roots/stack-switch.ts';
import { signOfClone } from '../unwind/roots/thread-start.ts';
import type { Adviser } from '../unwind/runtime.ts';
import type { Unwinder } from '../unwind/unwinders.ts';
import { joinsCuts } from './copy-walk.ts';
import type { ProcessLanguage } from './languages/process-languages.ts';
import type { Replay } from './replay.ts';
import { FULL_COPY_BYTES } from './sample-memory.ts';
import { recordedRegisters } from './sample-thread.ts';

/** These four are as in native/bulk/batch.h. */
const Takes = { nothing: 0, whole: 1, cutWithoutChain: 2, cut: 3 };
const Kind = { inKernel: 1, hasHost: 2 };
const RUN_WORDS = 4;
const NOT_TAKEN = -1;

const MOST_RUNS = 1024;
const FEWEST_WORTH_A_CALL = 3;
const LONGEST_REST = 64;
const LISTED_WORDS = 1 << 16;
/** For the deepest stack, with the kernel's frames. */
const TREE_ROOM = 2 * MOST_FRAMES + 1;

/** Each is by sample, from `origin` on. */
export interface SampleColumns
  extends
    Record<'stack' | 'event' | 'labelSet' | 'pid' | 'tid', Int32Array>,
    Record<'time' | 'period', Float64Array> {
  origin: number;
}

export function scratchColumns(origin: number, end: number): SampleColumns {
  const [unused, tid] = [new Int32Array(end - origin), new Int32Array(end - origin)];
  const [time, period] = [new Float64Array(end - origin), new Float64Array(end - origin)];
  return { origin, stack: unused, event: unused, labelSet: unused, pid: unused, tid, time, period };
}

export interface PlainProcess {
  space: AddressSpace;
  advisers: Adviser[];
  /** One that it runs, though the capture cannot have its frames. */
  unread: ProcessLanguage | undefined;
}

/** Neighbouring samples of one thread that ended alike. */
export interface PlainRun {
  from: number;
  to: number;
  process: PlainProcess;
  inKernel: boolean;
  /** A frame shows that the stack lacks some of the unread language's. */
  hasHost: boolean;
  /** For a stack that is cut, which is a run by itself: the bytes that its next step needs. Else 0. */
  needed: number;
  /** The lowest of their stack pointers. */
  lowest: number;
  /** Valid during its visit. If frames are listed, a run is one sample: its sites' ids, leaf first, and then each one's slot in the copy, or -1. */
  frames: Int32Array | undefined;
}

interface Plan {
  events: Int32Array;
  limits: Int32Array;
  runs: Int32Array;
  lowest: Float64Array;
  frames: Int32Array;
  processes: Handle;
}

interface Native {
  /** For the processes that it has asked about. */
  newProcessList(): Handle;
  walkBatch(
    walker: Handle,
    ask: Ask,
    answers: Float64Array,
    source: Handle,
    content: Uint8Array | undefined,
    first: number,
    end: number,
    plan: Plan,
    columns: SampleColumns,
    tree: LentTree,
  ): number;
}

export class PlainStacks {
  /** Undefined if none of the capture's samples can be taken. */
  private readonly steps: PlainSteps | undefined;
  private readonly native = bulk<Native>();
  private readonly replay: Replay;
  private readonly unwinder: Unwinder;
  private readonly plan: Plan;
  private processes: PlainProcess[] = [];
  private knownSamples = 0;
  private misses = 0;
  private lastLimit = -1;

  /** `roots` are the tree's label at the base of a cut stack, and its parent for all. Without them, frames are listed and not interned. */
  constructor(replay: Replay, unwinder: Unwinder, roots?: [incomplete: number, noParent: number]) {
    [this.replay, this.unwinder] = [replay, unwinder];
    const { arch, sampled } = replay.capture;
    const events = sampled.flatMap((event) => [
      recordedRegisters(event, arch.pc),
      this.takenOf(event),
      Math.min(event.stackBytes, 2 ** 30),
    ]);
    const limits = [
      MOST_FRAMES - 1,
      JUDGED_FRAMES,
      NEAR_BYTES,
      FULL_COPY_BYTES,
      ...(roots ?? [0, 0]),
    ];
    this.plan = {
      events: Int32Array.from(events),
      limits: Int32Array.of(...limits, ...signOfClone(arch)),
      runs: new Int32Array(RUN_WORDS * MOST_RUNS),
      lowest: new Float64Array(MOST_RUNS),
      frames: new Int32Array(roots ? 0 : LISTED_WORDS),
      processes: this.native.newProcessList(),
    };
    const isOfUse = sampled.some((event) => this.takenOf(event) !== Takes.nothing);
    this.steps = isOfUse ? replay.code.plainSteps : undefined;
  }

  private takenOf(event: SampledEvent): number {
    const { replay, unwinder } = this;
    const isPlain = event.stack === 'copy' && !event.isBorrowed && !event.isGap;
    if (!isPlain || unwinder.follows !== 'tables') return Takes.nothing;
    if (!joinsCuts(replay.capture, unwinder, event)) return Takes.cut;
    // Our own captures have reads to join them with.
    return replay.capture.start.backend === 'perf.data' ? Takes.cutWithoutChain : Takes.whole;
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
    const { code, sites, ordinaryEnds } = this.replay;
    if (this.steps === undefined) return;
    const { answers, ask } = this.steps;
    if (question === Question.process) answers.set(this.enter(a, b));
    else if (question === Question.isOrdinary) answers[0] = ordinaryEnds.has(sites.all[a]) ? 1 : 0;
    else if (question === Question.kernelSite)
      answers.set([code.kernelSiteAt(a, b, c === 1).id, -1, 0]);
    else {
      if (question === Question.range) code.moveTo({ pid: b, time: c });
      ask(question, a, b, c);
    }
  };

  /** Where the next batch should start: past the unusual sample, and ever further while batches take few. */
  resumeAfter(first: number, reached: number): number {
    if (reached === this.lastLimit) return reached;
    this.misses = reached - first >= FEWEST_WORTH_A_CALL ? 0 : this.misses + 1;
    return reached + 1 + Math.min(LONGEST_REST, this.misses >> 1);
  }

  /** Takes samples from `first` on. Returns the first that it has not taken. */
  walk(
    stream: SampleStream,
    [first, end]: [number, number],
    tree: PrefixTree,
    columns: SampleColumns,
    visit: (run: PlainRun) => void,
  ): number {
    const { native, plan, replay } = this;
    if (this.steps === undefined) return first;
    const { walker, answers } = this.steps;
    // A capture that has grown may have new mappings.
    if (this.knownSamples !== replay.sampleCount || this.processes.length > MOST_RUNS) {
      plan.processes = native.newProcessList();
      [this.knownSamples, this.processes] = [replay.sampleCount, []];
    }
    const { processes } = this;
    const count = stream.lend?.(first, (source, content, last) =>
      tree.lend(TREE_ROOM, (lent) => {
        const limit = (this.lastLimit = Math.min(end, last));
        return native.walkBatch(
          walker,
          this.ask,
          answers,
          source,
          content,
          first,
          limit,
          plan,
          columns,
          lent,
        );
      }),
    );
    const { runs } = plan;
    let [from, listed] = [first, 0];
    for (let at = 0; at < RUN_WORDS * (count ?? 0); at += RUN_WORDS) {
      const [to, kind] = [runs[at], runs[at + 2]];
      const words = plan.frames.length > 0 ? 2 * plan.frames[listed++] : 0;
      visit({
        frames: words > 0 ? plan.frames.subarray(listed, (listed += words)) : undefined,
        from,
        to,
        process: processes[runs[at + 1]],
        inKernel: (kind & Kind.inKernel) !== 0,
        hasHost: (kind & Kind.hasHost) !== 0,
        needed: runs[at + 3],
        lowest: plan.lowest[at / RUN_WORDS],
      });
      from = to;
    }
    return from;
  }
}
