/**
 * The wiring of the main process and the preload, with stand-ins for Electron's objects. The
 * engine behind them is the real, built one, in a child process. No window is opened.
 */
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test, vi } from 'vitest';
import { startApplication } from '../../electron/main/application.ts';
import { createBridge } from '../../electron/preload/bridge.ts';
import { forkEngine } from '../support/engine-process.ts';
import { until } from '../support/machine.ts';
import { folded } from '../support/stacks.ts';
import { compile, start } from '../support/subjects.ts';

async function launch(args = []) {
  const seen = { order: [], handlers: {}, engines: [], errors: [], starts: [] };
  const app = Object.assign(new EventEmitter(), {
    whenReady: async () => seen.order.push('ready'),
    quit: vi.fn(),
  });
  class BrowserWindow {
    webContents = Object.assign(new EventEmitter(), {
      setWindowOpenHandler: (handler) => (seen.onOpen = handler),
      reload: vi.fn(),
    });
    constructor(options) {
      Object.assign(seen, { options, window: this });
    }
    setMenuBarVisibility() {}
    loadURL = async (url) => (seen.url = url);
  }
  const protocol = {
    registerSchemesAsPrivileged: () => seen.order.push('scheme'),
    handle: (_scheme, handler) => (seen.serve = handler),
  };
  await startApplication(
    {
      app,
      BrowserWindow,
      protocol,
      dialog: {
        showMessageBox: ({ message }) => seen.errors.push(message),
        showOpenDialog: async (parent, { defaultPath }) => {
          seen.starts.push(defaultPath);
          return { filePaths: parent === seen.window ? ['/work/chosen'] : [] };
        },
        showSaveDialog: async (_parent, { defaultPath }) => {
          seen.starts.push(defaultPath);
          return { canceled: true, filePath: '' };
        },
      },
      ipcMain: { handle: (channel, handler) => (seen.handlers[channel] = handler) },
      Menu: { buildFromTemplate: (template) => template, setApplicationMenu: vi.fn() },
      session: {
        defaultSession: {
          setPermissionRequestHandler: (handler) => (seen.onPermission = handler),
          setPermissionCheckHandler: (handler) => (seen.onCheck = handler),
        },
      },
      utilityProcess: {
        fork: (script) => {
          seen.order.push('engine');
          seen.engines.push(forkEngine(script));
          return seen.engines.at(-1);
        },
      },
    },
    ['--inspect=0', '/the/application', ...args],
  );
  const bridgeFrom = (url) =>
    createBridge(
      {
        invoke: async (channel, ...rest) =>
          seen.handlers[channel]({ senderFrame: { url } }, ...rest),
      },
      {},
    );
  return { ...seen, app, bridgeFrom, bridge: bridgeFrom(seen.url) };
}

test('the window is isolated and sandboxed, and can go nowhere', async () => {
  const { options, window, onOpen, onPermission, onCheck, order } = await launch();
  expect(order).toEqual(['scheme', 'ready', 'engine']);
  expect(options.webPreferences).toMatchObject({
    contextIsolation: true,
    sandbox: true,
    nodeIntegration: false,
  });
  const navigation = { preventDefault: vi.fn() };
  window.webContents.emit('will-navigate', navigation);
  expect(navigation.preventDefault).toHaveBeenCalled();
  expect(onOpen()).toEqual({ action: 'deny' });
  const isGranted = (name) => new Promise((resolve) => onPermission(null, name, resolve));
  const asked = ['media', 'clipboard-read', 'clipboard-sanitized-write'];
  expect(await Promise.all(asked.map(isGranted))).toEqual([false, false, true]);
  expect(asked.map((name) => onCheck(null, name))).toEqual([false, false, true]);
  // A sandboxed preload can require almost nothing.
  expect(
    readFileSync(options.webPreferences.preload, 'utf8').match(/require\(.*?\)|^import /gm),
  ).toEqual(['require("electron")']);
});

