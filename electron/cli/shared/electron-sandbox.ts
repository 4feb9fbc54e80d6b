/**
 * Whether Chromium's sandbox can start, without which Electron aborts. It needs either user
 * namespaces or a setuid helper. We never run the window without it.
 */
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, UserError } from '../../engine/support/errors.ts';
import { appImage } from '../../engine/support/installation.ts';
import { shellWords } from '../../engine/support/process-text.ts';

const SETUID = 0o4000;
/** Each forbids user namespaces while it is 0, and has a usual value. */
const SWITCHES = { 'kernel.unprivileged_userns_clone': 1, 'user.max_user_namespaces': 15000 };

/** Reads a file of /proc. */
type Read = (path: string) => string | undefined;

const readProc: Read = (path) => attempt(() => readFileSync(`/proc/${path}`, 'utf8').trim());

/** Only root may list AppArmor's profiles, so the program is started for an instant to see which it gets. */
function profileOf(executable: string, read: Read): string | undefined {
  const child = spawn(executable, ['--version'], { stdio: 'ignore' }).on('error', () => undefined);
  const label = read(`${child.pid}/attr/apparmor/current`);
  if (child.pid !== undefined) child.kill('SIGKILL');
  return label;
}

/** An AppImage is mounted somewhere new each time, but what it starts inherits its profile. */
function profileCommand(executable: string): string {
  const path = appImage() ?? executable;
  const name = `unspool-${createHash('sha256').update(path).digest('hex').slice(0, 8)}`;
  const pattern = path.replace(/[\\"*?[\]{}^]/g, '\\$&');
  const profile = `abi <abi/4.0>, profile ${name} "${pattern}" flags=(unconfined) { userns, }`;
  const file = `/etc/apparmor.d/${name}`;
  return `echo ${shellWords([profile])} | sudo tee ${file} && sudo apparmor_parser -r ${file}`;
}

export function sandboxObstacle(executable: string, read = readProc): UserError | undefined {
  const helper = attempt(() => statSync(join(dirname(executable), 'chrome-sandbox')));
  if (helper?.uid === 0 && helper.mode & SETUID) return undefined;
  const setting = (name: string): string | undefined => read(`sys/${name.replace('.', '/')}`);
  const forbidder = (who: string): string =>
    `${who} forbids the user namespaces that the window's sandbox needs.`;

  for (const [name, usual] of Object.entries(SWITCHES)) {
    if (setting(name) === '0')
      return new UserError(forbidder(name), `sudo sysctl ${name}=${usual}`);
  }
  if (setting('kernel.apparmor_restrict_unprivileged_userns') === '1') {
    return profileOf(executable, read) === 'unconfined'
      ? new UserError(forbidder('AppArmor'), profileCommand(executable))
      : undefined;
  }
  // Where there is no unshare to ask, Electron will tell.
  const { status, stderr } = spawnSync('unshare', ['--user', 'true'], { encoding: 'utf8' });
  return status === 1
    ? new UserError(
        `${forbidder('This system')} (${stderr.trim()})`,
        'Run it outside any container, chroot or sandbox.',
      )
    : undefined;
}
