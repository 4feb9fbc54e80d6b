import type { BrowserWindow, MenuItemConstructorOptions } from 'electron';
import { builtFile } from '../engine/support/paths.ts';

/** It is hidden, as the page draws the menus, and is there for its keys: zoom, full screen, quit. */
export const MENU: MenuItemConstructorOptions[] = [
  { role: 'fileMenu' },
  { role: 'editMenu' },
  { role: 'viewMenu' },
];

export function createWindow(Window: typeof BrowserWindow): BrowserWindow {
  const window = new Window({
    width: 1600,
    height: 950,
    minWidth: 1100,
    minHeight: 600,
    title: 'Unspool',
    webPreferences: {
      preload: builtFile('preload', 'preload.cjs'),
      contextIsolation: true,
      sandbox: true,
      nodeIntegration: false,
      webviewTag: false,
      // The checker would download dictionaries.
      spellcheck: false,
    },
  });
  window.webContents.on('will-navigate', (event) => event.preventDefault());
  window.webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  // All that is open lives in the engine, so a new page finds it as it was.
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (['crashed', 'killed', 'oom'].includes(reason)) window.webContents.reload();
  });
  window.setMenuBarVisibility(false);
  return window;
}
