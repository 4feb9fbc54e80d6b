import { setFlagsFromString } from 'node:v8';

/** A compiler thread may be at work as they change, so each must be one that only the main thread reads. */
const SHORT_RUN_FLAGS = [
  // Only the hottest functions are optimized, each on its own.
  '--interrupt-budget=600000',
  '--max-bytecode-size-for-early-opt=0',
  '--no-turbo-inlining',
  '--no-turbo-loop-peeling',
  // The bulk is in typed arrays, so more room for young objects would cost 30 MB and save little.
  '--semi-space-growth-factor=1',
];

/** V8's own settings, and after how many milliseconds a run has lasted long enough for each to pay. */
const LONGER_RUN_FLAGS = [
  [500, '--interrupt-budget=135168'],
  [1200, '--turbo-inlining'],
] as const;

/**
 * Node 20 has no compiler between its plainest and its costliest, which would spend more on a short
 * run than it saves. Call this once the command's code is loaded, as saved bytecode is valid only
 * for the usual flags.
 */
export function tuneForShortRun(): void {
  if (!process.versions.v8.startsWith('11.3.')) return;
  setFlagsFromString(SHORT_RUN_FLAGS.join(' '));
  for (const [delay, flag] of LONGER_RUN_FLAGS) setTimeout(setFlagsFromString, delay, flag).unref();
}

/** The newest V8 that is known to have the flag below. Another would complain of it. */
const NEWEST_V8 = 13;

/** A recording holds a few megabytes, yet V8 would double the room for its garbage for minutes. */
export function tuneForLongRun(): void {
  if (parseInt(process.versions.v8) <= NEWEST_V8)
    setFlagsFromString('--semi-space-growth-factor=1');
}
