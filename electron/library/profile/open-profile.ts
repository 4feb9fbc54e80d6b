import { onlyStacks } from '../../engine/profile/import/imported-profile.ts';
import { Profile } from '../../engine/profile/model/profile.ts';
import type { StackProfile } from '../../engine/profile/model/stack-profile.ts';
import { Replay } from '../../engine/replay/replay.ts';
import { UserError } from '../../engine/support/errors.ts';
import { runWork } from '../../engine/support/runner.ts';
import type { Work } from '../../engine/support/work.ts';
import type { UnwinderName } from '../../engine/unwind/unwinders.ts';
import { Document, type DocumentOptions } from '../opening/document.ts';
import type { FileFinder } from '../opening/file-finder.ts';
import type { InputOptions, Reading } from '../opening/input.ts';

interface Unwound {
  reading: Reading;
  profiles: Partial<Record<UnwinderName, Profile>>;
  close(): void;
}

/** A document for those who ask one question at a time, and wait for its whole answer. */
export class OpenProfile {
  /** What was amiss in the questions so far. */
  readonly remarks = new Set<string>();
  private readonly document: Document<Unwound>;
  readonly wantsNames: boolean;
  private wasUnwinderIgnored = false;

  private constructor(document: Document<Unwound>, options: InputOptions) {
    this.document = document;
    this.wantsNames = options.symbolize !== 'none';
  }

  static async open(
    given: string,
    options: DocumentOptions,
    finder: FileFinder,
  ): Promise<OpenProfile> {
    const createView = (reading: Reading): Unwound => ({
      reading,
      profiles: {},
      close: () => reading.close(),
    });
    return new OpenProfile(await Document.open(given, options, finder, createView), options);
  }

  /** The two runs of one file. It may be a pipe, so the earlier is read from the later's copy. */
  static async openPair(
    given: string,
    options: InputOptions,
    finder: FileFinder,
  ): Promise<[before: OpenProfile, after: OpenProfile]> {
    const after = await OpenProfile.open(given, { ...options, run: 'after' }, finder);
    const { name, path, isOneOfTwo } = after.document;
    if (!isOneOfTwo) {
      after.close();
      throw new UserError(
        `${name} holds one run, and only differential folded stacks hold two.`,
        'Name the earlier run and then the later one.',
      );
    }
    return [await OpenProfile.open(path, { ...options, name, run: 'before' }, finder), after];
  }

  get name(): string {
    return this.document.name;
  }

  get sampleCount(): number {
    return this.document.view.reading.sampleCount;
  }

  run<T>(label: string, work: Work<T>): Promise<T> {
    return runWork(this.document.finder.run, label, work);
  }

  /** Asks again whenever a server supplies a file that the answer needed. */
  async ask<T>(unwinder: UnwinderName, question: (reading: Reading) => T | Promise<T>): Promise<T> {
    const { document } = this;
    for (;;) {
      const { reading } = document.view;
      this.wasUnwinderIgnored ||= unwinder !== 'auto' && !(reading instanceof Replay);
      const answer = await question(reading);
      if (!(await document.fetchMissing(reading.neededModules))) return answer;
    }
  }

  /** Every sample's stack. */
  stacks(unwinder: UnwinderName): Promise<StackProfile> {
    return this.ask(unwinder, async (reading): Promise<StackProfile> => {
      if (!(reading instanceof Replay)) return reading;
      const { profiles } = this.document.view;
      const profile = (profiles[unwinder] ??= new Profile(reading, unwinder, this.wantsNames));
      await this.run('Unwinding', profile.catchUp());
      return profile;
    });
  }

  /** The same, for a question that only stacks of our own unwinding can answer. */
  async unwind(unwinder: UnwinderName): Promise<Profile> {
    const profile = await this.stacks(unwinder);
    if (profile instanceof Profile) return profile;
    throw onlyStacks(this.name);
  }

  /** To be asked last, as files speak up once they have been used. */
  warnings(): string[] {
    const { finder, view } = this.document;
    const ignored = `--unwinder has no effect: ${this.name} was unwound by its profiler.`;
    return [
      ...(this.wasUnwinderIgnored ? [ignored] : []),
      ...finder.warnings,
      ...view.reading.warnings(),
      ...this.remarks,
    ];
  }

  close(): void {
    this.document.close();
  }
}
