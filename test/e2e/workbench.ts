/** Opens the workbench in Chromium, and fails any test during which the page complains. */
import { existsSync } from 'node:fs';
import { test as base, expect } from '@playwright/test';
import { findTool, scratchPath, until } from '../support/machine.ts';

export const CHROMIUM = {
  executablePath:
    process.env.CHROMIUM ??
    ['chromium', 'chromium-browser', 'google-chrome'].map(findTool).find(Boolean),
  args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
};

export const test = base.extend({
  launchOptions: [CHROMIUM, { scope: 'worker' }],
  async page({ page }, use) {
    const complaints = [];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => {
      // The page keeps polling for a moment after a test has stopped its server.
      const isTeardown = /net::ERR_(CONNECTION|EMPTY|SOCKET)/.test(message.text());
      if (['error', 'warning'].includes(message.type()) && !isTeardown)
        complaints.push(message.text());
    });
    await use(page);
    expect(complaints).toEqual([]);
  },
});

export function needChromium() {
  test.skip(!CHROMIUM.executablePath, 'needs Chromium');
}

export function pane(page, name) {
  return page.getByRole('tabpanel', { name, exact: true });
}

export function selectedRow(page, name) {
  return pane(page, name).getByRole('option', { selected: true }).and(page.locator('div'));
}

export function rows(page, list) {
  return page.getByRole('listbox', { name: list }).getByRole('option');
}

export async function attach(page, pid, search = String(pid)) {
  await page.getByLabel('Search processes').fill(search);
  await rows(page, 'Running processes')
    .filter({ has: page.getByText(String(pid), { exact: true }) })
    .click();
  await page.getByRole('button', { name: 'Attach', exact: true }).click();
}

export async function graphedSamples(page) {
  const label = await page.getByRole('img', { name: /Flame graph of/ }).getAttribute('aria-label');
  return Number(/\d+/.exec(label)[0]);
}

/** Clicks the box at this depth, and this share of the way across. */
export async function clickBox(page, depth, across = 0.5) {
  const canvas = page.getByRole('img', { name: /Flame graph of/ });
  const { width } = await canvas.boundingBox();
  await canvas.click({ position: { x: width * across, y: 17 * depth + 8 } });
}

export function frameCell(page, side, name) {
  return page.locator(`[data-side=${side}]`).filter({ has: page.getByText(name, { exact: true }) });
}

export async function menu(page, title, item) {
  await page.getByRole('menuitem', { name: title, exact: true }).click();
  await page.getByRole('menu').getByText(item).click();
}

export async function runCommand(page, words) {
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox', { name: 'Command' }).fill(words);
  await page.keyboard.press('Enter');
}

export function showLayout(page, name) {
  return page.getByRole('group', { name: 'Layout' }).getByRole('button', { name }).click();
}

/** Returns once the page knows that it has ended. The panes may still be catching up. */
export async function stopRecording(page) {
  const stop = page.getByRole('button', { name: 'Stop', exact: true });
  await stop.click();
  await expect(stop).toBeHidden();
}

export async function exportAs(page, format) {
  const path = scratchPath('exported');
  await menu(page, 'File', `Export as ${format}`);
  await page.getByLabel('Save as').fill(path);
  await page.keyboard.press('Enter');
  await until(() => existsSync(path), 'the export');
  return path;
}

export const expectGraphed = (page, weight) => expect.poll(() => graphedSamples(page)).toBe(weight);

/** Each row as its numbers and its name. */
export function expectRows(page, list, expected) {
  const brief = (text) =>
    text
      .replace(/[+−]?[\d.]+%|[▾▸]/g, ' ')
      .replace(/\s+/g, ' ')
      .trim();
  return expect
    .poll(async () => (await rows(page, list).allInnerTexts()).map(brief))
    .toEqual(expected);
}

export async function openPath(page, path) {
  await menu(page, 'File', 'Open…');
  await page.getByLabel('Open a capture, a profile or a binary').fill(path);
  await page.keyboard.press('Enter');
}

export const drop = (page, name, bytes) => dropAll(page, [[name, bytes]]);

/** Each file is a name and its content. The earlier in the list is the older. */
export async function dropAll(page, files) {
  const dataTransfer = await page.evaluateHandle(
    (encoded) => {
      const transfer = new DataTransfer();
      encoded.forEach(([name, base64], lastModified) => {
        const bytes = Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
        transfer.items.add(new File([bytes], name, { lastModified }));
      });
      return transfer;
    },
    files.map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64')]),
  );
  await page.locator('main').dispatchEvent('dragover', { dataTransfer });
  await expect(page.getByText('Drop a capture, a profile')).toBeVisible();
  await page.locator('main').dispatchEvent('drop', { dataTransfer });
}

export const openTab = (page, name) => page.getByRole('tab', { name, exact: true }).click();

export const crumbs = (page) =>
  page
    .getByRole('navigation', { name: 'Filters and transforms' })
    .getByRole('button', { name: /^Undo/ });

export async function launch(page, command) {
  await page.getByLabel('Command to launch').fill(command);
  await page.getByRole('button', { name: 'Launch' }).click();
}
