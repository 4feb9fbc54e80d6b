/** How this copy was installed, which decides how it is run again and which remedies can work. */
import { accessSync, constants, existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from './errors.ts';
import { builtFile, packageRoot } from './paths.ts';
import { shellWords } from './process-text.ts';

/** A deb, an AppImage and a tar.gz have these two folders above `packageRoot`, in resources/app. */
export const packagedFile = (name: 'unspool' | 'unspool-window'): string =>
  join(packageRoot, '../..', name);

export function installation(): 'checkout' | 'npm' | 'package' {
  if (existsSync(join(packageRoot, 'electron'))) return 'checkout';
  return existsSync(packagedFile('unspool-window')) ? 'package' : 'npm';
}

/** The file that this copy is mounted from, as native/launcher.c tells it. */
export function appImage(): string | undefined {
  return installation() === 'package' ? process.env.UNSPOOL_APPIMAGE : undefined;
}

/** Runs the command as any user, with no window and whatever the environment. */
export function ownCommand(): string[] {
  // Root cannot read another user's mount, and makes its own.
  if (installation() === 'package') return [appImage() ?? packagedFile('unspool')];
  const node = process.versions.electron ? (process.env.UNSPOOL_NODE ?? 'node') : process.execPath;
  return [node, builtFile('node', 'unspool.cjs')];
}

/** The same for a remedy. sudo has a PATH of its own, and only /usr/bin is in it everywhere. */
export function typedCommand(): string {
  const words = ownCommand();
  const names = words.length === 1 ? ['unspool'] : ['node', 'unspool'];
  const isOnPath = names.every((name, index) =>
    attempt(() => realpathSync(`/usr/bin/${name}`) === words[index]),
  );
  return isOnPath ? 'unspool' : shellWords(words);
}

/** Naming the folder makes it work from anywhere, for a global copy as for a project's. */
export function npmScript(script: string, folder: string): string {
  const isOurs = attempt(() => (accessSync(folder, constants.W_OK), true));
  return `\`${isOurs ? '' : 'sudo '}${shellWords(['npm', 'run', script, '--prefix', folder])}\``;
}

export const REINSTALL = 'Install the package again; it needs glibc 2.34 or later.';

export function rebuildCommand(): string {
  return npmScript(installation() === 'checkout' ? 'build' : 'install', packageRoot);
}

/** For a native file of ours that is missing or does not start. */
export function rebuildRemedy(): string {
  return installation() === 'package'
    ? REINSTALL
    : `Run ${rebuildCommand()}; it needs g++ and make.`;
}
