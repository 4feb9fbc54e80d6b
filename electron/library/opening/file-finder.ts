import type { Binary } from '../../engine/binary/binary.ts';
import type { WantedFile } from '../../engine/process/modules/wanted-files.ts';
import type { Runner } from '../../engine/support/runner.ts';
import { FileSearch, type SearchOptions } from '../../engine/symbols/search/file-search.ts';
import type { Debuginfod } from '../remote/debuginfod.ts';

export type { SearchOptions };

/** Finds the files that an input lacks: on this machine, or on the servers that the user has named. */
export class FileFinder {
  readonly search: FileSearch;
  /** Shows the progress of downloads, and of all other long work on what was opened with it. */
  readonly run: Runner;
  private readonly servers: string[];
  private client: Debuginfod | undefined;

  constructor(options: SearchOptions, run: Runner) {
    this.search = new FileSearch(options);
    this.run = run;
    this.servers = options.servers?.length
      ? options.servers
      : (process.env.DEBUGINFOD_URLS?.match(/\S+/g) ?? []);
  }

  /** Without any, it touches neither the network nor the cache of downloads. */
  get hasServers(): boolean {
    return this.servers.some((word) => !word.startsWith('ima:'));
  }

  get warnings(): string[] {
    return [...(this.client?.warnings ?? [])];
  }

  /** Its code is slow to load, and most runs have no server. */
  private async debuginfod(): Promise<Debuginfod> {
    const { Debuginfod } = await import('../remote/debuginfod.ts');
    return (this.client ??= new Debuginfod(this.servers, this.search, this.run));
  }

  /** True if any file is new to the search. */
  async fetchFiles(wanted: () => WantedFile[]): Promise<boolean> {
    if (!this.hasServers) return false;
    const files = wanted();
    return (await this.debuginfod()).fetchFiles(files);
  }

  /** The binary, opened afresh if debug files have come for it. */
  async complete(binary: Binary): Promise<Binary> {
    return this.hasServers ? (await this.debuginfod()).complete(binary) : binary;
  }

  async fetchSource(buildId: string, file: string): Promise<string | undefined> {
    return this.hasServers ? (await this.debuginfod()).fetchSource(buildId, file) : undefined;
  }
}
