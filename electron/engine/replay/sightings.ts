/** What each sample shows of its thread's stack, in a form in which samples can be compared. */
import type { Sample, SampleStream } from '../process/samples/sample.ts';
import { PrefixTree } from '../support/prefix-tree.ts';
import type { Site } from '../unwind/sites.ts';
import { isComplete } from '../unwind/stop-reasons.ts';
import { UNWINDER } from '../unwind/unwinders.ts';
import type { Walk } from '../unwind/walk.ts';
import type { SeenEdges } from './call-edges.ts';
import { Calls, type Frames } from './calls.ts';
import { CopyWalk, isCut } from './copy-walk.ts';
import { JoinedSample } from './joined-sample.ts';
import { PlainStacks, scratchColumns, type PlainRun } from './plain-stacks.ts';
import type { Replay } from './replay.ts';
import { depthWithinMain } from './start-up.ts';

/** A frame that was found once, and can be put on another stack. */
export interface KnownFrame {
  site: Site;
  address: number;
}

export interface OwnCall {
  callee: number;
  /** Where its return address lies. */
  slot: number;
}

export interface Sighting {
  index: number;
  tid: number;
  time: number;
  /** For a stack that is cut: the call of its last function, the one which that function is making, and all its frames. */
  cut?: { missing: OwnCall; overlap?: OwnCall & { site: number }; sites: Site[] };
  /** A whole stack: the sample's own, or that which its later read suggests. */
  stack?: {
    /** Where the root's frame lies. */
    top: number;
    innermost: number;
    /** By a read: the first call that only it shows, when it ended, and how many frames it found unchanged. */
    read?: { firstCall: number; time: number; unchanged: number };
  };
  /** It is cut, and has no read. `cut` is needed only to judge it, and is made then. */
  isSketch?: boolean;
  /** Why its later read is of no use. */
  readFault?: 'moved' | 'no-root';
}

export interface Survey {
  sightings: Sighting[];
  edges: SeenEdges;
}

/** How many of the outermost return addresses in the copy are the same in the later read. */
function unchangedFrames({ slots, depth }: Walk, sample: Sample, sp: number): number | undefined {
  const { stack, stackOffset, stackLength, laterRead } = sample;
  if (laterRead === null) return undefined;
  const later = new DataView(
    laterRead.bytes.buffer,
    laterRead.bytes.byteOffset,
    laterRead.bytes.length,
  );
  let count = 0;
  for (let frame = depth - 1; frame > 0; frame--) {
    const at = slots[frame] - sp;
    if (!(at >= 0 && at + 8 <= Math.min(stackLength, later.byteLength))) continue;
    const isSame = (half: number): boolean =>
      stack.getInt32(stackOffset + at + half, true) === later.getInt32(at + half, true);
    if (!isSame(0) || !isSame(4)) break;
    count++;
  }
  return count;
}

/** Whether a walk begins with these frames. */
export function beginsWith(walk: Walk, frames: Site[]): boolean {
  return walk.depth > frames.length && frames.every((site, frame) => walk.frames[frame] === site);
}

/** Walks samples only to compare them. */
export class Surveyor {
  readonly calls = new Calls();
  /** By thread: the C library's frames beyond `main` or the thread's function, which never change. */
  readonly startUp = new Map<number, KnownFrame[]>();
  private readonly walk: CopyWalk;
  private readonly stream: SampleStream;
  private readonly joined = new JoinedSample();
  private readonly plain: PlainStacks | undefined;
  /** By sample: its thread, if it is known to be cut, and else 0. */
  private cutThreads: Int32Array | undefined;
  private readonly columns = scratchColumns(0, 1);
  /** Nothing is interned in it. */
  private readonly tree = new PrefixTree();

  constructor(replay: Replay) {
    const { start, sampled } = replay.capture;
    const hasOnlyCopies =
      start.backend === 'perf.data' && !sampled.some(({ hasChain }) => hasChain);
    this.plain = hasOnlyCopies ? new PlainStacks(replay, UNWINDER.auto) : undefined;
    this.walk = new CopyWalk(replay, 'auto');
    this.stream = replay.capture.samples();
  }

  private wholeStack(tid: number): { top: number; nodes: readonly number[] } | undefined {
    const { walk } = this;
    const { depth, frames, addresses } = walk;
    const top = walk.slots[depth - 1];
    if (!isComplete(walk.stop) || depth < 2 || Number.isNaN(top)) return undefined;
    if (this.startUp.get(tid)?.at(-1)?.address !== addresses[depth - 1]) {
      const within = depthWithinMain(frames, depth);
      const beyond = frames
        .slice(within, depth)
        .map((site, at) => ({ site, address: addresses[within + at] }));
      if (beyond.length > 1) this.startUp.set(tid, beyond);
    }
    return { top, nodes: this.calls.add(walk, top) };
  }

