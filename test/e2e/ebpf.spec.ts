import { expect } from '@playwright/test';
import { serve } from '../support/cli.ts';
import { obstacleTo } from '../support/recording.ts';
import { compile, start } from '../support/subjects.ts';
import {
  attach,
  frameCell,
  needChromium,
  openTab,
  pane,
  rows,
  selectedRow,
  stopRecording,
  test,
} from './workbench.ts';

test.beforeEach(needChromium);

test('the eBPF sampler is chosen in the dialog, and its frames are explained', async ({
  page,
}, info) => {
  const obstacle = await obstacleTo('ebpf');
  test.skip(obstacle !== undefined, obstacle);
  await using subject = await start(compile('recursion.c'), [3]);
  await using server = await serve();
  await page.goto(server.url);
  await page.getByText('999 Hz').click();
  await page.getByLabel('Sampler').selectOption('ebpf');
  await expect(page.locator('[data-test=ebpf-readiness]')).toContainText('The kernel takes');
  await page.getByLabel('Kernel frames').uncheck();
  await attach(page, subject.pid);
  await rows(page, 'Sample list').nth(3).click();
  await stopRecording(page);
  await frameCell(page, 'tables', 'spin').click();
  await expect(pane(page, 'Decision')).toContainText('So the caller is descend');
  await expect(selectedRow(page, 'Stack memory')).toContainText('return address descend+0x');
  await openTab(page, 'Health');
  await expect(page.locator('[data-test=ebpf-facts]')).toContainText(
    /100.0%: It reached a root.*libc.so.6: [\d.]+ KiB/,
  );
  await page.screenshot({ path: info.outputPath('ebpf.png') });
});