test('the protocol serves the page and its scripts under the policy, and nothing else', async () => {
  const { serve, url } = await launch();
  const page = await serve(new Request(url));
  expect(page.headers.get('content-security-policy')).toContain("default-src 'none'");
  const script = /src="\.\/(.*?)"/.exec(await page.text())[1];
  expect((await serve(new Request(url + script))).headers.get('content-type')).toBe(
    'text/javascript',
  );
  expect((await serve(new Request(`${url}assets/..%2f..%2fnode/main.cjs`))).status).toBe(404);
  expect((await serve(new Request('unspool://elsewhere/'))).status).toBe(404);
});

test('calls reach the engine from our page, and from no other', async () => {
  const program = compile('spin.c');
  const { bridge, bridgeFrom } = await launch(['--some-chromium-switch', '--', program]);
  expect((await bridge.call('status', {})).value.files).toMatchObject([{ path: program }]);
  expect([await bridge.choosePath('open'), await bridge.choosePath('save')]).toEqual([
    '/work/chosen',
    null,
  ]);
  await expect(bridgeFrom('https://other.example/').call('status', {})).rejects.toThrow(
    'not our page',
  );
});

test('a dialog starts beside the opened file, or where Unspool was started, and then where the last one ended', async () => {
  const program = compile('spin.c');
  const { bridge, starts } = await launch([program]);
  await bridge.choosePath('save', '');
  await bridge.choosePath('open');
  await bridge.choosePath('save', '../run.svg');
  await bridge.choosePath('open');
  const beside = dirname(program);
  expect(starts).toEqual([`${beside}/capture.unspool`, beside, '/work/run.svg', '/work']);
  const plain = await launch();
  await plain.bridge.choosePath('open');
  expect(plain.starts).toEqual([process.cwd()]);
});

test('a bad file is reported, and a dead engine is reported and replaced', async () => {
  const { bridge, engines, errors } = await launch(['/no/such/file']);
  engines[0].emit('error', 'FatalError');
  engines[0].kill('SIGKILL');
  await once(engines[0], 'exit');
  expect(errors).toEqual([
    expect.stringContaining('Cannot open'),
    expect.stringContaining('The engine stopped'),
  ]);
  expect((await bridge.call('status', {})).ok).toBe(true);
});

async function captureOf(bridge, isReady) {
  return until(async () => {
    const { capture } = (await bridge.call('status', {})).value;
    return capture && isReady(capture) && capture;
  }, 'the capture');
}

test('a recording is open again after its engine is killed, unless that happens twice', async () => {
  await using subject = await start(compile('spin.c'));
  const { bridge, engines, errors } = await launch([`--pid=${subject.pid}`]);
  const crash = () => {
    engines.at(-1).kill('SIGKILL');
    return once(engines.at(-1), 'exit');
  };
  const before = await captureOf(bridge, ({ samples }) => samples > 50);
  await crash();
  expect(errors).toEqual([expect.stringContaining('What was recorded is opened again')]);
  const after = await captureOf(bridge, () => true);
  expect(after).toMatchObject({ path: before.path, isUnsaved: true, isRecording: false });
  expect(after.samples).toBeGreaterThanOrEqual(before.samples);
  expect(after.warnings.join()).toContain('recorder was killed');

  await crash();
  expect(errors[1]).toContain('on the start screen');
  const { unsaved } = (await bridge.call('listFiles', {})).value;
  expect(unsaved.map(({ path }) => path)).toContain(before.path);
  expect((await bridge.call('status', {})).value.capture).toBeNull();
});

test('a page that crashes is loaded again, and one that cannot start is not', async () => {
  const { webContents } = (await launch()).window;
  for (const reason of ['launch-failed', 'oom'])
    webContents.emit('render-process-gone', {}, { reason });
  expect(webContents.reload).toHaveBeenCalledOnce();
});

test('quitting lets a recording finish its file', async () => {
  await using subject = await start(compile('spin.c'));
  const { app, bridge, errors } = await launch([`--pid=${subject.pid}`]);
  const { path } = await captureOf(bridge, ({ samples }) => samples > 50);
  app.emit('will-quit', { preventDefault() {} });
  await until(() => app.quit.mock.calls.length > 0, 'the quit');
  expect((await folded(path)).stderr).not.toContain('truncated');
  expect(errors).toEqual([]);
});
