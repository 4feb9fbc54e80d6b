import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { chromium, expect, test } from '@playwright/test';
import { findWindow } from '../../electron/cli/shared/electron-window.ts';
import { startUnspool } from '../support/cli.ts';
import { scratchFolder, scratchPath } from '../support/machine.ts';
import { compile, start } from '../support/subjects.ts';
import { answerDialogs, dropFromDisk, expectSandboxed, openWindow } from './electron-launch.ts';
import { clickBox, expectGraphed, graphedSamples, menu, pane } from './workbench.ts';

/** The command of an installed deb, or an AppImage, to be tested in place of this checkout. */
const PACKAGE = process.env.UNSPOOL_TEST_PACKAGE;

const expectRecording = (page) => expect.poll(() => graphedSamples(page)).toBeGreaterThan(100);

async function expectToExplain(page) {
  await expectRecording(page);
  await clickBox(page, 4);
  await expect(pane(page, 'Decision')).toContainText('So the caller is main');
  await expect(page.locator('.view-lines')).toContainText('call');
  expect(await page.evaluate(() => [typeof require, typeof process])).toEqual([
    'undefined',
    'undefined',
  ]);
}

function profileOf(weight) {
  const path = scratchPath('stacks.folded');
  writeFileSync(path, `main;work ${weight}\n`);
  return path;
}

function ofCheckout() {
  test.beforeEach(() => {
    const window = findWindow();
    test.skip('obstacle' in window, window.obstacle);
  });

  test('the real window records and explains, inside the sandbox', async () => {
    await using subject = await start(compile('spin.c'));
    await using app = await openWindow(scratchFolder(), '--pid', subject.pid);
    await expectToExplain(app.page);
    const processes = await app.evaluate(({ app }) => app.getAppMetrics());
    expectSandboxed(processes.find(({ type }) => type === 'Tab').pid);
  });

  test('files come through a dialog and by a drop', async () => {
    const [home, chosen] = [scratchFolder(), profileOf(7)];
    await using app = await openWindow(home);
    const asked = await answerDialogs(app, chosen);
    await menu(app.page, 'File', 'Open…');
    await expectGraphed(app.page, 7);
    await dropFromDisk(app.page, profileOf(9));
    await expectGraphed(app.page, 9);
    await menu(app.page, 'File', 'Open…');
    await expectGraphed(app.page, 7);
    expect(await asked()).toEqual([home, dirname(chosen)]);
  });

  test('a killed engine is replaced, with its recording open again', async () => {
    await using subject = await start(compile('spin.c'));
    await using app = await openWindow(scratchFolder(), '--pid', subject.pid);
    const asked = await answerDialogs(app, '');
    await expectRecording(app.page);
    const processes = await app.evaluate(({ app }) => app.getAppMetrics());
    process.kill(processes.find(({ name }) => name === 'Unspool engine').pid, 'SIGKILL');
    await expect.poll(asked).toEqual([expect.stringContaining('is opened again')]);
    await expect(app.page.getByText('its recorder was killed')).toBeVisible();
    await expectRecording(app.page);
  });

  test('quitting keeps an unsaved recording whole, and the next start offers it', async () => {
    const home = scratchFolder();
    await using subject = await start(compile('spin.c'));
    const first = await openWindow(home, '--pid', subject.pid);
    const launcher = first.process();
    await expectRecording(first.page);
    await first.close();
    await expect.poll(() => launcher.exitCode).toBe(0);

    await using second = await openWindow(home);
    await second.page.getByRole('region', { name: 'Unsaved recordings' }).getByTitle(home).click();
    await expectRecording(second.page);
    await expect(second.page.getByText('its recorder was killed')).toBeHidden();
  });
}

function ofPackage() {
  // A fuse keeps debuggers out of the main process, so only the page is driven.
  test('the installed window records and explains, inside the sandbox', async () => {
    await using subject = await start(compile('spin.c'));
    const env = { ...process.env, UNSPOOL_DEBUG_WINDOW: '1' };
    const launcher = startUnspool(['--pid', subject.pid], { node: 'env', script: PACKAGE, env });
    try {
      const [, url] = await launcher.waitFor('stderr', /DevTools listening on (\S+)\n/);
      const browser = await chromium.connectOverCDP(url);
      const [context] = browser.contexts();
      await expectToExplain(context.pages()[0] ?? (await context.waitForEvent('page')));
      const session = await browser.newBrowserCDPSession();
      const { processInfo } = await session.send('SystemInfo.getProcessInfo');
      expectSandboxed(processInfo.find(({ type }) => type === 'renderer').id);
    } finally {
      launcher.child.kill('SIGINT');
    }
    expect((await launcher.done).status).toBe(0);
  });
}

test.describe('Electron', PACKAGE ? ofPackage : ofCheckout);
