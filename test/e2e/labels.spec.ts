import { expect } from '@playwright/test';
import { json, recordRunning, serve } from '../support/cli.ts';
import { goProfileWithLabels, profileOfTraces } from '../support/labels.ts';
import { compile, NO_FP } from '../support/subjects.ts';
import { clickBox, expectGraphed, needChromium, openPath, rows, test } from './workbench.ts';

test.beforeEach(needChromium);

const search = (page) => page.getByRole('combobox', { name: 'Filter by label' });
const boxName = (page) => page.locator('[data-test=box-detail] .mono');

async function expectRoot(page, across, name) {
  await expect(async () => {
    await clickBox(page, 0, across);
    await expect(boxName(page)).toHaveText(name, { timeout: 300 });
  }).toPass();
}

test("one trace of Go's own profile gives its own flame graph", async ({ page }, info) => {
  const profile = goProfileWithLabels({ skip: (reason) => test.skip(true, reason) });
  const { keys, total } = await json('labels', profile);
  await using server = await serve(profile);
  await page.goto(server.url);
  await page.getByLabel('Group by').selectOption('trace');
  await expectRoot(page, 0.01, 'trace=(none)');
  await expectRoot(page, 0.99, 'trace=two');
  await search(page).click();
  await expect(rows(page, 'Label values')).toHaveCount(3);
  await page.screenshot({ path: info.outputPath('grouped.png') });
  await rows(page, 'Label values').filter({ hasText: 'trace=one' }).click();
  await expectGraphed(page, keys[1].values.find(({ value }) => value === 'one').weight);
  await expectRoot(page, 0.99, 'trace=one');
  await page.getByRole('button', { name: 'Undo trace=one' }).click();
  await expectGraphed(page, total);
});

test('one value of thousands is found by typing, and another input clears it', async ({ page }) => {
  await using server = await serve(profileOfTraces(20_000));
  await page.goto(server.url);
  await page.getByLabel('Group by').selectOption('trace');
  await expect(page.getByText('narrower than a pixel')).toBeVisible();
  await search(page).click();
  await expect(page.getByText('19,992 more')).toBeVisible();
  await search(page).fill('T12345');
  await page.keyboard.press('Enter');
  await expectGraphed(page, 12345);
  await search(page).fill('trace=t19999');
  await page.keyboard.press('Enter');
  await expectGraphed(page, 12345 + 19999);
  await openPath(page, profileOfTraces(3));
  await expectGraphed(page, 6);
});

test('the sample list follows the filter and the groups', async ({ page }, info) => {
  const program = compile('custom-labels.c custom-labels-library.c', NO_FP);
  const capture = await recordRunning(program);
  const { values } = (await json('labels', capture, '--key', 'tid')).keys[0];
  const sorted = values.toSorted((a, b) => (a.value < b.value ? -1 : 1));
  const [lowest, highest] = [sorted[0], sorted.at(-1)];
  const expectSamplesOf = async ({ value }) => {
    await expect(rows(page, 'Sample list').first()).toBeVisible();
    await expect(rows(page, 'Sample list').filter({ hasNotText: value })).toHaveCount(0);
  };
  await using server = await serve(capture);
  await page.goto(server.url);
  await page.getByLabel('Group by').selectOption('tid');
  await expect(async () => {
    await clickBox(page, 0, 0.99);
    await expectSamplesOf(highest);
  }).toPass();
  await search(page).fill(`tid=${lowest.value}`);
  await page.keyboard.press('Enter');
  await expectGraphed(page, lowest.weight);
  await expectSamplesOf(lowest);
  await page.screenshot({ path: info.outputPath('filtered.png') });
});
