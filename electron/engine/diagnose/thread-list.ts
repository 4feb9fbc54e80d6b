/** Every thread of a snapshot or a core: where it is, and whom it waits for. */
import type { Hex } from '../bytes/addresses.ts';
import type { EventOf } from '../process/samples/events.ts';
import type { Profile } from '../profile/model/profile.ts';
import { NO_PARENT } from '../profile/model/stack-profile.ts';
import type { StackVerdict } from '../profile/model/stack-verdict.ts';
import { shownFor, type FrameChoice } from '../profile/views/frame-choice.ts';
import { STOP_CODES, type StopCode } from '../unwind/stop-reasons.ts';
import { cyclesIn, waitOf, type Wait } from './lock-owners.ts';

export interface ThreadFrame {
  function: string;
  module: string;
  file: string | null;
  line: number | null;
  /** It was inlined into the next. */
  inlined: boolean;
  /** Its number among the frames that `explain` lists. */
  depth: number;
  /** For a language's frame, such as `_[py]`. */
  mark?: string;
}

export interface ListedThread {
  tid: number;
  name: string;
  /** `running`, `sleeping`, `uninterruptible`, `stopped` or `unknown`. */
  state: string;
  syscall: string | null;
  complete: boolean;
  verdict: StackVerdict;
  stop: StopCode;
  /** Its number for `explain`. */
  sample: number;
  /** Innermost first. */
  frames: ThreadFrame[];
  waitsFor: number | null;
  /** `owner` may be a thread that has ended, or one of another process. */
  wait: (Wait & { address: Hex }) | null;
}

export interface ThreadList {
  threads: ListedThread[];
  /** In each, a thread waits for the next, and the last for the first. */
  deadlocks: number[][];
  /** The ids of threads that are alike in stack, state and system call. The deadlocked come first, and then the rarest. */
  groups: number[][];
}

const TAKES_MUTEX = /pthread_mutex_\w*lock|^mtx_\w*lock/;

function framesOf(profile: Profile, stack: number, choice: FrameChoice): ThreadFrame[] {
  const { parents, labels } = profile.stacks;
  const frames: ThreadFrame[] = [];
  for (let node = stack, depth = 0; node !== NO_PARENT; node = parents.values[node], depth++) {
    const id = labels.values[node];
    const location = id < 0 ? undefined : shownFor(profile.location(id), choice);
    location?.frames().forEach(({ function: name, file, line }, index, all) => {
      const [inlined, { module }] = [index < all.length - 1, location];
      frames.push({
        function: (inlined ? name : null) ?? location.named?.name ?? location.label,
        module: module.name,
        file,
        line,
        inlined,
        depth,
        ...(module.kind === 'script' && { mark: module.mark }),
      });
    });
  }
  return frames;
}

function groupsOf(threads: ListedThread[], profile: Profile, deadlocked: Set<number>): number[][] {
  const groups = new Map<string, number[]>();
  for (const { tid, sample, state, syscall, verdict } of threads) {
    const key = [profile.stack.values[sample], state, syscall, verdict].join();
    if (!groups.get(key)?.push(tid)) groups.set(key, [tid]);
  }
  const rank = (group: number[]): number =>
    group.some((tid) => deadlocked.has(tid)) ? 0 : group.length;
  return [...groups.values()].sort((a, b) => rank(a) - rank(b) || a[0] - b[0]);
}

export function listThreads(profile: Profile, choice: FrameChoice = 'all'): ThreadList {
  const { history, processes } = profile.capture;
  const states = new Map<number, EventOf<'thread-state'>>();
  for (const event of history) if (event.type === 'thread-state') states.set(event.tid, event);
  const tids = new Map(Array.from(states.values(), ({ tid, ownTid = tid }) => [ownTid, tid]));
  const stacks = new Map<number, ThreadFrame[]>();

  const threads = Array.from({ length: profile.sampleCount }, (_, sample): ListedThread => {
    const [tid, stack] = [profile.tid.values[sample], profile.stack.values[sample]];
    const frames = stacks.get(stack) ?? framesOf(profile, stack, choice);
    stacks.set(stack, frames);
    const [state, verdict] = [states.get(tid), profile.verdict(sample)];
    const wait = state && waitOf(state);
    const waitsFor = (wait && tids.get(wait.owner)) ?? null;
    // An owner that is no thread here is believed only if the stack shows that this is a mutex.
    const isBorneOut =
      waitsFor !== null ||
      (wait?.kind === 'mutex' && frames.some((frame) => TAKES_MUTEX.test(frame.function)));
    return {
      tid,
      name: processes.threadName(tid, profile.time.values[sample]),
      state: state?.state ?? 'unknown',
      syscall: state?.call ?? null,
      complete: verdict !== 'broken',
      verdict,
      stop: STOP_CODES[profile.stop.values[sample]],
      sample,
      frames,
      waitsFor,
      wait: wait && isBorneOut ? { ...wait, address: state.arguments[0] } : null,
    };
  }).sort((a, b) => a.tid - b.tid);

  const forEver = threads.flatMap(({ tid, waitsFor, wait }): [number, number][] =>
    waitsFor === null || wait?.isTimed ? [] : [[tid, waitsFor]],
  );
  const deadlocks = cyclesIn(new Map(forEver));
  return { threads, deadlocks, groups: groupsOf(threads, profile, new Set(deadlocks.flat())) };
}
