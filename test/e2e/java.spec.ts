import { expect } from '@playwright/test';
import { serve } from '../support/cli.ts';
import { findJdk, recordBusy, startJava } from '../support/java.ts';
import { subjectPath } from '../support/subjects.ts';
import { needChromium, openTab, pane, rows, test } from './workbench.ts';

needChromium();

test('a Java method is explained, and its source is found in a folder', async ({ page }, info) => {
  test.skip(!findJdk('system'), 'needs javac');
  await using subject = await startJava(info, 'system', 'Swaps');
  const capture = await recordBusy(subject.pid, 300);
  subject.child.kill();
  await using server = await serve(capture, '--debug-dir', subjectPath('java'));
  await page.goto(server.url);
  await openTab(page, 'Functions');
  await pane(page, 'Functions').getByPlaceholder('Filter by name').fill('Swaps.spinB');
  await rows(page, 'Functions by cost').filter({ hasText: 'Swaps.spinB_[j]' }).click();
  const reads = pane(page, 'Decision').locator('[data-test=runtime-reads]');
  await expect(reads).toContainText('gHotSpotVMStructs');
  await openTab(page, 'Source');
  await expect(pane(page, 'Source')).toContainText(/long\sspinB/);
  await openTab(page, 'Flame graph');
  await page.screenshot({ path: info.outputPath('java.png') });
});
