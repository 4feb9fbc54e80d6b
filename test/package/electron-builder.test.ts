/** Runs electron-builder on a stand-in for Electron's binary. All else in the package is real. */
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, relative } from 'node:path';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { startUnspool, succeed, unspool } from '../support/cli.ts';
import { forkEngine } from '../support/engine-process.ts';
import { ROOT, scratchFolder, scratchPath, tool, until } from '../support/machine.ts';
import { compile, start } from '../support/subjects.ts';
import { DEBIAN_PACKAGES, filesIn, isElf, librariesOf, tooNewIn } from './needs.ts';
import { pack, parseEnvironment, seenByElectron, windowUser, writeProgram } from './stand-ins.ts';
import { expectToWork } from './works.ts';

const USERS_OWN = {
  PATH: '/usr/bin:/bin',
  DISPLAY: ':77',
  NODE_OPTIONS: '--max-old-space-size=999',
  NODE_EXTRA_CA_CERTS: '/dev/null',
  ELECTRON_DISABLE_SANDBOX: '1',
  XDG_CACHE_HOME: process.env.XDG_CACHE_HOME,
};
const FROM_APP_IMAGE = { APPIMAGE: "/my apps/U's.AppImage", APPDIR: '/m', ARGV0: 'U', OWD: '/' };

let packed, app, window;
beforeAll(() => {
  packed = pack();
  app = join(packed.folder, 'resources/app');
  window = join(packed.folder, 'unspool-window');
});

/** Runs the program itself, and not a script on the system's Node. */
const as = (script, more) => ({ node: '/usr/bin/env', script, ...more });
const installed = (more) => as(join(packed.folder, 'unspool'), more);
const nativeFiles = () => filesIn(packed.folder).filter(isElf);

