/** Makes the README's picture from a live recording of CPython: node test/e2e/screenshot.ts */
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { serve } from '../support/cli.ts';
import { cpython, ROOT, until } from '../support/machine.ts';
import setUpScratch from '../support/scratch-setup.ts';
import { start, subjectPath } from '../support/subjects.ts';
import { attach, CHROMIUM, clickBox, frameCell, graphedSamples } from './workbench.ts';

const [path = join(ROOT, 'docs/workbench.png'), colorScheme = 'light', width = 1600, height = 950] =
  process.argv.slice(2);

const cleanUp = setUpScratch();
{
  await using python = await start(cpython(), ['busy.py', '120'], { cwd: subjectPath('.') });
  await using server = await serve();
  await using browser = await chromium.launch(CHROMIUM);
  const page = await browser.newPage({ colorScheme, viewport: { width: +width, height: +height } });
  await page.goto(server.url);
  await attach(page, python.pid, 'busy.py');
  await until(async () => (await graphedSamples(page)) > 4000, 'samples');
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.getByLabel('Inlined').uncheck();
  await page.waitForTimeout(1000);
  await clickBox(page, 11, 0.3);
  await frameCell(page, 'tables', 'PyEval_EvalCode').click();
  await page.locator('.current-line-mark').first().waitFor();
  await page.waitForTimeout(1500);
  await page.screenshot({ path });
}
cleanUp();
