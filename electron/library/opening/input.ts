/** A capture, a profile or a URL. It can be opened afresh, when more files have arrived to name it. */
import { resolve } from 'node:path';
import { canBeUnwound, openCapture } from '../../engine/formats/open-capture.ts';
import { ImportedProfile } from '../../engine/profile/import/imported-profile.ts';
import {
  unadjusted,
  type ParsedProfile,
  type RunName,
} from '../../engine/profile/import/parsed-profile.ts';
import { Replay } from '../../engine/replay/replay.ts';
import { UserError } from '../../engine/support/errors.ts';
import { runWork, type Runner } from '../../engine/support/runner.ts';
import type { FileSearch } from '../../engine/symbols/search/file-search.ts';
import { isUrl } from '../remote/endpoint.ts';
import { PprofServer, type FetchOptions } from '../remote/pprof-server.ts';
import { InputFile } from './input-file.ts';

export interface InputOptions extends FetchOptions {
  /** If undefined: files here, and for a URL its server, for what they leave unnamed. */
  symbolize?: 'local' | 'remote' | 'none';
  /** The program that addresses in no mapping belong to. */
  binary?: string;
  /** Of a file that holds two runs, only this one. */
  run?: RunName;
}

/** Samples to unwind, or stacks that another tool has unwound. */
export type Reading = Replay | ImportedProfile;

export class Input {
  readonly file: InputFile;
  readonly options: InputOptions;
  private readonly run: Runner;
  private readonly server: PprofServer | undefined;
  private parsed: ParsedProfile | undefined;

  constructor(file: InputFile, options: InputOptions, run: Runner, server?: PprofServer) {
    this.file = file;
    this.options = options;
    this.run = run;
    this.server = server;
  }

  static async fetch(
    given: string,
    options: InputOptions,
    run: Runner,
    name = given,
  ): Promise<Input> {
    const server = isUrl(given) ? new PprofServer(given, options) : undefined;
    if (!server && options.symbolize === 'remote') {
      throw new UserError(
        `--symbolize remote asks the server that a profile came from, and ${given} is a file.`,
        'Give its URL, or use --symbolize local.',
      );
    }
    const file = server
      ? await run('Fetching', (job) =>
          InputFile.spool(server.name, (write) => server.fetchProfile(write, job)),
        )
      : await InputFile.at(given, name);
    return new Input(await run('Unpacking', (job) => file.unpacked(job)), options, run, server);
  }

  get isOneOfTwo(): boolean {
    return this.parsed?.run !== undefined;
  }

  async open(search: FileSearch): Promise<Reading> {
    const { file, run, server } = this;
    if (file.reading(canBeUnwound)) {
      return new Replay(await runWork(run, 'Reading', openCapture(file.path, search, file.name)));
    }
    const { symbolize } = this.options;
    const trust = symbolize === 'local' || !server ? 'path' : 'build-id';
    const usesFiles = symbolize !== 'none' && symbolize !== 'remote';
    const isFirst = this.parsed === undefined;
    this.parsed ??= await this.parse();
    if (isFirst && server && symbolize !== 'none' && symbolize !== 'local') {
      await this.askServer(server, this.parsed);
    }
    const profile = new ImportedProfile(this.parsed, search, usesFiles ? trust : 'none');
    if (profile.facts.dropFrames) await this.dropFrames(profile);
    return profile;
  }

  private async dropFrames(profile: ImportedProfile): Promise<void> {
    try {
      const { DropRule } = await import('../../engine/profile/import/drop-rule.ts');
      await runWork(this.run, 'Naming', profile.dropFrames(new DropRule(profile.parsed)));
    } catch (error) {
      profile.close();
      throw error;
    }
  }

  private async parse(): Promise<ParsedProfile> {
    const { file, options } = this;
    const { importContent } = await import('../../engine/profile/import/import-profile.ts');
    const size = file.reading((source) => source.size);
    const read = (offset: number, length: number): Uint8Array =>
      file.reading((source) => source.loadPage(offset, length));
    const work = importContent({ name: file.name, size, read }, options.run);
    const parsed = await runWork(this.run, 'Reading', work);
    const main = options.binary === undefined ? null : unadjusted(resolve(options.binary), null);
    for (const location of parsed.locations) {
      if (main && location.address !== null && !location.mapping?.path) location.mapping = main;
    }
    return parsed;
  }

  /** A profile that took long to get is not thrown away for want of names. */
  private async askServer(server: PprofServer, parsed: ParsedProfile): Promise<void> {
    const unnamed = parsed.locations.filter(({ frames }) => frames.length === 0);
    try {
      await this.run('Asking for names', (job) => server.fetchNames(unnamed, job));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      parsed.warnings.push(`The server did not name every address. ${error.message}`);
    }
  }

  close(): void {
    this.file.close();
  }
}
