import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect } from '@playwright/test';
import { json, serve } from '../support/cli.ts';
import { findTool, tool } from '../support/machine.ts';
import { readelfRows } from '../support/readelf.ts';
import { parseRow } from '../support/rows.ts';
import { assemble, compile, extentOf, NO_FP, WITH_FP } from '../support/subjects.ts';
import { buildGo } from '../support/toolchains.ts';
import {
  drop,
  openTab,
  needChromium,
  openPath,
  pane,
  rows,
  selectedRow,
  test,
} from './workbench.ts';

needChromium();

async function goTo(page, query) {
  await page.getByLabel('Go to address or function').fill(query);
  await page.keyboard.press('Enter');
}

test('a dropped binary shows how it unwinds, where it does not, and what that costs', async ({
  page,
}) => {
  const program = compile('call-assembly.c handwritten.s', `${WITH_FP} -DENTRY=no_cfi`);
  const bytes = readFileSync(program);
  await using server = await serve();
  await page.goto(server.url);
  await drop(page, 'notes.txt', 'hello');
  await expect(page.getByRole('alert').first()).toContainText(
    'notes.txt is not a capture or a profile: it is a text file',
  );
  await drop(page, basename(program), bytes);
  const expected = readelfRows(program).map(parseRow);
  await expect(page.locator('[data-test=row-count]')).toHaveText(`${expected.length} rows`);

  await goTo(page, 'outer');
  const { start } = extentOf(program, 'outer');
  await expect(selectedRow(page, 'Stack deltas')).toContainText(`0x${start.toString(16)}`);
  await selectedRow(page, 'Stack deltas').click();
  await page.keyboard.press('ArrowDown');
  await expect(selectedRow(page, 'Stack deltas')).toContainText('rsp+16c-8c-16');
  const marked = pane(page, 'Record').locator('[aria-selected=true]');
  await expect(marked).toHaveText([
    /^41DW_CFA_advance_loc/,
    '0e 10DW_CFA_def_cfa_offset 16',
    '86 02DW_CFA_offset rbp at cfa-16',
  ]);
  await expect(page.getByRole('img', { name: 'The stack frame' })).toHaveText(
    /CFA-8return addressCFA-16caller's rbp← rsp$/,
  );
  await expect(page.locator('.margin-view-overlays')).toContainText(/rbp\+16\sc-8\sc-16/);

  await openTab(page, 'Hex');
  await marked.last().click();
  await expect(pane(page, 'Hex').locator('.marked')).toHaveText(['86', '02']);
  await expect(pane(page, 'Hex')).toContainText('in .eh_frame');
  await page
    .getByLabel('File map')
    .getByTitle(/^\.symtab/)
    .click();
  await expect(pane(page, 'Hex')).toContainText('in .symtab');

  const sections = page.getByRole('table', { name: 'Section headers' });
  await sections.getByRole('button', { name: 'Size' }).dblclick();
  const largest = (await json('sections', program)).sections.sort((a, b) => b.size - a.size)[0];
  await expect(sections.locator('tbody tr').first()).toContainText(largest.name);

  await expect(pane(page, 'Checks')).toContainText('2 faults');
  await rows(page, 'Findings').first().click();
  await expect(pane(page, 'Frame')).toContainText(
    `No rule covers 0x${extentOf(program, 'no_cfi').start.toString(16)}`,
  );
  await openTab(page, 'Frame pointers');
  await page.getByLabel('Which functions').selectOption('kept');
  await expect(rows(page, 'Functions')).toHaveText([/^main/, /^outer/]);
  await openTab(page, 'Cost');
  const { mergedRows } = await json('deltas', program, '--stats');
  await expect(pane(page, 'Cost')).toContainText(`Merged rows${mergedRows},`);
});

