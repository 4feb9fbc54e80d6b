import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { serve } from '../support/cli.ts';
import { start } from '../support/subjects.ts';
import { areAllBlocked, threaded } from '../support/waits.ts';
import { crumbs, needChromium, pane, rows, stopRecording, test } from './workbench.ts';

needChromium();

async function choose(page, pid) {
  await page.getByLabel('Search processes').fill(`${pid} deadlock`);
  await rows(page, 'Running processes')
    .filter({ hasText: String(pid) })
    .first()
    .click();
}

test('a recording of a hung process offers a snapshot, which names the deadlock', async ({
  page,
}, info) => {
  await using subject = await start(threaded('deadlock.c'), ['plain', 4]);
  await using server = await serve();
  await page.goto(server.url);
  await expect(pane(page, 'Processes').locator('summary')).toHaveText('perf, 999 Hz, whole stacks');
  await choose(page, subject.pid);
  await page.getByRole('button', { name: 'Attach' }).click();
  await page.getByRole('button', { name: 'Take a snapshot' }).click();
  const [first, second] = JSON.parse(subject.greeting);
  await expect(page.locator('[data-test=deadlock]')).toContainText(
    new RegExp(`Thread ${first} .*?which thread ${second} `),
  );
  await rows(page, 'Thread stacks').filter({ hasText: 'take_two' }).click();
  await expect(pane(page, 'Decision').locator('.title strong')).toHaveText('take_two');
  await expect(page.getByRole('button', { name: 'Save as…' })).toBeVisible();
  await page.screenshot({ path: info.outputPath('snapshot.png') });
});

test('Snapshot works straight from the list of processes, and Record again takes another', async ({
  page,
}, info) => {
  await using subject = await start(threaded('deadlock.c'), ['plain', 0]);
  await expect.poll(() => areAllBlocked(subject.pid)).toBe(true);
  await using server = await serve();
  await page.goto(server.url);
  await choose(page, subject.pid);
  await page.getByRole('button', { name: 'Snapshot', exact: true }).click();
  await expect(rows(page, 'Thread stacks').first()).toContainText('4 threads, sleeping in futex');
  subject.child.kill('SIGSTOP');
  await expect.poll(() => readFileSync(`/proc/${subject.pid}/status`, 'utf8')).toMatch(/stopped/);
  await page.getByRole('button', { name: 'Record again' }).click();
  await expect(rows(page, 'Thread stacks').first()).toContainText('stopped');
  await expect(page.getByRole('button', { name: 'Stop', exact: true })).toBeHidden();
  await page.screenshot({ path: info.outputPath('again.png') });
  subject.child.kill('SIGCONT');
});

test('a wall-clock profile filters by state, and hides idle threads', async ({ page }, info) => {
  await using server = await serve();
  await page.goto(server.url);
  await pane(page, 'Processes').locator('summary').click();
  await page.getByLabel('Waiting too').check();
  await page
    .getByLabel('Command to launch')
    .fill(`${threaded('deadlock.c')} plain 2 & ${threaded('waits.c')} 100 20000`);
  await page.getByRole('button', { name: 'Launch' }).click();
  await expect(page.locator('[data-test=sample-count]')).toHaveText(
    /^([4-9]\d\d|[\d,]{5,}) samples/,
  );
  await stopRecording(page);
  const threads = rows(page, 'Threads');
  await page.getByRole('button', { name: /Hide \d+ idle threads/ }).click();
  await expect(threads.filter({ hasText: 'waits' })).toBeVisible();
  await page.screenshot({ path: info.outputPath('wall.png') });
  await page.getByRole('button', { name: 'Running', exact: true }).click();
  await expect(crumbs(page)).toHaveCount(2);
  await page.getByRole('tab', { name: 'Functions' }).click();
  await expect(rows(page, 'Functions by cost').first()).toContainText('in_work');
});
