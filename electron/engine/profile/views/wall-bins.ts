import { THREAD_STATES } from '../../process/samples/events.ts';
import type { Profile } from '../model/profile.ts';
import type { TimeRange } from './sample-filter.ts';

/**
 * Spreads each sample of a wall-clock profile over the time that it stands for. Returns, by row and
 * bin, the nanoseconds of all samples, the chosen, the broken, and the chosen in each state.
 */
export function weighBins(
  profile: Profile,
  isChosen: Uint8Array,
  rowOf: (sample: number) => number,
  rows: number,
  bins: number,
  [from, to]: TimeRange,
): Float64Array[] {
  const sums = Array.from(
    { length: 3 + THREAD_STATES.length },
    () => new Float64Array(rows * bins),
  );
  const [all, chosen, broken, ...states] = sums;
  const ofEvent = profile.capture.sampled.map(
    ({ state }) => state && states[THREAD_STATES.indexOf(state)],
  );
  const width = ((to - from) * 1e9) / bins;
  for (let sample = 0; sample < profile.sampleCount; sample++) {
    const [row, ofState] = [rowOf(sample), ofEvent[profile.event.values[sample]]];
    if (row < 0 || ofState === undefined) continue;
    const [since, until] = profile.intervalOf(sample);
    const [start, end] = [(since - from * 1e9) / width, (until - from * 1e9) / width];
    const perBin = until > since ? (width * profile.period.values[sample]) / (until - since) : 0;
    const isBroken = profile.verdict(sample) === 'broken';
    for (let bin = Math.max(0, Math.floor(start)); bin < Math.min(bins, end); bin++) {
      const [at, time] = [
        row * bins + bin,
        Math.round(perBin * (Math.min(end, bin + 1) - Math.max(start, bin))),
      ];
      all[at] += time;
      if (isBroken) broken[at] += time;
      chosen[at] += isChosen[sample] * time;
      ofState[at] += isChosen[sample] * time;
    }
  }
  return sums;
}
