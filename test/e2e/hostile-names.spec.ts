import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { recordRunning, serve } from '../support/cli.ts';
import { tool } from '../support/machine.ts';
import { folded } from '../support/stacks.ts';
import { compile } from '../support/subjects.ts';
import {
  clickBox,
  exportAs,
  needChromium,
  pane,
  rows,
  runCommand,
  showLayout,
  test,
} from './workbench.ts';

needChromium();

const NAME = '<img src=x id=planted>"\'&amp;\x1b[2J\n\u202ez';
const SHOWN = '<img src=x id=planted>"\'&amp;\\x1b[2J\\x0a\\u202ez';
const RAW = /[\x1b\u202e]/;

test('markup, quotes and control characters stay text in every pane and export', async ({
  page,
}) => {
  const program = compile('spin.c');
  tool('objcopy', ['--redefine-sym', `spin=${NAME}`, program]);
  const capture = await recordRunning(program);
  await using server = await serve(capture, capture);
  await page.goto(server.url);

  async function expectAsText(...titles) {
    for (const title of titles) {
      await runCommand(page, `Show the pane: ${title}`);
      await expect(pane(page, title)).toContainText(SHOWN);
    }
    expect(await page.content()).not.toMatch(RAW);
    await expect(page.locator('#planted')).toHaveCount(0);
  }

  await rows(page, 'Changes by function').filter({ hasText: SHOWN }).click();
  await page
    .getByRole('img', { name: 'The difference' })
    .click({ position: { x: 50, y: 5 * 17 + 8 } });
  await expectAsText('Difference', 'Changed functions');
  await showLayout(page, 'FP vs DWARF');
  await page
    .getByRole('img', { name: 'By the tables' })
    .click({ position: { x: 50, y: 2 * 17 + 8 } });
  await expectAsText('Both graphs', 'Culprits');
  await showLayout(page, 'Profile');
  await clickBox(page, 5);
  await expectAsText('Flame graph', 'Call tree', 'Functions', 'Samples', 'Stacks', 'Decision');
  await expectAsText('Names', 'Stack deltas', 'Source', 'Disassembly');
  await showLayout(page, 'Binary');
  await expectAsText('Frame pointers');

  // The engine must get the real name back, or the transform would find nothing.
  await showLayout(page, 'Profile');
  await runCommand(page, 'Focus on <img');
  await expect(page.getByRole('button', { name: `Undo Focus: ${SHOWN}` })).toBeVisible();
  const text = async (format) => readFileSync(await exportAs(page, format), 'utf8');
  const inFolded = SHOWN.replace(';', ':');
  expect((await text('folded')).replace(/ \d+\n$/, '')).toBe(inFolded);
  expect(JSON.parse(await text('speedscope')).shared.frames.map(({ name }) => name)).toContain(
    NAME,
  );
  expect((await folded(await exportAs(page, 'pprof'))).stacks[0].line).toContain(inFolded);
  const picture = await page.evaluate(
    (svg) => {
      const parsed = new DOMParser().parseFromString(svg, 'image/svg+xml');
      return [parsed.querySelector('img, parsererror'), parsed.querySelector('title').textContent];
    },
    await text('a flame graph'),
  );
  expect(picture).toEqual([null, expect.stringContaining(SHOWN)]);
});
