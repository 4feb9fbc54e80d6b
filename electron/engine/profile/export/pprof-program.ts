/** `pprof ./prog` takes the first mapping to be that program's, whatever file it names. */
import { mayBeProgram } from '../../linux/mapped-paths.ts';
import type { Program, StackProfile } from '../model/stack-profile.ts';

/** Finds the program that has most of the weight, as a command may be run by a shell or a wrapper. */
export class ProgramTally {
  private readonly weights = new Map<Program, number>();
  private readonly profile: StackProfile;

  constructor(profile: StackProfile) {
    this.profile = profile;
  }

  add(sample: number, weight: number): void {
    const program = this.profile.programOf?.(sample);
    if (program?.path)
      this.weights.set(program, (this.weights.get(program) ?? 0) + Math.abs(weight));
  }

  /** Where the profile does not say, it is the first of the files that is no library. */
  choose(files: Program[]): Program | undefined {
    const [heaviest] = [...this.weights].sort(([, a], [, b]) => b - a).map(([program]) => program);
    return this.weights.size > 0 ? heaviest : files.find(({ path }) => mayBeProgram(path));
  }
}
