import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 has no compiler between its plainest and its costliest, which would spend more on a short
 * run than it saves. So it gets only the hottest functions, each on its own. Call this once the
 * command's code is loaded, as saved bytecode is valid only for the usual flags.
 */
export function compileSparingly(): void {
  if (!process.versions.v8.startsWith('11.3.')) return;
  setFlagsFromString(
    '--interrupt-budget=250000 --max-bytecode-size-for-early-opt=0 --no-turbo-inlining --no-turbo-loop-peeling --no-parallel-scavenge',
  );
}
