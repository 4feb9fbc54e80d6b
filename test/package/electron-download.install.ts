/** The real npm and Electron's real installer, with a stand-in for the binary on a mirror of ours. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ELECTRON_VERSION } from '../../electron/cli/shared/electron-binary.ts';
import { startUnspool, succeed } from '../support/cli.ts';
import { scratchFolder, tool } from '../support/machine.ts';
import { ELECTRON, npmCopy, seenByElectron, windowUser, writeProgram } from './stand-ins.ts';

async function startMirror() {
  const cwd = scratchFolder();
  writeProgram(join(cwd, 'electron'), ELECTRON);
  tool('python3', ['-m', 'zipfile', '-c', 'zip', 'electron'], { cwd });
  const zip = readFileSync(join(cwd, 'zip'));
  const sum = createHash('sha256').update(zip).digest('hex');
  const sums = `${sum} *electron-v${ELECTRON_VERSION}-linux-${process.arch}.zip\n`;
  const server = createServer(({ url }, response) => response.end(/zip$/.test(url) ? zip : sums));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}/`;
}

test('a copy that npm installed downloads Electron, and refuses one with the wrong sum', async (context) => {
  const { home, options } = npmCopy();
  const env = {
    PATH: process.env.PATH,
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
    npm_config_registry: tool('npm', ['config', 'get', 'registry']).trim(),
    HOME: home,
    XDG_CACHE_HOME: home,
    DISPLAY: ':77',
    ELECTRON_MIRROR: await startMirror(),
  };
  async function untilItStarts(env) {
    const launcher = startUnspool([], { ...options, env });
    await launcher.waitFor('stdout', /^http:|\0\n/);
    launcher.child.kill('SIGINT');
    return (await launcher.done).stderr;
  }
  expect(await untilItStarts(env)).toMatch(/could not be downloaded \(.*checksum/);
  expect(await untilItStarts({ ...env, electron_use_remote_checksums: '1' })).not.toMatch(
    /could not/,
  );

  const electron = join(
    home,
    `unspool/electron-${ELECTRON_VERSION}/node_modules/electron/dist/electron`,
  );
  windowUser(context, electron);
  const { stdout, stderr } = await succeed([], { ...options, env });
  expect([seenByElectron(stdout).args, stderr]).toEqual([[electron, home, '--'], '']);
});
