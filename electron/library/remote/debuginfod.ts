/** Fetches binaries, debug files and sources by build id, from the servers that the user named. */
import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { Binary } from '../../engine/binary/binary.ts';
import { ElfFile } from '../../engine/elf/elf-file.ts';
import { wantedByBinary, type WantedFile } from '../../engine/process/modules/wanted-files.ts';
import { attempt, UserError } from '../../engine/support/errors.ts';
import { cacheFolder } from '../../engine/support/paths.ts';
import type { Runner } from '../../engine/support/runner.ts';
import { Cancelled } from '../../engine/support/work.ts';
import type { FileSearch } from '../../engine/symbols/search/file-search.ts';
import { DebuginfodServer } from './debuginfod-server.ts';
import { debuginfodSettings } from './debuginfod-settings.ts';

/** A build id comes from an untrusted file, and goes into a path. */
const BUILD_ID = /^(?:[0-9a-f]{2}){2,64}$/;
const NO_SIGNATURES =
  'DEBUGINFOD_URLS says ima:enforcing, and Unspool checks build ids but no signatures. It runs nothing that it fetches.';

function buildIdFault(path: string, buildId: string): string | undefined {
  const elf = attempt(() => ElfFile.open(path));
  const found = elf?.buildId;
  elf?.close();
  if (found === buildId) return undefined;
  return elf
    ? `its build id is ${found ?? 'absent'}, and should be ${buildId}`
    : 'it is no whole ELF file';
}

export class Debuginfod {
  readonly warnings = new Set<string>();
  private readonly settings = debuginfodSettings();
  private readonly servers: DebuginfodServer[];
  private readonly search: FileSearch;
  private readonly run: Runner;
  private readonly asked = new Set<string>();
  /** To cancel one download gives up those that were to follow it. */
  private cancellations = 0;

  /** `words` are those of DEBUGINFOD_URLS: addresses, and tags that ask for signatures. */
  constructor(words: string[], search: FileSearch, run: Runner) {
    const addresses = words.filter((word) => !word.startsWith('ima:'));
    this.servers = addresses.map((address) => new DebuginfodServer(address, this.settings));
    if (words.includes('ima:enforcing')) this.settings.warnings.push(NO_SIGNATURES);
    this.search = search;
    this.run = run;
  }

  /** True if any file is new to the search. */
  async fetchFiles(wanted: WantedFile[]): Promise<boolean> {
    const { cancellations } = this;
    let hasNews = false;
    for (const { buildId, kind, name } of wanted) {
      if (!BUILD_ID.test(buildId) || this.asked.has(buildId + kind)) continue;
      this.asked.add(buildId + kind);
      if (this.cancellations !== cancellations) continue;
      const path = join(cacheFolder('debuginfod'), `${buildId}.${kind}`);
      const check = (): string | undefined => buildIdFault(path, buildId);
      const label = `Downloading the ${kind === 'debuginfo' ? 'debug file of' : 'binary'} ${name}`;
      const shared = this.settings.sharedCaches.map((folder) => join(folder, buildId, kind));
      const cached = [path, ...shared].find(
        (each) => existsSync(each) && buildIdFault(each, buildId) === undefined,
      );
      if (!cached && !(await this.fetch(label, buildId, kind, path, check))) continue;
      this.search.addFile(cached ?? path);
      hasNews = true;
    }
    return hasNews;
  }

  /** The binary, opened afresh if debug files have come for it. One may call for another. */
  async complete(binary: Binary): Promise<Binary> {
    const { elf, path } = binary;
    if (!(await this.fetchFiles(wantedByBinary(binary, basename(elf.name))))) return binary;
    const fresh = new Binary(ElfFile.open(path, elf.name), this.search, path);
    binary.close();
    return this.complete(fresh);
  }

  async fetchSource(buildId: string, file: string): Promise<string | undefined> {
    if (!BUILD_ID.test(buildId) || !file.startsWith('/')) return undefined;
    const digest = createHash('sha256').update(file).digest('hex');
    const path = join(cacheFolder('debuginfod'), `${buildId}.source-${digest}`);
    const route = `source${posix.normalize(file).split('/').map(encodeURIComponent).join('/')}`;
    const isHere =
      existsSync(path) || (await this.fetch(`Downloading ${file}`, buildId, route, path));
    return isHere ? path : undefined;
  }

  private async fetch(
    label: string,
    buildId: string,
    what: string,
    path: string,
    check?: () => string | undefined,
  ): Promise<boolean> {
    const { cancellations } = this;
    const route = `${buildId}/${what}`;
    for (const server of this.servers) {
      if (server.hasFailed || this.cancellations !== cancellations) continue;
      for (const warning of this.settings.warnings) this.warnings.add(warning);
      const place = server.placeOf(route);
      let outcome = 'the server does not have it';
      try {
        if (await this.run(label, (options) => server.save(route, path, options))) {
          const fault = check?.();
          if (fault === undefined) return true;
          rmSync(path, { force: true });
          outcome = `refused: ${fault}`;
          this.warnings.add(`${place} is not used: ${fault}.`);
        }
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        outcome = error.reason;
        if (error instanceof Cancelled) this.cancellations++;
        else this.warnings.add(`debuginfod: ${error.message}`);
      }
      if (check) this.search.addAnswer(buildId, { place, outcome });
    }
    return false;
  }
}
