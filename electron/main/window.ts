import type { BrowserWindow, MenuItemConstructorOptions } from 'electron';
import { builtFile } from '../engine/support/paths.ts';
import { PAGE_URL } from './page-protocol.ts';

export const MENU: MenuItemConstructorOptions[] = [
  { role: 'fileMenu' },
  { role: 'editMenu' },
  { role: 'viewMenu' },
];

export async function openWindow(Window: typeof BrowserWindow): Promise<BrowserWindow> {
  const window = new Window({
    width: 1600,
    height: 950,
    minWidth: 1000,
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
  await window.loadURL(PAGE_URL);
  return window;
}
