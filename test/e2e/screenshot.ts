/**
 * node test/e2e/screenshot.ts         remakes the README's picture, from a live recording of CPython
 * node test/e2e/screenshot.ts FOLDER  writes every layout there, at two sizes and in both themes
 */
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { recordPid, serve } from '../support/cli.ts';
import { cpython, ROOT, until } from '../support/machine.ts';
import { exported } from '../support/profiles.ts';
import setUpScratch from '../support/scratch-setup.ts';
import { start, subjectPath } from '../support/subjects.ts';
import {
  attach,
  CHROMIUM,
  clickBox,
  frameCell,
  graphedSamples,
  menu,
  openPath,
  showLayout,
  stopRecording,
} from './workbench.ts';

const SIZES = [
  { width: 1366, height: 768 },
  { width: 2560, height: 1440 },
];
const SETTLING_MS = 1200;

async function recordAndPick(page, python) {
  await attach(page, python.pid, 'busy.py');
  await until(async () => (await graphedSamples(page)) > 4000, 'samples');
  await stopRecording(page);
  await page.getByLabel('Inlined').uncheck();
  await clickBox(page, 11, 0.3);
  await frameCell(page, 'tables', 'PyEval_EvalCode').click();
  await page.locator('.current-line-mark').first().waitFor();
  await page.waitForTimeout(SETTLING_MS);
}

async function shootLayout(page, folder, name) {
  for (const size of SIZES) {
    await page.setViewportSize(size);
    await page.waitForTimeout(SETTLING_MS);
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${size.width}-${colorScheme}.png`) });
    }
  }
}

async function shootAll(page, python, folder) {
  await shootLayout(page, folder, 'profile');
  const earlier = await recordPid(python.pid);
  await menu(page, 'File', 'Open a baseline');
  await page.getByLabel('Open the earlier run').fill(earlier);
  await page.keyboard.press('Enter');
  await shootLayout(page, folder, 'changes');
  for (const [button, name] of [
    ['FP vs DWARF', 'compare'],
    ['Binary', 'inspect'],
    ['Start', 'start'],
  ]) {
    await showLayout(page, button);
    await shootLayout(page, folder, name);
  }
  await menu(page, 'File', 'Close the baseline');
  await openPath(page, await exported(earlier, 'pprof'));
  await page.locator('[data-test=set-aside]').getByRole('button', { name: 'Keep' }).click();
  await clickBox(page, 6);
  await shootLayout(page, folder, 'imported');
}

const [folder] = process.argv.slice(2);
const cleanUp = setUpScratch();
{
  await using python = await start(cpython(), ['busy.py', '300'], { cwd: subjectPath('.') });
  await using server = await serve();
  await using browser = await chromium.launch(CHROMIUM);
  const page = await browser.newPage({ viewport: { width: 1600, height: 950 } });
  await page.goto(server.url);
  await recordAndPick(page, python);
  if (folder) await shootAll(page, python, folder);
  else await page.screenshot({ path: join(ROOT, 'docs/workbench.png') });
}
cleanUp();
