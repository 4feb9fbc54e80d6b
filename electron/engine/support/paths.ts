import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { errorCode, errorText, UserError } from './errors.ts';

function findPackageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'package.json')) && folder !== dirname(folder)) {
    folder = dirname(folder);
  }
  return folder;
}

export const packageRoot = findPackageRoot();

export function builtFile(...parts: string[]): string {
  return join(packageRoot, 'dist', ...parts);
}

export function nativeFile(name: string): string {
  return builtFile('native', name);
}

/** A folder under `$XDG_CACHE_HOME/unspool`, which may not exist. */
export function cachePath(name: string): string {
  const configured = process.env.XDG_CACHE_HOME ?? '';
  const root = isAbsolute(configured) ? configured : join(homedir(), '.cache');
  return join(root, 'unspool', name);
}

/** The same, created private because stacks hold secrets. */
export function cacheFolder(name: string): string {
  const folder = cachePath(name);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UserError(
      `Cannot create ${folder}: ${errorText(error)}.`,
      ['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '')
        ? 'Free some space, or set XDG_CACHE_HOME to a folder on another disk.'
        : 'Set XDG_CACHE_HOME to a folder that you can write to.',
    );
  }
  return folder;
}
