/** Every pane follows the one selection, and nothing but the user moves it. */
import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { FIXED_COPY, recordCommand, recordRunning, serve } from '../support/cli.ts';
import { isRoot, scratchPath, tool } from '../support/machine.ts';
import { fileOf } from '../support/profiles.ts';
import { folded } from '../support/stacks.ts';
import { compile, debugFileOf, NO_FP, start, WITH_FP } from '../support/subjects.ts';
import {
  attach,
  clickBox,
  crumbs,
  drop,
  expectGraphed,
  frameCell,
  menu,
  needChromium,
  openPath,
  openTab,
  pane,
  rows,
  selectedRow,
  showLayout,
  test,
} from './workbench.ts';

needChromium();

let recorded;
const shop = () =>
  (recorded ??= recordRunning(compile('shop.c', `${NO_FP} -g -pthread`), [], FIXED_COPY));
const row = (page, name, list = 'Functions by cost') =>
  rows(page, list).getByText(name, { exact: true });
const decided = (page) => pane(page, 'Decision').locator('strong').first();

test('a transform goes to the function that was clicked, from any list or box', async ({
  page,
}) => {
  await using server = await serve(await shop());
  await page.goto(server.url);
  await openTab(page, 'Functions');
  await row(page, 'main').click();
  await page.keyboard.press('f');
  await expect(row(page, '_start')).toBeHidden();
  await expect(page.getByRole('listbox', { name: 'Functions by cost' })).toBeFocused();
  await row(page, 'add_tax').click();
  await expect(decided(page)).toHaveText('add_tax');
  await page.keyboard.press('d');
  await expect(crumbs(page)).toHaveText(['Focus: main ×', 'Drop: add_tax ×']);

  await row(page, 'look_up_price').click();
  await row(page, 'price_order', 'Callers').click({ button: 'right' });
  await expect(decided(page)).toHaveText('price_order');
  await expect(pane(page, 'Functions')).toContainText('Callers of look_up_price');
  await page.getByRole('menuitem', { name: 'Collapse the recursion of price_order' }).click();

  await openTab(page, 'Flame graph');
  await clickBox(page, 2);
  await expect(decided(page)).toHaveText('look_up_price');
  await page
    .getByRole('img', { name: /Flame graph of/ })
    .click({ button: 'right', position: { x: 50, y: 8 } });
  await expect(decided(page)).toHaveText('main');
  await expect(page.getByRole('menuitem', { name: 'Focus on main' })).toBeVisible();
  await page.keyboard.press('Escape');
  await frameCell(page, 'tables', 'look_up_price').click();
  await expect(page.locator('[data-test=box-detail] .mono')).toHaveText('look_up_price');

  await openPath(page, fileOf('a;b 1\n'));
  await expectGraphed(page, 1);
  await page.getByRole('menuitem', { name: 'Stacks', exact: true }).click();
  await expect(
    page.getByRole('menuitem', { name: 'Focus on the selected function' }),
  ).toBeDisabled();
});

test('a click goes to the row that was pressed, though another has overtaken it', async ({
  page,
}) => {
  await using subject = await start(compile('overtaking.c'));
  await using server = await serve();
  await page.goto(server.url);
  await attach(page, subject.pid);
  await openTab(page, 'Functions');
  const top = rows(page, 'Functions by cost').first();
  await expect(top).toContainText('early');
  const pressed = await top.elementHandle();
  await top.hover();
  await page.mouse.down();

  subject.child.kill('SIGUSR1');
  await page.waitForResponse(
    async (response) =>
      response.url().endsWith('/listFunctionCosts') &&
      (await response.json()).value.rows[0].function === 'late',
  );
  // It asks again only when it has dealt with that answer.
  await page.waitForRequest('**/api/listFunctionCosts');
  await page.mouse.up();
  await expect(decided(page)).toHaveText('early');

  await expect(top).toContainText('late');
  expect(await pressed.evaluate(({ isConnected }) => isConnected)).toBe(false);
  await expect(selectedRow(page, 'Functions')).toContainText('early');
});

test('a debug file with inlined frames leaves transforms, zoom, selection and Back in force', async ({
  page,
}) => {
  const program = compile('inlined.c', `${NO_FP} -g -Wl,--build-id`);
  const debug = debugFileOf(program);
  tool('strip', [program]);
  const capture = await recordRunning(program);
  const all = (await folded(capture)).count();
  await using server = await serve(capture);
  await page.goto(server.url);
  await clickBox(page, 3);
  await page.keyboard.press('f');
  await expect(crumbs(page)).toHaveText([/^Focus: inlined\+0x/]);
  await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
  await clickBox(page, 2);
  await page.keyboard.press('Enter');
  await expect(decided(page)).toHaveText(/^inlined\+0x/);

  await drop(page, 'inlined.debug', readFileSync(debug));
  await expect(crumbs(page)).toHaveText(['Focus: main ×']);
  await expect(decided(page)).toHaveText('leaf');
  await expectGraphed(page, all);
  await expect(page.getByRole('button', { name: 'Zoom out' })).toBeVisible();
  for (let step = 0; step < 3; step++) await page.keyboard.press('Alt+ArrowLeft');
  await expect(crumbs(page)).toHaveCount(0);
  await expect(decided(page)).toHaveText('main');
});

