import { basename, dirname, join } from 'node:path';
import type { BrowserWindow, Dialog } from 'electron';

/** Electron would start every dialog in Downloads, so the last folder is remembered here. */
export class PathDialogs {
  private readonly dialog: Dialog;
  private readonly window: BrowserWindow;
  private folder: string;

  constructor(dialog: Dialog, window: BrowserWindow, folder: string) {
    this.dialog = dialog;
    this.window = window;
    this.folder = folder;
  }

  async choose(purpose: unknown, suggestion: unknown): Promise<string | null> {
    const path = await (purpose === 'open' ? this.open() : this.save(suggestion));
    if (path !== null) this.folder = dirname(path);
    return path;
  }

  private async open(): Promise<string | null> {
    const { filePaths } = await this.dialog.showOpenDialog(this.window, {
      defaultPath: this.folder,
      properties: ['openFile'],
    });
    return filePaths.at(0) ?? null;
  }

  private async save(suggestion: unknown): Promise<string | null> {
    const name = typeof suggestion === 'string' ? basename(suggestion) : '';
    const { canceled, filePath } = await this.dialog.showSaveDialog(this.window, {
      defaultPath: join(this.folder, name || 'capture.unspool'),
      properties: ['showOverwriteConfirmation'],
    });
    return canceled ? null : filePath;
  }
}
