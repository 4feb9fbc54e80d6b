/** A copy laid out as npm leaves it. `npm run test:install` has the real npm download its Electron. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ELECTRON_VERSION } from '../../electron/cli/shared/electron-binary.ts';
import {
  ELECTRON,
  npmCopy,
  parseEnvironment,
  seenByElectron,
  windowUser,
  writeProgram,
} from '../package/stand-ins.ts';
import { startUnspool, succeed } from '../support/cli.ts';
import { ROOT, scratchFolder, scratchPath, tool } from '../support/machine.ts';

test('without Electron it says why and serves; with Electron in the cache it opens the window', async (context) => {
  const { home, options } = npmCopy();
  const bin = scratchFolder();
  writeProgram(join(bin, 'npm'), '#!/bin/sh\necho "npm error asked: $1 $2" >&2; exit 1');
  options.env = { DISPLAY: ':77', PATH: bin, XDG_CACHE_HOME: home };
  const launcher = startUnspool([], options);
  await launcher.waitFor('stdout', /http:/);
  launcher.child.kill('SIGINT');
  expect((await launcher.done).stderr).toContain(
    `(npm error asked: install electron@${ELECTRON_VERSION}). Serving`,
  );

  const folder = join(home, `unspool/electron-${ELECTRON_VERSION}/node_modules/electron`);
  const electron = join(folder, 'dist/electron');
  writeProgram(electron, ELECTRON);
  writeProgram(join(folder, 'path.txt'), 'electron');
  windowUser(context, electron);
  options.env.PATH = '/usr/bin:/bin';
  const { stdout } = await succeed(['--pid', 1], options);
  expect(seenByElectron(stdout).args).toEqual([electron, home, '--pid=1', '--']);
});

test("under `npm start`, a launched command gets neither npm's variables nor the project's tools", () => {
  const cwd = scratchFolder();
  const start = `node ${join(ROOT, 'dist/node/unspool.cjs')} record -o ${scratchPath('e')} -- env -0`;
  writeProgram(join(cwd, 'package.json'), JSON.stringify({ name: 'unspool', scripts: { start } }));
  const { PATH } = process.env;
  const env = { PATH, HOME: cwd, npm_config_update_notifier: 'false' };
  const seen = parseEnvironment(tool('npm', ['start', '--silent'], { cwd, env }));
  expect(seen.PATH).toBe(PATH);
  expect(Object.keys(seen).filter((name) => /^(npm_|NODE|INIT_CWD)/.test(name))).toEqual([]);
});
