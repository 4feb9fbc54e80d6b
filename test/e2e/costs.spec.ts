import { expect } from '@playwright/test';
import { recordRunning, serve } from '../support/cli.ts';
import { fileOf } from '../support/profiles.ts';
import { compile } from '../support/subjects.ts';
import { expectRows, needChromium, openTab, pane, rows, test } from './workbench.ts';

test.beforeEach(needChromium);

const MARKUP = '<img/src=x>';
const STACKS = `main;parse;parse;parse;read 40
main;parse;read 10
main;parse 5
main;emit;read 20
main;emit;${MARKUP} 25
`;

const serveStacks = () => serve(fileOf(STACKS));

test('the call tree opens from the roots, and from the leaves', async ({ page }, info) => {
  await using server = await serveStacks();
  await page.goto(server.url);
  await openTab(page, 'Call tree');
  await expectRows(page, 'Calls', ['100 main', '55 5 parse', '45 emit']);
  await rows(page, 'Calls').last().getByRole('button', { name: 'Open' }).click();
  await expectRows(page, 'Calls', [
    '100 main',
    '55 5 parse',
    '45 emit',
    `25 25 ${MARKUP}`,
    '20 20 read',
  ]);

  await page.getByLabel('Inverted').check();
  const leaves = [`25 25 ${MARKUP}`, '5 5 parse'];
  await expectRows(page, 'Calls', ['70 70 read', ...leaves]);
  await rows(page, 'Calls').first().click();
  await page.keyboard.press('ArrowRight');
  await expectRows(page, 'Calls', ['70 70 read', '50 parse', '20 emit', ...leaves]);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('ArrowRight');
  await expectRows(page, 'Calls', [
    '70 70 read',
    '50 parse',
    '40 parse',
    '10 main',
    '20 emit',
    ...leaves,
  ]);
  await page.screenshot({ path: info.outputPath('inverted.png') });
  await page.keyboard.press('ArrowLeft');
  await expectRows(page, 'Calls', ['70 70 read', '50 parse', '20 emit', ...leaves]);
});

test('a recursive function, and each call of it, counts once in a stack', async ({ page }) => {
  await using server = await serveStacks();
  await page.goto(server.url);
  await openTab(page, 'Functions');
  await expectRows(page, 'Functions by cost', [
    '70 70 read',
    `25 25 ${MARKUP}`,
    '5 55 parse',
    '100 main',
    '45 emit',
  ]);
  await page.getByLabel('Order by').selectOption('total');
  await page.getByLabel('Filter by name').fill('R');
  await expectRows(page, 'Functions by cost', ['70 70 read', '5 55 parse', `25 25 ${MARKUP}`]);
  await rows(page, 'Functions by cost').nth(1).click();
  await expectRows(page, 'Callers', ['55 main', '40 parse']);
  await expectRows(page, 'Callees', ['50 read', '40 parse']);
});

test("a function's row leads to a sample, at its frame", async ({ page }, info) => {
  await using server = await serve(await recordRunning(compile('chain.c')));
  await page.goto(server.url);
  await openTab(page, 'Functions');
  await rows(page, 'Functions by cost').filter({ hasText: 'level2' }).click();
  await expect(pane(page, 'Decision')).toContainText('So the caller is level1');
  await expect(rows(page, 'Callees')).toContainText(['level3']);
  await page.screenshot({ path: info.outputPath('functions.png') });
});

test('a graph a thousand rows deep scrolls to its leaf', async ({ page }) => {
  const frames = Array.from({ length: 1000 }, (_, depth) => `f${depth}`);
  await using server = await serve(fileOf(`${frames.join(';')} 1\n`));
  await page.goto(server.url);
  const graph = page.getByRole('img', { name: /Flame graph of/ });
  await expect(async () => {
    await graph.hover({ position: { x: 50, y: (await graph.boundingBox()).height - 5 } });
    await page.mouse.wheel(0, 20_000);
    await expect(page.locator('[data-test=box-detail] .mono')).toHaveText('f999', { timeout: 200 });
  }).toPass({ intervals: [0] });
});
