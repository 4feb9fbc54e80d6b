import { copyFileSync, rmSync } from 'node:fs';
import { expect } from '@playwright/test';
import { serve } from '../support/cli.ts';
import { cpython, scratchPath } from '../support/machine.ts';
import { SWAPPING } from '../support/python-chains.ts';
import { start } from '../support/subjects.ts';
import {
  attach,
  frameCell,
  needChromium,
  openTab,
  pane,
  rows,
  stopRecording,
  test,
} from './workbench.ts';

needChromium();

test('one click turns a perf capture of Python into one with its frames, each explained', async ({
  page,
}, info) => {
  const script = scratchPath('swapping.py');
  copyFileSync(SWAPPING, script);
  await using subject = await start(cpython(), [script, 100]);
  await using server = await serve();
  await page.goto(server.url);
  await page.getByLabel('Search processes').fill(`${subject.pid} swapping`);
  await expect(rows(page, 'Running processes').locator('[data-test=runtime]')).toHaveText('Python');
  await pane(page, 'Processes').locator('summary').click();
  await pane(page, 'Processes')
    .getByRole('combobox', { name: /^Sampler/ })
    .selectOption('perf');
  await attach(page, subject.pid, `${subject.pid} swapping`);
  await page.getByRole('button', { name: "Record with Python's frames" }).click();
  await expect(page.getByText('[not-read]')).toBeHidden();
  await expect(page.locator('[data-test=sample-count]')).toHaveText(/\d{3} samples/);
  await stopRecording(page);
  rmSync(script);

  await openTab(page, 'Functions');
  const functions = rows(page, 'Functions by cost');
  const filter = pane(page, 'Functions').getByPlaceholder('Filter by name');
  await filter.fill('_PyEval_EvalFrameDefault');
  await expect(functions).toHaveCount(1);
  await page.getByLabel('Frames', { exact: true }).selectOption('language');
  await expect(functions).toHaveCount(0);
  await filter.fill('a_leaf');
  await functions.filter({ hasText: 'a_leaf_[py]' }).click();
  await expect(frameCell(page, 'tables', 'a_leaf_[py]')).toHaveAttribute('aria-selected', 'true');
  const reads = pane(page, 'Decision').locator('[data-test=runtime-reads]');
  await expect(reads).toContainText(/Offsets from (Unspool's table|the binary's _Py_DebugOffsets)/);
  await expect(reads).toContainText('code_object.qualname');
  await openTab(page, 'Source');
  await expect(pane(page, 'Source')).toContainText(/def\sa_leaf/);
  await openTab(page, 'Flame graph');
  await page.screenshot({ path: info.outputPath('python.png') });
});
