import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ElfFile } from '../binary/elf-file.ts';
import { attempt, UserError } from '../support/errors.ts';

export interface SearchOptions {
  sysroot?: string;
  debugDirs?: string[];
}

function requireFolder(option: string, path: string): void {
  if (attempt(() => statSync(path).isDirectory())) return;
  throw new UserError(`${option} ${path} is not a folder.`, 'Check the path.');
}

/** The places where binaries and their debug files are looked for. */
export class FileSearch {
  private readonly sysroot: string | undefined;
  private readonly debugDirs: string[];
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

  inDebugFolders(name: string): string[] {
    return this.debugDirs.map((folder) => join(folder, name));
  }

  /** The files under the debug folders that have this build id, whatever they are called. */
  withBuildId(buildId: string | null): string[] {
    if (buildId === null) return [];
    if (this.index === undefined) {
      this.index = new Map();
      const visited = new Set<string>();
      for (const folder of this.debugDirs) indexPath(folder, this.index, visited);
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