test('six million rows scroll to the last, one row at a time, and long work can be cancelled', async ({
  page,
}) => {
  const functionText =
    '.cfi_startproc; .rept 500; push %rax; .cfi_adjust_cfa_offset 8; pop %rax; .cfi_adjust_cfa_offset -8; .endr; ret; .cfi_endproc';
  // Linking one object many times is far quicker than assembling millions of directives.
  const object = assemble(`.rept 100; ${functionText}; .endr`, '-c');
  const last = assemble('last: .cfi_startproc; .cfi_def_cfa_offset 4096; ret; .cfi_endproc', '-c');
  const library = compile([...Array(60).fill(object), last].join(' '), '-shared -nostdlib');
  const end = parseInt(/(\w+) t last/.exec(tool('nm', [library]))[1], 16);
  await using server = await serve(library);
  await page.goto(server.url);
  await page.getByTitle('Cancels: Checking the tables').click();
  await expect(pane(page, 'Checks')).toContainText('Cancelled.');
  await expect(page.locator('[data-test=row-count]')).toHaveText('6,006,001 rows');

  const list = page.getByRole('listbox', { name: 'Delta rows' });
  await list.evaluate((element) => (element.scrollTop = element.scrollHeight));
  const finalRow = list.locator('[aria-posinset="6006001"]');
  await expect(finalRow).toContainText(`0x${end.toString(16)}0x${(end + 1).toString(16)}rsp+4096`);
  await expect(finalRow).toBeInViewport({ ratio: 0.9 });

  const topRow = async () =>
    Number(await rows(page, 'Delta rows').first().getAttribute('aria-posinset'));
  const before = await topRow();
  await list.hover();
  await page.mouse.wheel(0, -20);
  await expect.poll(topRow).toBe(before - 1);

  await goTo(page, `0x${(end - 3_000_000).toString(16)}`);
  await expect(selectedRow(page, 'Stack deltas')).toHaveAttribute('aria-posinset', '3006001');
  await expect(selectedRow(page, 'Stack deltas')).toBeInViewport();
});

test('two sources, and two builds, of a function stand side by side', async ({ page }) => {
  const library = assemble(`.cfi_sections .eh_frame, .debug_frame; .type leaf, @function
    leaf: .cfi_startproc; push %rax; .cfi_def_cfa_offset 24; nop; pop %rax; .cfi_def_cfa_offset 8; ret; .cfi_endproc; .size leaf, 4`);
  const bytes = readFileSync(library);
  bytes[bytes.lastIndexOf(Buffer.of(0x41, 0x0e, 24)) + 2] = 16;
  writeFileSync(library, bytes);
  await using server = await serve(library);
  await page.goto(server.url);
  await goTo(page, 'leaf');
  await openTab(page, 'Side by side');
  const margins = pane(page, 'Side by side').locator('.margin-view-overlays');
  await expect(pane(page, 'Side by side')).toContainText('rules differ at 2 of 4 instructions');
  await expect(margins).toHaveText([/rsp\+24/, /rsp\+16/]);

  const other = compile('frames.c', `${NO_FP} -shared -fPIC`);
  await openPath(page, other);
  await expect(selectedRow(page, 'Modules')).toContainText('frames');
  await goTo(page, 'leaf');
  await expect(pane(page, 'Side by side').locator('.view-lines')).toHaveText([
    /lea.*ret/,
    /push.*nop.*pop/,
  ]);
  await goTo(page, 'greedy');
  await expect(pane(page, 'Side by side')).toContainText('has no function named greedy');
});

test("an arm64 Go binary shows its pclntab record, and the collapsed form's cost", async ({
  page,
}) => {
  test.skip(!findTool('go'), 'needs Go');
  await using server = await serve(
    buildGo(test, 'system', { link: '-s -w', env: { GOARCH: 'arm64' } }),
  );
  await page.goto(server.url);
  await goTo(page, 'main.level2');
  await expect(pane(page, 'Record')).toContainText(
    /name main\.level2.*pcsp table at.*sp is lowered by 32/,
  );
  await expect(pane(page, 'Frame')).toContainText('The return address is still in x30');
  await expect(page.locator('.view-lines')).toContainText(/bl\s+#0x\w+\s+;\smain\.leaf/);
  await openTab(page, 'Cost');
  await expect(pane(page, 'Cost')).toContainText(
    /collapsed to frame-pointer ranges.*Wrong at prologue/,
  );
});
