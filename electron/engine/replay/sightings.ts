/** What each sample shows of its thread's stack, in a form in which samples can be compared. */
import type { Sample, SampleStream } from '../process/samples/sample.ts';
import type { Site } from '../unwind/sites.ts';
import { isComplete } from '../unwind/stop-reasons.ts';
import type { Walk } from '../unwind/walk.ts';
import type { SeenEdges } from './call-edges.ts';
import { Calls, type Frames } from './calls.ts';
import { CopyWalk, isCut } from './copy-walk.ts';
import { JoinedSample } from './joined-sample.ts';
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

/** Of a stack that is cut: the call of its last function, the one which that function is making, and all its frames. */
export interface Cut {
  missing: OwnCall;
  overlap?: OwnCall & { site: number };
  sites: Site[];
}

export interface Sighting {
  index: number;
  tid: number;
  time: number;
  cut?: Cut;
  /** A whole stack: the sample's own, or that which its later read suggests. */
  stack?: {
    /** Where the root's frame lies. */
    top: number;
    innermost: number;
    /** By a read: the first call that only it shows, when it ended, and how many frames it found unchanged. */
    read?: { firstCall: number; time: number; unchanged: number };
  };
  /** Why its later read is of no use. */
  readFault?: 'moved' | 'no-root';
}

export type Seen = Sighting & Required<Pick<Sighting, 'stack'>>;

export const isSeen = (sighting: Sighting): sighting is Seen => sighting.stack !== undefined;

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
  readonly walk: CopyWalk;
  readonly stream: SampleStream;
  private readonly joined = new JoinedSample();

  constructor(replay: Replay) {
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

  cutOf({ frames, slots }: Frames, last: number, missingSlot: number): Cut {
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

  /** `edges` gets the calls that the sample shows, which serve only to judge reads. */
  sight(index: number, edges?: SeenEdges): Sighting {
    const { walk } = this;
    const sample = this.stream.at(index);
    const { tid, time } = sample;
    const sighting: Sighting = { index, tid, time };
    walk.runOn(sample);
    // Such a sample repeats another, and so can bear nothing out.
    if (walk.event.isBorrowed) return sighting;
    edges?.add(walk.frames, 0, walk.depth);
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
    edges?.add(walk.frames, Math.max(0, depthWithinMain(walk.frames, walk.depth) - 1), walk.depth);
    const read = {
      firstCall: whole.nodes[walk.depth - 1 - own.length],
      time: time + (sample.laterRead?.delay ?? 0),
      unchanged,
    };
    return { ...sighting, stack: { top: whole.top, innermost: whole.nodes[walk.depth - 2], read } };
  }
}
