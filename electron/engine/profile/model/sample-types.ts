/** What a capture's samples can be added up as. */
import type { Capture } from '../../process/capture.ts';
import type { SampledEvent } from '../../process/samples/events.ts';
import type { SampleType } from './stack-profile.ts';

/** What one sample adds to a sum. */
export type Share = 'nothing' | 'one' | 'period';

export interface CaptureTypes {
  /** The count of samples comes first. */
  all: SampleType[];
  /** By type and then by event. */
  shares: Share[][];
  defaultType: number;
  /** Its samples are of events that should not be counted together. */
  hasManyEvents: boolean;
}

type Sum = [type: SampleType, shareOf: (event: SampledEvent, index: number) => Share];

const SAMPLES: Sum = [
  { name: 'samples', unit: 'count' },
  ({ isGap }) => (isGap ? 'nothing' : 'one'),
];
const WALL: Sum = [
  { name: 'wall', unit: 'nanoseconds' },
  ({ state }) => (state ? 'period' : 'nothing'),
];
const CPU: Sum = [
  { name: 'cpu', unit: 'nanoseconds' },
  ({ state }) => (state === 'running' ? 'period' : 'nothing'),
];

function ownSums({ events, sampled, isSnapshot }: Capture): Sum[] {
  const isOneClock = events.length === 1 && sampled.at(0)?.state !== 'blocked';
  return events.map(({ name, unit }, at): Sum => [
    { name: isOneClock && unit === 'nanoseconds' ? 'cpu' : name, unit },
    ({ partOf, placing }, index) => {
      if ((partOf ?? index) !== at && !isSnapshot) return 'nothing';
      return placing === 'after' ? 'one' : 'period';
    },
  ]);
}

function sumsOf(capture: Capture): Sum[] {
  const { sampled, hasStates, start } = capture;
  if (!hasStates) return ownSums(capture);
  // An imported recording keeps the types by which it has always been asked for, in their places.
  const kept = start.backend === 'perf.data' ? ownSums(capture) : [];
  const runs = sampled.some(({ state }) => state === 'running');
  const lacksCpu = runs && !kept.some(([{ name }]) => name === 'cpu');
  return [...kept, WALL, ...(lacksCpu ? [CPU] : [])];
}

export function sampleTypesOf(capture: Capture): CaptureTypes {
  const { sampled, start, events } = capture;
  const sums = [SAMPLES, ...sumsOf(capture)];
  // Scripts count the samples of such a recording without naming a type.
  const isOfSwitches = sampled.some(({ placing, isGap }) => placing === 'after' || isGap);
  const waitsAtAll = sampled.some(({ state }) => state === 'blocked');
  return {
    all: sums.map(([type]) => type),
    shares: sums.map(([, shareOf]) => sampled.map(shareOf)),
    defaultType: waitsAtAll && !isOfSwitches ? sums.indexOf(WALL) : 0,
    hasManyEvents: start.backend === 'perf.data' && events.length > 1,
  };
}
