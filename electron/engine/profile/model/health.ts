import type { CpuSeconds } from '../../process/cpu-account.ts';
import type { LanguageHealth } from '../../replay/languages/gap-tally.ts';
import { STOP_CODES } from '../../unwind/stop-reasons.ts';
import type { EbpfHealth } from './ebpf-health.ts';
import { SampleMark, type Profile, type StopGroup } from './profile.ts';

/** How far a profile's stacks can be trusted. */
export interface Health {
  samples: number;
  /** Those that reach a root. */
  complete: number;
  /** The same two, for samples taken while user code ran. */
  userSamples: number;
  userComplete: number;
  /** Those of `complete` in which a table bears out every step. */
  proven: number;
  /** Those with at least one guessed step, complete or not. */
  guessed: number;
  /** Those of them that were continued beyond their stack copy. */
  joined: number;
  lost: number;
  /** Null where the recording does not say. */
  cpuSeconds: CpuSeconds | null;
  /** Largest first. */
  stops: StopGroup[];
  ebpf: EbpfHealth | null;
  languages: LanguageHealth[];
}

interface Tally {
  stopGroups: Map<unknown, StopGroup>;
  guessedSamples: number;
  joinedSamples: number;
}

function tally(profile: Profile, includes: (sample: number) => boolean): Tally {
  const stopGroups = new Map<number, StopGroup>();
  let [guessedSamples, joinedSamples] = [0, 0];
  for (let sample = 0; sample < profile.sampleCount; sample++) {
    if (!includes(sample) || profile.value(sample, 0) === 0) continue;
    const [stop, marks] = [profile.stop.values[sample], profile.marks.values[sample]];
    let group = stopGroups.get(stop);
    if (group === undefined) {
      const usual = profile.stopGroups.get(STOP_CODES[stop]);
      const example = usual && includes(usual.example) ? usual : profile.stopOf(sample);
      stopGroups.set(stop, (group = { ...example, samples: 0, userSamples: 0, proven: 0 }));
    }
    group.samples++;
    if (marks & SampleMark.proven) group.proven++;
    if (marks & SampleMark.guessed) guessedSamples++;
    if (marks & SampleMark.joined) joinedSamples++;
    if (!(marks & SampleMark.inKernel)) group.userSamples++;
  }
  return { stopGroups, guessedSamples, joinedSamples };
}

/** `includes` narrows the counts of stacks. Losses, CPU time, and the figures of eBPF and languages, are always the whole's. */
export function healthOf(profile: Profile, includes?: (sample: number) => boolean): Health {
  const { stopGroups, guessedSamples, joinedSamples }: Tally = includes
    ? tally(profile, includes)
    : profile;
  const stops = [...stopGroups.values()].sort((a, b) => b.samples - a.samples);
  const complete = stops.filter((group) => group.complete);
  const sum = (groups: StopGroup[], key: 'samples' | 'userSamples' | 'proven'): number =>
    groups.reduce((total, group) => total + group[key], 0);
  return {
    samples: sum(stops, 'samples'),
    complete: sum(complete, 'samples'),
    userSamples: sum(stops, 'userSamples'),
    userComplete: sum(complete, 'userSamples'),
    proven: sum(complete, 'proven'),
    guessed: guessedSamples,
    joined: joinedSamples,
    lost: profile.capture.lost,
    cpuSeconds: profile.capture.cpuSeconds,
    stops,
    ebpf: profile.ebpf?.health(profile.capture) ?? null,
    languages: profile.gaps.health,
  };
}
