/** The main process's wiring. It is handed Electron's objects, so that tests can stand in for them. */
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type * as Electron from 'electron';
import { CALL_CHANNEL, CHOOSE_PATH_CHANNEL } from '../contract/channels.ts';
import { builtFile } from '../engine/support/paths.ts';
import { EngineHost } from './engine-host.ts';
import { PAGE_SCHEME, PAGE_URL, servePage } from './page-protocol.ts';
import { PathDialogs } from './path-dialogs.ts';
import { createWindow, MENU } from './window.ts';

export type ElectronParts = Pick<
  typeof Electron,
  | 'app'
  | 'BrowserWindow'
  | 'dialog'
  | 'ipcMain'
  | 'Menu'
  | 'protocol'
  | 'session'
  | 'utilityProcess'
>;

interface Launch {
  files: string[];
  pid?: number;
  sysroot?: string;
  debugDirs: string[];
  servers: string[];
}

/** Not strict, because Chromium's own switches arrive here too. */
function parseLaunch(args: string[], isPackaged: boolean): Launch {
  const { values, positionals } = parseArgs({
    args,
    strict: false,
    options: {
      pid: { type: 'string' },
      sysroot: { type: 'string' },
      'debug-dir': { type: 'string', multiple: true },
      debuginfod: { type: 'string', multiple: true },
    },
  });
  return {
    // Unless it is packaged, Electron is first told where the application is.
    files: positionals.slice(isPackaged ? 0 : 1),
    pid: values.pid === undefined ? undefined : Number(values.pid),
    sysroot: values.sysroot?.toString(),
    debugDirs: (values['debug-dir'] ?? []).map(String),
    servers: (values.debuginfod ?? []).map(String),
  };
}

function requireOurPage(event: Electron.IpcMainInvokeEvent): void {
  if (!event.senderFrame?.url.startsWith(PAGE_URL)) throw new Error('The sender is not our page.');
}

export async function startApplication(electron: ElectronParts, args: string[]): Promise<void> {
  const { app, dialog, ipcMain, Menu, protocol, session, utilityProcess } = electron;
  protocol.registerSchemesAsPrivileged([PAGE_SCHEME]);
  await app.whenReady();

  protocol.handle(PAGE_SCHEME.scheme, servePage);
  // Most web APIs check first and ask only if refused, so both must be answered.
  const isAllowed = (permission: string): boolean => permission === 'clipboard-sanitized-write';
  session.defaultSession.setPermissionCheckHandler((_page, permission) => isAllowed(permission));
  session.defaultSession.setPermissionRequestHandler((_page, permission, decide) =>
    decide(isAllowed(permission)),
  );
  Menu.setApplicationMenu(Menu.buildFromTemplate(MENU));

  const window = createWindow(electron.BrowserWindow);
  const showError = (message: string): void =>
    void dialog.showMessageBox({ type: 'error', message });
  const { files, pid, ...search } = parseLaunch(args, app.isPackaged);
  const fork = (): Electron.UtilityProcess =>
    utilityProcess.fork(builtFile('node', 'engine-process.cjs'), [], {
      serviceName: 'Unspool engine',
    });
  const engine = new EngineHost(fork, search, showError);
  const started = engine.start(files, pid);
  const opened = files.find((file) => existsSync(file));
  const dialogs = new PathDialogs(dialog, window, resolve(opened ? dirname(opened) : '.'));

  ipcMain.handle(CALL_CHANNEL, (event, method: unknown, request: unknown) => {
    requireOurPage(event);
    return engine.call(method, request);
  });
  ipcMain.handle(CHOOSE_PATH_CHANNEL, (event, purpose: unknown, suggestion: unknown) => {
    requireOurPage(event);
    return dialogs.choose(purpose, suggestion);
  });
  app.on('window-all-closed', () => app.quit());
  app.once('will-quit', (event) => {
    event.preventDefault();
    void engine.close().then(() => app.quit());
  });

  await window.loadURL(PAGE_URL);
  const reply = await started;
  if (!reply.ok) showError(reply.error);
}
