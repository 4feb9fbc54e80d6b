import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ElfFile } from '../../elf/elf-file.ts';
import { attempt, UserError } from '../../support/errors.ts';

export interface SearchOptions {
  sysroot?: string;
  debugDirs?: string[];
  /** debuginfod's, in place of those in DEBUGINFOD_URLS. */
  servers?: string[];
}

/** One place that was tried, and what came of it. */
export interface SearchStep {
  place: string;
  outcome: string;
}

export const NO_SUCH_FILE = 'no such file';

/** What a binary's copy or its debug file is usually called. */
export function namesAfter(path: string): string[] {
  return ['', '.debug', '.dbg'].map((suffix) => basename(path) + suffix);
}

function requireFolder(option: string, path: string): void {
  if (attempt(() => statSync(path).isDirectory())) return;
  throw new UserError(`${option} ${path} is not a folder.`, 'Check the path.');
}

/** The places where binaries and their debug files are looked for. */
export class FileSearch {
  private readonly sysroot: string | undefined;
  private readonly debugDirs: string[];
  /** Files that came singly: dropped on the window, or downloaded. */
  private readonly added: string[] = [];
  private readonly onlyByBuildId = new Set<string>();
  private readonly asked = new Map<string, SearchStep[]>();
  private index: Map<string, string[]> | undefined;

  constructor({ sysroot, debugDirs = [] }: SearchOptions = {}) {
    if (sysroot !== undefined) requireFolder('--sysroot', sysroot);
    for (const folder of debugDirs) requireFolder('--debug-dir', folder);
    this.sysroot = sysroot;
    this.debugDirs = debugDirs;
  }

  /** Where the file that was recorded at `path` may be now. */
  atPath(path: string): string[] {
    if (!path.startsWith('/')) return [];
    return this.sysroot === undefined ? [path] : [join(this.sysroot, path), path];
  }

  /** For a relative path from a target, which must not lead out of those folders. */
  belowDebugFolders(path: string): string[] {
    return path.split('/').includes('..') ? [] : this.debugDirs.map((folder) => join(folder, path));
  }

  inDebugFolders(name: string): string[] {
    return [
      ...this.added.filter((path) => basename(path) === name && !this.onlyByBuildId.has(path)),
      ...this.debugDirs.map((folder) => join(folder, name)),
    ];
  }

  /** Files in the debug folders that are called after this binary. They may be of another build. */
  namedAfter(path: string): string[] {
    return namesAfter(path).flatMap((name) => this.inDebugFolders(name));
  }

  /** One that was given for another input is not found by name, as a later build has the same. */
  addFile(path: string, isFoundByName = true): void {
    if (!isFoundByName) this.onlyByBuildId.add(path);
    if (this.added.includes(path)) return;
    this.added.unshift(path);
    if (this.index) indexPath(path, this.index, new Set());
  }

  /** Keeps a server's answer about a build id, to be shown with the other places tried. */
  addAnswer(buildId: string, step: SearchStep): void {
    this.asked.set(buildId, [...(this.asked.get(buildId) ?? []), step]);
  }

  /** Servers are asked after the search, so no trail holds these. */
  answersFor(buildId: string | null): SearchStep[] {
    return this.asked.get(buildId ?? '') ?? [];
  }

  /** The searches by build id that found nothing, and so left no path of their own to show. */
  missesFor(buildId: string | null): SearchStep[] {
    if (buildId === null) return [];
    const found = this.withBuildId(buildId);
    const outcome = `no file in it has build id ${buildId}`;
    return found.length > 0 ? [] : this.debugDirs.map((place) => ({ place, outcome }));
  }

  /** The files under the debug folders that have this build id, whatever they are called. */
  withBuildId(buildId: string | null): string[] {
    if (buildId === null) return [];
    if (this.index === undefined) {
      this.index = new Map();
      const visited = new Set<string>();
      for (const path of [...this.added, ...this.debugDirs]) indexPath(path, this.index, visited);
    }
    return this.index.get(buildId) ?? [];
  }
}

function indexPath(path: string, index: Map<string, string[]>, visited: Set<string>): void {
  const real = attempt(() => realpathSync(path));
  if (real === undefined || visited.has(real)) return;
  visited.add(real);
  if (attempt(() => statSync(real).isDirectory())) {
    for (const name of attempt(() => readdirSync(path).sort()) ?? []) {
      indexPath(join(path, name), index, visited);
    }
    return;
  }
  const elf = attempt(() => ElfFile.open(path));
  const buildId = elf?.buildId;
  elf?.close();
  if (buildId) index.set(buildId, [...(index.get(buildId) ?? []), path]);
}
