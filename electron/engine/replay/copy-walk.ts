import type { Capture } from '../process/capture.ts';
import type { SampledEvent } from '../process/samples/events.ts';
import { RegisterAbi, type Sample } from '../process/samples/sample.ts';
import { RUNTIMES } from '../runtimes/runtimes.ts';
import { followChain } from '../unwind/chain-steps.ts';
import { judgeEnd } from '../unwind/roots/stack-end.ts';
import { crossDownwards } from '../unwind/roots/stack-switch.ts';
import { isNewThread } from '../unwind/roots/thread-start.ts';
import type { Site } from '../unwind/sites.ts';
import { isComplete, type StopCode } from '../unwind/stop-reasons.ts';
import type { Trace } from '../unwind/trace.ts';
import { UNWINDER, type Unwinder, type UnwinderName } from '../unwind/unwinders.ts';
import { Walk } from '../unwind/walk.ts';
import { stopBehindEbpf } from './ebpf-stops.ts';
import { isSkid } from './precise-skid.ts';
import type { Replay } from './replay.ts';

const LONGEST_EXEC_NS = 1e9;

/** The walk knew how to go on, and lacked the words. */
export const isCut = (stop: StopCode): boolean =>
  stop === 'stack-copy-too-small' || stop === 'stack-page-missing' || stop === 'kernel-depth-limit';

/** A copy whose size the user chose is all that they asked for. */
export function joinsCuts({ start }: Capture, unwinder: Unwinder, event: SampledEvent): boolean {
  const isWanted = start.wholeStacks === true || start.backend === 'perf.data';
  return isWanted && unwinder.guesses && event.stack === 'copy' && !event.isBorrowed;
}

export function unwinderFor(chosen: Unwinder, { stack, hasChain }: SampledEvent): Unwinder {
  const { withoutStack } = chosen;
  return withoutStack && stack === 'none' && hasChain ? UNWINDER[withoutStack] : chosen;
}

/** For a site in the kernel. */
export const isInExit = (site: Site): boolean => site.symbol?.name === 'do_exit';

/** A walk over what one sample holds. It adds the stops that only a sample can explain. */
export class CopyWalk extends Walk {
  readonly replay: Replay;
  /** The last sample's. */
  event!: SampledEvent;
  /** The first frame that was found beyond the stack copy; Infinity if none was. */
  firstJoined = Infinity;
  private readonly chosen: Unwinder;

  constructor(replay: Replay, unwinder: UnwinderName) {
    super(replay.capture.arch, RUNTIMES);
    this.replay = replay;
    this.chosen = UNWINDER[unwinder];
  }

  runOn(sample: Sample, trace?: Trace): void {
    const { replay } = this;
    const event = (this.event = replay.capture.sampled[sample.event]);
    this.begin(replay.threadOf(sample), unwinderFor(this.chosen, event), trace);
    this.firstJoined = Infinity;
    const stop = this.start(sample, event) ?? this.lackOf(event) ?? this.findCallers();
    if (event.isBorrowed) this.hasGuess = true;
    // An exiting thread keeps its registers for a while after its memory has gone.
    const mayBeExiting = sample.inKernel && sample.stackLength === 0 && !isComplete(stop);
    if (mayBeExiting && this.isExiting(sample)) this.stop = 'no-user-state';
    else if (event.stack === 'readings') this.stop = stopBehindEbpf(stop, this, sample);
    else this.stop = isSkid(stop, this, event) ? 'precise-event-skid' : stop;
  }

  private findCallers(): StopCode {
    if (isNewThread(this.machine, this.frames[0])) return 'thread-root';
    let stop = this.addCallers();
    while (stop === 'no-progress' && crossDownwards(this)) stop = this.addCallers();
    stop = judgeEnd(this, stop);
    const { depth } = this;
    if (!this.mayJoin(stop) || !followChain(this)) return stop;
    this.firstJoined = depth;
    const last = this.frames[this.depth - 1];
    return last.isRoot ? (this.rootProof(last) ?? stop) : stop;
  }

  protected mayJoin(stop: StopCode): boolean {
    return isCut(stop) && joinsCuts(this.replay.capture, this.unwinder, this.event);
  }

  /** Adds the first frame, if the sample has one. */
  private start(sample: Sample, event: SampledEvent): StopCode | null {
    const { machine } = this;
    const { pc } = machine.arch;
    if (event.stack === 'none' && this.isUnsampled(event)) return 'not-sampled';
    if (event.stack === 'none') {
      const { chain } = this.thread;
      if (!chain?.length) return event.hasChain ? 'no-user-state' : 'no-call-graph';
      machine.store(pc, chain.at(0));
    } else if (sample.abi === RegisterAbi.none) return 'no-user-state';
    if (sample.inKernel && machine.valueOf(pc) === 0) return 'no-user-state';
    if (sample.inKernel && this.isInExec(sample)) return 'exec-in-progress';
    return this.addLeaf() ?? (sample.abi === RegisterAbi.bits32 ? 'unsupported-abi' : null);
  }

  /** An imported sample without a stack copy still has its chain, or at least its address. */
  private isUnsampled({ state, isGap = false }: SampledEvent): boolean {
    const { capture } = this.replay;
    return capture.start.backend === 'perf.data'
      ? isGap
      : state !== undefined || capture.isSnapshot;
  }

  /** The registers are still those of the program that has been replaced. */
  private isInExec({ time }: Sample): boolean {
    const { startedByExec, since } = this.replay.code.cursor.space;
    return startedByExec && time - since < LONGEST_EXEC_NS && !this.siteAtPc(false);
  }

  /** What the unwinder needs, and the event's samples do not hold. */
  private lackOf({ stack, hasChain }: SampledEvent): StopCode | null {
    if (stack === 'none' && !hasChain) return 'no-call-graph';
    if (this.unwinder.follows === 'kernel-fp') return hasChain ? null : 'no-kernel-chain';
    return stack === 'none' ? 'no-stack-copy' : null;
  }

  private isExiting(sample: Sample): boolean {
    for (let depth = 0; depth < sample.kernelDepth; depth++) {
      if (isInExit(this.replay.code.kernelSite(sample, depth))) return true;
    }
    return false;
  }
}
