/** An ordinary user who meets the real sudo. Its account and its rules exist only in a mount namespace. */
import { chownSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandLine, processIds } from '../../electron/engine/linux/proc.ts';
import { startUnspool } from './cli.ts';
import { findTool, isRoot, ROOT, scratchFolder, tool } from './machine.ts';
import { ordinaryUser } from './recording.ts';

export const USER = { name: 'tester', uid: 61234, password: 'correct horse' };
export const RULES = {
  password: `${USER.name} ALL=(ALL) ALL`,
  free: `${USER.name} ALL=(ALL) NOPASSWD: ALL`,
  none: '',
};

/** Why there can be no such user here. */
export function sudoObstacle() {
  if (!isRoot) return 'needs root, to be two users';
  const missing = ['sudo', 'unshare', 'setpriv', 'openssl'].find((name) => !findTool(name));
  if (missing) return `needs ${missing}`;
  try {
    tool('unshare', ['--mount', 'true']);
  } catch {
    return 'needs a mount namespace';
  }
}

function writeEtc(rule) {
  const etc = scratchFolder();
  const { name, uid, password } = USER;
  const hash = tool('openssl', ['passwd', '-6', password]).trim();
  const files = {
    passwd: `${readFileSync('/etc/passwd', 'utf8')}${name}:x:${uid}:${uid}::/nonexistent:/bin/sh\n`,
    shadow: `root:*:19000::::::\n${name}:${hash}:19000::::::\n`,
    sudoers: `Defaults env_reset, use_pty, !fqdn, !syslog, lecture=never, timestampdir=${etc}/times
Defaults env_keep += "XDG_CACHE_HOME HOME"\n${rule}\n`,
    'pam.d/sudo':
      'auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n',
  };
  return Object.entries(files).map(([path, text]) => {
    const own = join(etc, path.replace('/', '-'));
    writeFileSync(own, text, { mode: path === 'passwd' ? 0o644 : 0o440 });
    return `mount --no-mtab --bind '${own}' /etc/${path}`;
  });
}

let installed;

/** A copy that the user can read, wherever the checkout lies. */
function install() {
  const { home, options } = ordinaryUser();
  for (const part of ['dist/renderer', 'node_modules/@alexaltea'])
    cpSync(join(ROOT, part), join(home, part), { recursive: true });
  return options;
}

/** `unspool serve` as that user. `before` is a command that runs it, such as one that gives it a terminal. */
export async function serveAsUser(rule, { args = [], env = {}, before = [] } = {}) {
  const { node, script } = (installed ??= install());
  const home = scratchFolder();
  chownSync(home, USER.uid, USER.uid);
  const become = `exec setpriv --reuid ${USER.uid} --regid ${USER.uid} --clear-groups "$@"`;
  const inside = ['sh', '-c', [...writeEtc(rule), become].join(' && '), 'sh'];
  const server = startUnspool([...inside, ...before, node, script, 'serve', ...args], {
    node: 'unshare',
    script: '--mount',
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, XDG_CACHE_HOME: home, ...env },
  });
  const [url] = await server.waitFor('stdout', /http:\S+(?=\r?\n)/);
  const { origin, searchParams } = new URL(url);
  const headers = { Authorization: `Bearer ${searchParams.get('token')}` };
  return {
    ...server,
    url,
    home,
    async call(method, request = {}) {
      const body = JSON.stringify({ unwinder: 'auto', ...request });
      const response = await fetch(`${origin}/api/${method}`, { method: 'POST', headers, body });
      const reply = await response.json();
      if (!reply.ok) throw new Error(reply.error);
      return reply.value;
    },
    files: () => readdirSync(home, { recursive: true }).map((name) => join(home, name)),
    async [Symbol.asyncDispose]() {
      server.child.kill('SIGINT');
      await server.done;
    },
  };
}

/** The elevators and recorders that were started for this process. */
export function recordersOf(pid) {
  return processIds().filter((id) =>
    commandLine(id).join(' ').endsWith(`record-piped --pid ${pid}`),
  );
}