test('every native file is packed, and no source or header', () => {
  const built = readdirSync(join(ROOT, 'dist/native')).filter(
    (name) => !/\.o$|launcher/.test(name),
  );
  expect(readdirSync(join(app, 'dist/native'))).toEqual(built);
  const files = filesIn(app).map((path) => relative(app, path));
  expect(files).toEqual(expect.arrayContaining(['dist/node/main.cjs', 'dist/preload/preload.cjs']));
  expect(files.filter((path) => /\.(cc|h|o|vue)$|^(test|electron)\//.test(path))).toEqual([]);
});

test('only the packages that run are packed, and of zstd only its addon and licences', () => {
  const packages = join(app, 'node_modules');
  expect(readdirSync(packages)).toEqual(['@alexaltea', 'gecko-profiler-demangle', 'zstd-napi']);
  const names = filesIn(join(packages, 'zstd-napi')).map((path) => basename(path));
  expect(names.sort()).toEqual([
    ...['COPYING', 'LICENSE', 'LICENSE', 'NOTICE'],
    ...['binding.js', 'binding.node', 'package.json'],
  ]);
});

test('no native file needs a symbol that Ubuntu 22.04 or RHEL 9 lacks', (context) => {
  const [, minor] = /2\.(\d+)/.exec(tool('getconf', ['GNU_LIBC_VERSION']));
  if (minor > 36) context.skip('needs glibc 2.36 or older, on which packages are built');
  const files = nativeFiles();
  expect(files.map((path) => basename(path))).toEqual(
    expect.arrayContaining(['node', 'unspool', 'unspool.node', 'unspool-tracer', 'binding.node']),
  );
  expect(files.flatMap((path) => tooNewIn(path).map((name) => `${path}: ${name}`))).toEqual([]);
});

test('the deb depends on every library that those files need', () => {
  const depends = packed.fpm.filter((_, index) => packed.fpm[index - 1] === '-d');
  expect(depends).toContain('libc6 (>= 2.34)');
  const names = depends.flatMap((each) => each.split(' '));
  const isProvided = (library) => names.some((name) => DEBIAN_PACKAGES[name]?.test(library));
  const libraries = nativeFiles().flatMap(librariesOf);
  expect(libraries).toContain('libc.so.6');
  expect(libraries.filter((library) => !isProvided(library))).toEqual([]);
});

test('every command works through a link, as in /usr/bin', async () => {
  const link = scratchPath('unspool');
  symlinkSync(join(packed.folder, 'unspool'), link);
  await expectToWork(link, as(link));
  expect(tool(link, ['--version'], { env: {} })).toMatch(/^\d+\.\d+/);
});

test('a remedy names this copy, and never npm', async (context) => {
  const fixes = async (options) => {
    const { checks } = JSON.parse((await unspool(['doctor', '--json'], options)).stdout);
    return Object.fromEntries(checks.map(({ name, fix }) => [name, fix]));
  };
  const user = { ...windowUser(context, window), env: { PATH: USERS_OWN.PATH } };
  const addon = join(app, 'dist/native/unspool.node');
  const image = await fixes(
    as(join(packed.image, 'AppRun'), { ...user, env: { ...user.env, ...FROM_APP_IMAGE } }),
  );
  const sudo = String.raw`sudo '/my apps/U'\''s.AppImage' record`;
  expect(image['other users']).toContain(sudo);

  renameSync(addon, `${addon}.away`);
  onTestFinished(() => renameSync(`${addon}.away`, addon));
  const damaged = await fixes(installed(user));
  expect(damaged['other users']).toContain(`sudo ${packed.folder}/unspool record`);
  expect(damaged.addon).toContain('Install the package again');
  expect(Object.values(damaged).join()).not.toContain('npm');
});

test("an AppImage's commands get the user's environment, and nothing else", async () => {
  const own = { ...USERS_OWN, 'odd.name': 'a\nb', ELECTRON_DISABLE_SANDBOX: undefined };
  const { stdout } = await succeed(
    ['record', '-o', scratchPath('env.unspool'), '--', 'env', '-0'],
    as(join(packed.image, 'AppRun'), { env: { ...own, ...FROM_APP_IMAGE } }),
  );
  expect(parseEnvironment(stdout)).toEqual(own);
});

test("the window starts with its sandbox, and its engine launches commands in the user's environment", async (context) => {
  const user = windowUser(context, window);
  const { stdout } = await succeed(
    ['--debug-dir', '/d', 'file:///a%20b.unspool'],
    installed({ ...user, env: USERS_OWN }),
  );
  const { args, env } = seenByElectron(stdout);
  expect(args).toEqual([window, '--debug-dir=/d', '--', '/a b.unspool']);
  expect([env.ELECTRON_DISABLE_SANDBOX, env.NODE_OPTIONS]).toEqual([undefined, undefined]);

  // These are changes that Electron's source makes.
  const engine = forkEngine(join(app, 'dist/node/engine-process.cjs'), {
    env: { ...env, NODE_EXTRA_CA_CERTS: undefined, CHROME_DESKTOP: 'unspool.desktop' },
  });
  const ask = async (message) => {
    engine.postMessage({ id: 1, ...message });
    return (await once(engine, 'message'))[0].reply;
  };
  await using subject = await start(compile('spin.c'));
  await ask({ type: 'start', search: {}, files: [], pid: subject.pid });
  const call = (method, request = {}) => ask({ type: 'call', method, request });
  await until(async () => (await call('status')).value.capture.samples > 0, 'a sample');
  await call('stopRecording');
  const seen = scratchPath('environ');
  const line = `cat /proc/$$/environ >${seen}.new; mv ${seen}.new ${seen}`;
  expect(
    await call('startRecording', {
      frequency: 99,
      kernel: false,
      target: { shellCommand: line, terminate: false },
    }),
  ).toMatchObject({ ok: true });
  await until(() => existsSync(seen), 'the command');
  expect(parseEnvironment(readFileSync(seen, 'utf8'))).toEqual(USERS_OWN);
  await ask({ type: 'close' });
});

test('Ctrl-C closes the window in good order, and the launcher waits for it', async (context) => {
  const env = { ...USERS_OWN, WAIT: '1' };
  const launcher = startUnspool([], installed({ ...windowUser(context, window), env }));
  await launcher.waitFor('stdout', /open/);
  launcher.child.kill('SIGINT');
  expect(await launcher.done).toMatchObject({ status: 0, stdout: 'open\nclosed\n' });
});

test('started from a menu, it shows in a dialog why the window did not open', async (context) => {
  const PATH = scratchFolder();
  writeProgram(join(PATH, 'zenity'), `#!/bin/sh\necho "$@" >"$SHOWN"`);
  const SHOWN = scratchPath('shown');
  writeFileSync(SHOWN, '');
  chmodSync(SHOWN, 0o666);
  const env = { DISPLAY: ':77', STATUS: '5', PATH, SHOWN };
  const user = windowUser(context, window);
  expect((await unspool([], installed({ ...user, env, detached: true }))).status).toBe(1);
  expect(readFileSync(SHOWN, 'utf8')).toContain('Electron ended at once (status 5)');
});

test("Electron's binary cannot be made a plain Node", async () => {
  const wire = await getCurrentFuseWire(window);
  const on = Object.keys(FuseV1Options).filter(
    (name) => wire[FuseV1Options[name]] === '1'.charCodeAt(0),
  );
  expect(on).toEqual([]);
});

test('each desktop entry starts the launcher, with one code for its files', () => {
  expect(packed.fpm.join()).toContain('assets/icon.svg=/usr/share/icons');
  expect(packed.desktopEntry).toMatch(/^Exec=\/opt\/Unspool\/unspool %F$/m);
  expect(packed.desktopEntry).toMatch(/^MimeType=application\/x-unspool-capture;$/m);
  expect(readFileSync(join(packed.image, 'unspool.desktop'), 'utf8')).toMatch(/^Exec=AppRun %U$/m);
});

test("the deb's AppArmor profile names Electron's binary", () => {
  expect(readFileSync(join(packed.folder, 'resources/apparmor-profile'), 'utf8')).toContain(
    `"/opt/Unspool/${basename(window)}" flags=(unconfined) {\n  userns,`,
  );
});
