/** Finds Electron's binary, or downloads it. Importing `electron` would start a download unasked. */
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import manifest from '../../../package.json' with { type: 'json' };
import { errorText, UserError } from '../../engine/support/errors.ts';
import { installation, packagedFile } from '../../engine/support/installation.ts';
import { cacheFolder, cachePath } from '../../engine/support/paths.ts';

export const ELECTRON_VERSION = manifest.devDependencies.electron;

const CACHE = `electron-${ELECTRON_VERSION}`;
const DOWNLOAD_MS = 600_000;

/** A copy that npm installed has no Electron, and may be root's, so its Electron goes in the cache. */
function electronPackage(): string {
  if (installation() === 'checkout') {
    try {
      return dirname(createRequire(import.meta.url).resolve('electron'));
    } catch {
      // Its development packages were left out.
    }
  }
  return join(cachePath(CACHE), 'node_modules/electron');
}

export function electronBinary(): string | undefined {
  if (installation() === 'package') return packagedFile('unspool-window');
  // The installer writes path.txt last, so half a download is not taken for a whole one.
  const name = join(electronPackage(), 'path.txt');
  if (!existsSync(name)) return undefined;
  const path = join(electronPackage(), 'dist', readFileSync(name, 'utf8'));
  return existsSync(path) ? path : undefined;
}

async function step(remedy: string, program: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(program, args, { timeout: DOWNLOAD_MS }).catch((error: unknown) => {
    const { stderr, killed } = error as { stderr?: string; killed?: boolean };
    const said = /^.*error.*$/im.exec(stderr ?? '')?.[0] ?? `${program}: ${errorText(error)}`;
    const cause = killed ? `it took over ${DOWNLOAD_MS / 60_000} minutes` : said.trim();
    throw new UserError(`Electron could not be downloaded (${cause}).`, remedy);
  });
}

/** Electron's own installer does the work, and checks the download against the sums that it carries. */
export async function downloadElectron(): Promise<void> {
  if (!process.features.require_module) {
    throw new UserError(
      `Electron's installer does not run on Node ${process.versions.node}.`,
      'Start Unspool once with Node 20.19, 22.12 or later.',
    );
  }
  const installer = join(electronPackage(), 'install.js');
  if (electronPackage().startsWith(cachePath(CACHE))) {
    const flags = '--no-global --ignore-scripts --no-audit --no-engine-strict --fetch-retries=0';
    const what = [`electron@${ELECTRON_VERSION}`, '--prefix', cacheFolder(CACHE)];
    await step('It needs npm, and its registry.', 'npm', 'install', ...what, ...flags.split(' '));
  }
  await step(
    'It comes from github.com. Behind a proxy, set ELECTRON_GET_USE_PROXY=1 and HTTPS_PROXY, or name a mirror in ELECTRON_MIRROR.',
    process.execPath,
    installer,
  );
}
