/** A second look at where a walk ended: it may have passed a root that no table marks. */
import type { Site } from '../sites.ts';
import { isComplete, type StopCode } from '../stop-reasons.ts';
import type { Walk } from '../walk.ts';
import {
  isCalledFromTop,
  isPlanted,
  isUsualCaller,
  isReenteredHandler,
  returnsToEndMark,
} from './fiber-entry.ts';
import { functionStart } from './site-code.ts';
import { endsAtSwitch } from './stack-switch.ts';
import { isThreadEntry } from './thread-start.ts';
import { isKnownTrampoline } from './trampolines.ts';

/** Past a root a walk reads chance words, and soon fails. */
const MOST_FALSE_FRAMES = 3;
/** So many of a walk's last frames get the second look. */
export const JUDGED_FRAMES = MOST_FALSE_FRAMES + 1;

const NOTHING_ABOVE = 'and no caller lies above it on the stack.';
const GUESSES = {
  planted: `A guess: no call left this address. It was put there for a fiber's first function to return to, ${NOTHING_ABOVE}`,
  reentered: `A guess: this function was entered by a return, so it holds its own start as its return address, ${NOTHING_ABOVE}`,
  endMark: `A guess: nothing calls this function by name, its return address is a mark for the end of a stack, ${NOTHING_ABOVE}`,
  trampoline: `A guess: this code makes no frame and never returns, ${NOTHING_ABOVE}`,
  handler:
    'A guess: this signal handler runs on a stack of its own and has called setjmp, which is how some libraries start a coroutine. What the signal interrupted is not its caller.',
};

/** Makes a frame the last. `site` replaces one that was looked up as if a call had led to it. */
function endAt(walk: Walk, frame: number, site: Site = walk.frames[frame]): void {
  walk.depth = frame + 1;
  walk.frames[frame] = site;
  const traced = walk.trace?.frames;
  if (traced === undefined) return;
  traced.length = frame + 1;
  Object.assign(traced[frame], { site, row: null, steps: [], evidence: null });
}

function exactSite(walk: Walk, frame: number): Site | undefined {
  return walk.siteAt(walk.addresses[frame], false);
}

function guessed(walk: Walk, guess: keyof typeof GUESSES): StopCode {
  walk.restOn({ sentence: GUESSES[guess] });
  return 'inferred-fiber-root';
}

function provenRootAt(walk: Walk, frame: number): StopCode | null {
  const site = walk.frames[frame];
  if (isKnownTrampoline(site)) {
    endAt(walk, frame, exactSite(walk, frame));
    return 'fiber-root';
  }
  if (!isThreadEntry(site)) return null;
  endAt(walk, frame);
  return 'thread-root';
}

function guessedRootAt(walk: Walk, frame: number): StopCode | null {
  if (isPlanted(walk, frame)) {
    const [site, callee] = [walk.frames[frame], walk.frames[frame - 1]];
    const isItself = site.module === callee.module && site.address === functionStart(callee);
    if (isItself) endAt(walk, frame - 1);
    else endAt(walk, frame, exactSite(walk, frame));
    return guessed(walk, isItself ? 'reentered' : 'planted');
  }
  if (!isCalledFromTop(walk, frame)) return null;
  endAt(walk, frame);
  return guessed(walk, 'trampoline');
}

/** Even a walk that went on to a root is wrong here, as it followed what has since returned. */
function rootInHandler(walk: Walk): StopCode | null {
  for (let frame = 1; frame < walk.depth; frame++) {
    if (walk.frames[frame].row?.rule.signalFrame && isReenteredHandler(walk.frames[frame - 1])) {
      endAt(walk, frame - 1);
      return guessed(walk, 'handler');
    }
  }
  return null;
}

/** If this holds for each of those frames, the second look changes nothing for a walk that makes no guess. */
export function isNoRoot(site: Site): boolean {
  return !isKnownTrampoline(site) && !isThreadEntry(site);
}

/** If this does, it changes nothing for any walk, whatever the stack holds. */
export function isOrdinary(site: Site): boolean {
  return site.isReturn && isUsualCaller(site) && isNoRoot(site);
}

/** Returns a better reason than `stop` if there is one, and drops any frames beyond a root. */
export function judgeEnd(walk: Walk, stop: StopCode): StopCode {
  const { guesses, follows } = walk.unwinder;
  const inHandler = guesses && walk.machine.hasLeftStack && rootInHandler(walk);
  if (inHandler) return inHandler;
  if (isComplete(stop) || stop === 'too-deep') return stop;
  const first = Math.max(1, walk.depth - 1 - MOST_FALSE_FRAMES);
  for (let frame = first; frame < walk.depth; frame++) {
    const root = provenRootAt(walk, frame) ?? (guesses ? guessedRootAt(walk, frame) : null);
    if (root) return root;
  }
  if (follows === 'tables' && endsAtSwitch(walk, stop)) return 'stack-switch';
  return guesses && returnsToEndMark(walk, stop) ? guessed(walk, 'endMark') : stop;
}