  private framesOf({ frames: listed = new Int32Array(0), lowest }: PlainRun): Frames {
    const { all } = this.walk.replay.sites;
    const depth = listed.length >> 1;
    const [frames, slots]: [Site[], number[]] = [[], []];
    for (let frame = 0; frame < depth; frame++) {
      frames.push(all[listed[frame]]);
      slots.push(listed[depth + frame] < 0 ? NaN : lowest + listed[depth + frame]);
    }
    return { frames, slots, depth };
  }

  private cutOf({ frames, slots }: Frames, last: number, missingSlot: number): Sighting['cut'] {
    const calleeAt = (frame: number): number => this.calls.functionOf(frames[frame]);
    return {
      sites: frames.slice(0, last + 1),
      missing: { callee: calleeAt(last), slot: missingSlot },
      overlap:
        last > 0
          ? { callee: calleeAt(last - 1), slot: slots[last], site: frames[last].id }
          : undefined,
    };
  }

  noteCut(index: number, tid: number): void {
    if (this.plain === undefined) return;
    (this.cutThreads ??= new Int32Array(this.walk.replay.sampleCount))[index] = tid;
  }

  cutOfSketch(index: number): Sighting['cut'] {
    let cut: Sighting['cut'];
    const columns = { ...this.columns, origin: index };
    this.plain?.walk(this.stream, [index, index + 1], this.tree, columns, (run) => {
      const stack = this.framesOf(run);
      cut = this.cutOf(stack, stack.depth - 1, run.lowest + run.needed - 8);
    });
    return cut;
  }

  private stackOf(run: PlainRun): Sighting['stack'] {
    const stack = this.framesOf(run);
    const top = stack.slots[stack.depth - 1];
    if (Number.isNaN(top)) return undefined;
    return { top, innermost: this.calls.add(stack, top)[stack.depth - 2] };
  }

  /** Adds those of the samples from `first` up to `end`. */
  sightAll(first: number, end: number, { sightings, edges }: Survey): void {
    const columns = scratchColumns(first, end);
    const { tree, plain } = this;
    const visit = (run: PlainRun): void => {
      const index = run.from;
      const [tid, time] = [columns.tid[index - first] >>> 0, columns.time[index - first]];
      if (run.needed > 0) sightings.push({ index, tid, time, isSketch: true });
      else sightings.push({ index, tid, time, stack: this.stackOf(run) });
    };
    const cutThreadAt = (index: number): number => (this.cutThreads?.[index] ?? 0) >>> 0;
    for (let index = first; index < end;) {
      const tid = cutThreadAt(index);
      if (tid !== 0) {
        // Only reads are judged by time.
        sightings.push({ index: index++, tid, time: 0, isSketch: true });
        continue;
      }
      let to = index + 1;
      while (to < end && cutThreadAt(to) === 0) to++;
      while (index < to) {
        const reached = plain?.walk(this.stream, [index, to], tree, columns, visit) ?? index;
        const next = Math.min(to, plain?.resumeAfter(index, reached) ?? to);
        for (index = reached; index < next; index++) sightings.push(this.sight(index, edges));
      }
    }
  }

  sight(index: number, edges: SeenEdges): Sighting {
    const { walk } = this;
    const sample = this.stream.at(index);
    const { tid, time } = sample;
    const sighting: Sighting = { index, tid, time };
    walk.runOn(sample);
    // Such a sample repeats another, and so can bear nothing out.
    if (walk.event.isBorrowed) return sighting;
    // They serve only to judge reads.
    if (this.plain === undefined) edges.add(walk.frames, 0, walk.depth);
    if (!isCut(walk.stop)) {
      const whole = this.wholeStack(tid);
      if (whole) sighting.stack = { top: whole.top, innermost: whole.nodes[walk.depth - 2] };
      return sighting;
    }
    const { stackStart, needed } = walk.machine;
    const last = Math.min(walk.depth, walk.firstJoined) - 1;
    sighting.cut = this.cutOf(walk, last, stackStart + needed - 8);
    const unchanged = unchangedFrames(walk, sample, stackStart);
    if (unchanged === undefined) return sighting;

    const own = walk.frames.slice(0, walk.depth);
    const joined = unchanged > 0 || last === 0 ? this.joined.withLaterRead(sample) : undefined;
    if (joined) walk.runOn(joined);
    if (!joined || !beginsWith(walk, own)) return { ...sighting, readFault: 'moved' };
    const whole = this.wholeStack(tid);
    if (whole === undefined) return { ...sighting, readFault: 'no-root' };
    // The calls that started the thread never return, so no read is too late for them.
    edges.add(walk.frames, Math.max(0, depthWithinMain(walk.frames, walk.depth) - 1), walk.depth);
    const read = {
      firstCall: whole.nodes[walk.depth - 1 - own.length],
      time: time + (sample.laterRead?.delay ?? 0),
      unchanged,
    };
    return { ...sighting, stack: { top: whole.top, innermost: whole.nodes[walk.depth - 2], read } };
  }
}
