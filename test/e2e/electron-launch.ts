/** Opens the real window as users do, through the launcher, with Chromium's sandbox on. */
import { readFileSync, writeFileSync } from 'node:fs';
import { _electron as electron, expect } from '@playwright/test';
import { shellWords } from '../../electron/engine/support/process-text.ts';
import { SYSTEM_NODE, UNSPOOL } from '../support/cli.ts';
import { scratchPath } from '../support/machine.ts';

/** `home` holds the settings and the recordings, and is where the launcher starts. */
export async function openWindow(home, ...args) {
  // Playwright passes two debugging switches, which the launcher adds itself when asked to.
  const executablePath = scratchPath('unspool');
  const command = shellWords([SYSTEM_NODE, UNSPOOL, ...args.map(String)]);
  writeFileSync(executablePath, `#!/bin/sh\nexec ${command}`, { mode: 0o755 });
  const app = await electron.launch({
    executablePath,
    chromiumSandbox: true,
    cwd: home,
    env: { ...process.env, UNSPOOL_DEBUG_WINDOW: '1', XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home },
  });
  return Object.assign(app, { page: await app.firstWindow() });
}

/** The kernel's word: the page's process is under a seccomp filter, in a namespace of its own. */
export function expectSandboxed(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  expect(status).toMatch(/^Seccomp:\t2$/m);
  expect(status).toMatch(/^NSpid:\t\d+\t\d+/m);
}

/** Playwright cannot press a native dialog's buttons. This answers them, and notes what they were asked. */
export async function answerDialogs(app, path) {
  await app.evaluate(({ dialog }, answer) => {
    globalThis.asked = [];
    for (const name of ['showOpenDialog', 'showSaveDialog', 'showMessageBox']) {
      dialog[name] = async (...args) => {
        globalThis.asked.push(args.at(-1).defaultPath ?? args.at(-1).message);
        return { canceled: false, filePaths: [answer], filePath: answer };
      };
    }
  }, path);
  return () => app.evaluate(() => globalThis.asked);
}

/** Through Chromium's own drag, as only that gives a file its path. */
export async function dropFromDisk(page, path) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await session.send('Input.dispatchDragEvent', { type, x: 500, y: 300, data });
  }
}
