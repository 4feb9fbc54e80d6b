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

const MARK_SETS = 1 + Object.values(SampleMark).reduce((all: number, mark) => all | mark, 0);

/** Counts by stop and then by marks, and gives each stop's first sample in the order of those. */
function countKinds(
  profile: Profile,
  includes: (sample: number) => boolean,
): { counts: Int32Array; firsts: number[] } {
  const [stops, marks, { sampleCount }] = [profile.stop.values, profile.marks.values, profile];
  const counts = new Int32Array(STOP_CODES.length * MARK_SETS);
  const isSeen = new Uint8Array(STOP_CODES.length);
  const firsts: number[] = [];
  for (let sample = 0; sample < sampleCount; sample++) {
    if (!includes(sample) || profile.value(sample, 0) === 0) continue;
    const stop = stops[sample];
    counts[stop * MARK_SETS + marks[sample]]++;
    if (isSeen[stop] === 0) firsts.push(sample);
    isSeen[stop] = 1;
  }
  return { counts, firsts };
}

function tally(profile: Profile, includes: (sample: number) => boolean): Tally {
  const { counts, firsts } = countKinds(profile, includes);
  const stopGroups = new Map<number, StopGroup>();
  let [guessedSamples, joinedSamples] = [0, 0];
  for (const first of firsts) {
    const stop = profile.stop.values[first];
    const byMarks = counts.subarray(stop * MARK_SETS, (stop + 1) * MARK_SETS);
    const having = (mark: number): number =>
      byMarks.reduce((sum, count, marks) => sum + ((marks & mark) === mark ? count : 0), 0);
    const usual = profile.stopGroups.get(STOP_CODES[stop]);
    stopGroups.set(stop, {
      ...(usual && includes(usual.example) ? usual : profile.stopOf(first)),
      samples: having(0),
      userSamples: having(0) - having(SampleMark.inKernel),
      proven: having(SampleMark.proven),
    });
    guessedSamples += having(SampleMark.guessed);
    joinedSamples += having(SampleMark.joined);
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
