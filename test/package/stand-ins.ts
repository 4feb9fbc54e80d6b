/** Stand-ins for what cannot be assumed on a test machine: Electron's binary, fpm and mksquashfs. */
import { chmodSync, cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sandboxObstacle } from '../../electron/cli/shared/electron-sandbox.ts';
import { isRoot, ROOT, scratchFolder, tool } from '../support/machine.ts';
import { ordinaryUser } from '../support/recording.ts';

const FUSE_SENTINEL = 'dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX';
/** Version 1, and eight fuses as Electron ships them. */
const FUSE_WIRE = '\x01\x0810110001';

/** It has Electron's fuses, and prints how it was started. With WAIT set, it then counts signals. */
export const ELECTRON = `#!/bin/sh
# ${FUSE_SENTINEL}${FUSE_WIRE}
[ -z "$STATUS" ] || exit "$STATUS"
if [ -n "$WAIT" ]; then
  trap 'echo closed; kill $!; exit' TERM
  sleep 60 >/dev/null 2>&1 &
  echo open
  wait
fi
printf '%s\\0' "$0" "$@"; echo; cat /proc/$$/environ
`;

export function seenByElectron(stdout) {
  const [args, variables] = stdout.split('\0\n');
  return { args: args.split('\0'), env: parseEnvironment(variables) };
}

export function parseEnvironment(text) {
  const entries = text.split('\0').filter(Boolean);
  return Object.fromEntries(entries.map((entry) => /^(.*?)=(.*)$/s.exec(entry).slice(1)));
}

export function writeProgram(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

/** Gives the ids of a user for whom the launcher will start this stand-in, whatever the host forbids. */
export function windowUser(context, executable) {
  if (!isRoot) {
    if (sandboxObstacle(executable)) context.skip('needs root, or user namespaces');
    return {};
  }
  const helper = join(dirname(executable), 'chrome-sandbox');
  writeFileSync(helper, '');
  chmodSync(helper, 0o4644);
  return { uid: 65534, gid: 65534 };
}

/** The command without its sources or an Electron, for a user who is not root. */
export function npmCopy() {
  const { home, options } = ordinaryUser();
  for (const part of ['dist/node', 'dist/native', 'package.json']) {
    cpSync(join(ROOT, part), join(home, part), { recursive: true, force: false });
  }
  return { home, options: { ...options, script: join(home, 'dist/node/unspool.cjs') } };
}

/** Runs electron-builder as `npm run package` does, and keeps what it hands to the two archivers. */
export function pack() {
  const [tools, output] = [scratchFolder(), scratchFolder()];
  const kept = (name) => join(output, name);
  writeProgram(join(tools, 'dist/electron'), ELECTRON);
  for (const name of ['desktop-file-validate', 'runtimes/runtime-x64', 'lib/x64/none']) {
    writeProgram(join(tools, name), '');
  }
  writeProgram(join(tools, 'mksquashfs'), `#!/bin/sh\ncp -al "$1" ${kept('image')}; echo >"$2"`);
  writeProgram(
    join(tools, 'fpm'),
    `#!/bin/sh
    printf '%s\\n' "$@" >${kept('fpm')}
    for word; do
      case $word in *.desktop) cp "\${word%%=*}" ${kept('desktop')} ;; *.deb) echo >"$word" ;; esac
    done`,
  );
  const settings = {
    electronDist: join(tools, 'dist'),
    'directories.output': output,
    'extraMetadata.homepage': 'https://unspool.example',
  };
  tool(
    process.execPath,
    [
      join(ROOT, 'node_modules/electron-builder/cli.js'),
      ...'--linux deb AppImage --publish never -c build/electron-builder.json'.split(' '),
      ...Object.entries(settings).map(([name, value]) => `-c.${name}=${value}`),
    ],
    {
      cwd: ROOT,
      env: {
        ...process.env,
        // Under Vitest it would link files, and not copy them as it does for users.
        VITEST: undefined,
        NO_UPDATE_NOTIFIER: '1',
        APPIMAGE_TOOLS_PATH: tools,
        CUSTOM_FPM_PATH: join(tools, 'fpm'),
      },
    },
  );
  return {
    folder: kept('linux-unpacked'),
    image: kept('image'),
    fpm: readFileSync(kept('fpm'), 'utf8').split('\n'),
    desktopEntry: readFileSync(kept('desktop'), 'utf8'),
  };
}
