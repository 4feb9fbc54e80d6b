/** On a small laptop's screen, with the names that C++ has. */
import { expect } from '@playwright/test';
import { recordRunning, serve } from '../support/cli.ts';
import { tool } from '../support/machine.ts';
import { compile, NO_FP } from '../support/subjects.ts';
import { crumbs, needChromium, openTab, pane, rows, showLayout, test } from './workbench.ts';

needChromium();
test.use({ viewport: { width: 1366, height: 768 } });

const LONG =
  '_ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE17_M_realloc_insertIJRKS5_EEEvN9__gnu_cxx17__normal_iteratorIPS5_S7_EEDpOT_';
const ROW_HEIGHT = 17;

test('the flame graph has twenty rows, names have room, and breadcrumbs can be read', async ({
  page,
}) => {
  const program = compile('shop.c', `${NO_FP} -pthread`);
  tool('objcopy', ['--redefine-sym', `price_order=${LONG}`, program]);
  const capture = await recordRunning(program);
  await using server = await serve(capture);
  await page.goto(server.url);
  const expectRoom = (name) =>
    expect
      .poll(async () => (await page.getByRole('img', { name }).boundingBox()).height)
      .toBeGreaterThanOrEqual(20 * ROW_HEIGHT);
  await expectRoom(/Flame graph of/);
  await expect(pane(page, 'Processes')).toBeHidden();

  await rows(page, 'Threads')
    .getByText(/^ ?shop/)
    .click();
  await page.getByLabel('To second').fill('99');
  await page.keyboard.press('Enter');
  await openTab(page, 'Functions');
  for (const [name, key] of [
    ['_M_realloc_insert', 'r'],
    ['add_tax', 'd'],
  ]) {
    await rows(page, 'Functions by cost').filter({ hasText: name }).click();
    await page.keyboard.press(key);
  }
  await expect(crumbs(page)).toHaveText([
    /^tid=\d+ ×/,
    /to 99 s ×/,
    'No recursion: void std::vector<…>::_M_realloc_insert<…>(…) ×',
    'Drop: add_tax ×',
  ]);
  for (const crumb of await crumbs(page).all()) {
    await expect(crumb).toBeInViewport({ ratio: 1 });
    expect(await crumb.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
  }
  await openTab(page, 'Flame graph');
  await expectRoom(/Flame graph of/);
  await showLayout(page, 'FP vs DWARF');
  await expectRoom('By the tables');

  await showLayout(page, 'Profile');
  await page.setViewportSize({ width: 640, height: 768 });
  for (const [tab, list] of [
    ['Functions', 'Functions by cost'],
    ['Call tree', 'Calls'],
  ]) {
    await openTab(page, tab);
    const widths = () =>
      rows(page, list)
        .first()
        .evaluate(({ children }) => [...children].map((cell) => cell.clientWidth));
    await expect
      .poll(async () => {
        const [self, total, name] = await widths();
        return name - self - total;
      })
      .toBeGreaterThan(100);
  }
});