test('filters reach every pane, and stay with their run through a swap and a reload', async ({
  page,
}) => {
  const capture = await shop();
  await using server = await serve(capture);
  await page.goto(server.url);
  await page.getByLabel('Which samples').selectOption('Broken stacks');
  await openTab(page, 'Functions');
  await row(page, 'format_receipt').click();
  await expect(decided(page)).toHaveText('format_receipt');
  await row(page, 'add_tax').click();
  await expect(decided(page)).toHaveText('add_tax');
  await expect(pane(page, 'Samples')).toContainText('No sample fits');

  const [from, to] = ['From second', 'To second'].map((label) => page.getByLabel(label));
  for (const [field, value] of [
    [from, '0'],
    [to, '99'],
    [from, '100'],
  ]) {
    await field.fill(value);
    await field.press('Enter');
  }
  await expect(page.getByRole('alert').filter({ hasText: 'Not applied' })).toBeVisible();
  await rows(page, 'Threads').locator('canvas').first().click();
  await rows(page, 'Threads').getByText('printer').click();
  await expect(crumbs(page)).toHaveText([/^tid=/, '0 to 99 s ×']);

  await showLayout(page, 'FP vs DWARF');
  await expect(crumbs(page)).toHaveCount(2);
  await expect(pane(page, 'Health').locator('[data-test=proven-share]')).not.toHaveText(/^[5-9]\d/);
  await expect(pane(page, 'Culprits')).not.toContainText('Comparing');
  await expect(pane(page, 'Culprits')).not.toContainText('look_up_price');
  await crumbs(page).first().click();
  await expect(pane(page, 'Culprits')).toContainText('look_up_price');

  await page.getByLabel('Sample type').selectOption('cpu');
  await page.getByLabel('Unwinder').selectOption('kernel-fp');
  await menu(page, 'File', 'Open a baseline');
  await page.getByLabel('Open the earlier run').fill(capture);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Swap' }).click();
  await expect(crumbs(page)).toHaveText(['Baseline: 0 to 99 s ×']);
  await page.reload();
  await expect(crumbs(page)).toHaveText(['Baseline: 0 to 99 s ×']);
  await expect(page.getByLabel('Sample type')).toHaveValue('cpu');
  await expect(page.getByLabel('Unwinder')).toHaveValue('kernel-fp');

  const core = scratchPath('core');
  tool('gdb', ['-batch', '-nx', '-ex', 'starti', '-ex', `gcore ${core}`, '/bin/true']);
  await openPath(page, core);
  await expect(page.getByLabel('Unwinder')).toHaveValue('auto');
  await expect(page.getByLabel('Unwinder').getByText('kernel-fp')).toBeDisabled();
});

test('a box of either walk leads to a sample, and to its stack memory', async ({ page }) => {
  await using server = await serve(
    await recordRunning(compile('causes.c causes.s', WITH_FP), ['no_pointer']),
  );
  await page.goto(server.url);
  await showLayout(page, 'FP vs DWARF');
  for (const [title, side, name] of [
    ['By the tables', 'tables', 'innocent'],
    ['By frame pointers', 'pointers', 'no_pointer'],
  ]) {
    await page.getByRole('img', { name: title }).click({ position: { x: 50, y: 25 } });
    await expect(frameCell(page, side, name)).toHaveAttribute('aria-selected', 'true');
    await expect(pane(page, 'Stack memory')).toContainText('return address');
  }
});

test('a function of the kernel shows no source of a user function', async ({ page }) => {
  test.skip(!isRoot, 'needs root');
  const command = ['dd', 'if=/dev/urandom', 'of=/dev/null', 'bs=1M', 'count=40'];
  await using server = await serve(await recordCommand(command));
  await page.goto(server.url);
  await openTab(page, 'Source');
  await openTab(page, 'Functions');
  const hottest = rows(page, 'Functions by cost').first().locator('.mono');
  await hottest.click();
  await expect(pane(page, 'Source').locator('strong')).toHaveText(
    (await hottest.innerText()).replace('_[k]', ''),
  );
  await expect(pane(page, 'Decision')).toContainText('The kernel unwound its own frames');
});

test('the flame graph keeps its scrolling while another tab is shown', async ({ page }) => {
  const frames = Array.from({ length: 100 }, (_, depth) => `f${depth}`);
  await using server = await serve(fileOf(`${frames.join(';')} 1\n`));
  await page.goto(server.url);
  const scroller = pane(page, 'Flame graph').locator('.graph');
  await clickBox(page, 0);
  await scroller.evaluate((element) => element.scrollTo({ top: 340 }));
  await clickBox(page, 0);
  await expect(page.locator('[data-test=box-detail] .mono')).toHaveText('f20');
  await openTab(page, 'Call tree');
  await expect(rows(page, 'Calls').and(page.locator('[aria-selected=true]'))).toContainText('f20');
  await openTab(page, 'Flame graph');
  await expect.poll(() => scroller.evaluate(({ scrollTop }) => scrollTop)).toBe(340);
});
