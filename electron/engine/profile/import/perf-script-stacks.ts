/** Makes stacks of perf's frames, and ends them where our own reading of a perf.data would. */
import { INCOMPLETE, NO_PARENT, NO_STACK } from '../model/stack-profile.ts';
import type { ParsedProfile } from './parsed-profile.ts';
import { KERNEL, type ScriptFrame } from './perf-script-frames.ts';

/** Where programs, threads, fibers and goroutines begin. The text has nothing but names to go by. */
const ROOT =
  /^(_start|_dl_start_user|_*(GI_+)?clone3?|thread_start|__start_?context|runtime\.(goexit|mstart|mcall|morestack|rt0_go)(\.abi0)?)$/;
/** Only a program's entry calls it, which has no name once the program is stripped. */
const CALLED_BY_ROOT = /^__libc_start_main(_impl)?$/;

/** In so many places, a sampled address is not also a return address on its stack by chance. */
const FEWEST_DOUBLED_PLACES = 3;

function firstInUserSpace(frames: ScriptFrame[]): number {
  return frames.findIndex(({ path }) => path !== KERNEL);
}

/** Where the user-space frames start again from the same address; -1 if they do not. */
function secondChainStart(frames: ScriptFrame[]): number {
  const user = firstInUserSpace(frames);
  if (user < 0) return -1;
  const isSampled = ({ address }: ScriptFrame): boolean => address === frames[user].address;
  let start = frames.findLastIndex(isSampled);
  while (start > user && frames[start - 1].isInlined && isSampled(frames[start - 1])) start--;
  return start > user ? start : -1;
}

/** Of samples with both a chain of frame pointers and a stack copy, perf prints one walk after the other. */
export function haveTwoChains(samples: ScriptFrame[][]): boolean {
  const inUserSpace = samples.filter((frames) => firstInUserSpace(frames) >= 0);
  const places = new Set(inUserSpace.map((frames) => frames[firstInUserSpace(frames)].address));
  return (
    places.size >= FEWEST_DOUBLED_PLACES &&
    inUserSpace.every((frames) => secondChainStart(frames) >= 0)
  );
}

export function withSecondChain(frames: ScriptFrame[]): ScriptFrame[] {
  const start = secondChainStart(frames);
  return start < 0 ? frames : frames.slice(0, firstInUserSpace(frames)).concat(frames.slice(start));
}

export class ScriptStacks {
  /** How many of the stacks reached no root. */
  incomplete = 0;
  private readonly profile: ParsedProfile;
  private readonly locations = new Map<string, number>();
  private readonly isRoot = new Set<number>();

  constructor(profile: ParsedProfile) {
    this.profile = profile;
  }

  /** The frames are those of one address, innermost first. */
  private locationOf(frames: ScriptFrame[]): number {
    const holder = frames[frames.length - 1];
    let key = holder.path;
    for (const frame of frames) key += `\n${frame.function}\n${frame.file}:${frame.line}`;
    let id = this.locations.get(key);
    if (id === undefined) {
      id = this.profile.addLocation({
        // It is an offset in a file or an address in memory, by perf's version and options.
        address: null,
        mapping: holder.path === '' ? null : this.profile.mappingCalled(holder.path),
        frames: frames.map(({ function: name, file, line }) => ({ function: name, file, line })),
      });
      this.locations.set(key, id);
      if (holder.path !== KERNEL && ROOT.test(holder.function)) this.isRoot.add(id);
    }
    return id;
  }

  /** `frames` are innermost first. Returns the stack's leaf. */
  add(frames: ScriptFrame[], hasCallGraph: boolean): number {
    const { profile } = this;
    if (frames.length === 0) return profile.extend(NO_PARENT, NO_STACK);
    const user = firstInUserSpace(frames);
    const ids: number[] = [];
    let end = 0;
    // What follows a return address in no mapping was found by following garbage.
    while (end < frames.length && !(frames[end].isUnmapped && end > user)) {
      const [start, first] = [end++, frames[end - 1]];
      // perf also calls the holder inlined if its symbol has another name, as `f.isra.0` has.
      while (frames[end - 1].isInlined && frames.at(end)?.address === first.address) end++;
      if (end - start > 1) ids.push(this.locationOf(frames.slice(start, end)));
      else ids.push((first.location ??= this.locationOf([first])));
    }
    const isRoot =
      this.isRoot.has(ids[ids.length - 1]) ||
      (end > 1 && CALLED_BY_ROOT.test(frames[end - 2].function) && frames[end - 1].isUnnamed);
    const isWhole = hasCallGraph && isRoot;
    if (!isWhole) this.incomplete++;
    let stack = isWhole ? NO_PARENT : profile.extend(NO_PARENT, INCOMPLETE);
    for (let at = ids.length - 1; at >= 0; at--) stack = profile.extend(stack, ids[at]);
    return stack;
  }
}
