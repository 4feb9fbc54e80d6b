/** Recordings lie in the cache until they are saved or discarded, and so outlive any crash. */
import { readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ListedFile } from '../contract/contract.ts';
import { headOfFolder, partsBeside } from '../engine/formats/perf-data/folder.ts';
import { attempt, UserError } from '../engine/support/errors.ts';
import { cacheFolder } from '../engine/support/paths.ts';
import { otherHolder } from './recording-claims.ts';

const EXTENSION = '.unspool';
const LONGEST_NAME = 40;

/** It bears the program's name, by which the user will know it on the start screen. */
export function newRecordingPath(program: string): string {
  const stamp = new Date().toISOString().replaceAll(':', '-');
  const name = program
    .replace(/\S*\//g, '')
    .replace(/[^\w.+-]+/g, '_')
    .slice(0, LONGEST_NAME);
  return join(cacheFolder('recordings'), `${stamp}_${name}${EXTENSION}`);
}

export function isUnsavedRecording(path: string): boolean {
  return path.endsWith(EXTENSION) && dirname(path) === attempt(() => cacheFolder('recordings'));
}

/** Those of the paths that still lead to a file, or to a perf.data that is a folder. */
export function listFiles(paths: string[]): ListedFile[] {
  return paths.flatMap((path) => {
    const head = headOfFolder(path);
    const found = attempt(() => statSync(head ?? path));
    if (!found?.isFile()) return [];
    const parts = (head && attempt(() => partsBeside(head, path))) || [];
    const bytes = parts.reduce((sum, { size }) => sum + size, found.size);
    return [{ path, bytes, modified: found.mtime.toISOString() }];
  });
}

/** Newest first. Those that another workbench has open are its own. */
export function unsavedRecordings(): ListedFile[] {
  const folder = attempt(() => cacheFolder('recordings'));
  if (folder === undefined) return [];
  const names = readdirSync(folder).filter((name) => name.endsWith(EXTENSION));
  return listFiles(
    names
      .sort()
      .reverse()
      .map((name) => join(folder, name))
      .filter((path) => otherHolder(path) === undefined),
  );
}

export function requireDiscardable(path: string): void {
  if (!isUnsavedRecording(path)) {
    throw new UserError(`${path} is not an unsaved recording, so it is not deleted.`);
  }
  const holder = otherHolder(path);
  if (holder !== undefined) {
    throw new UserError(
      `Another workbench, process ${holder}, has this recording open, so it is not deleted.`,
      'Discard it there.',
    );
  }
}

export function discardRecording(path: string): void {
  requireDiscardable(path);
  rmSync(path, { force: true });
}
