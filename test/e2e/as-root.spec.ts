import { expect } from '@playwright/test';
import { compile, start } from '../support/subjects.ts';
import { RULES, serveAsUser, sudoObstacle, USER } from '../support/sudo-user.ts';
import { attach, graphedSamples, needChromium, stopRecording, test } from './workbench.ts';

needChromium();
const obstacle = sudoObstacle();
test.skip(obstacle !== undefined, obstacle);

test("an ordinary user attaches to root's process, through sudo", async ({ page }) => {
  await using service = await start(compile('spin.c'));
  await using server = await serveAsUser(RULES.password, { args: ['--pid', service.pid] });
  await page.goto(server.url);
  const dialog = page.getByRole('dialog', { name: "Administrator's rights" });
  await expect(dialog).toContainText(`Process ${service.pid} (spin) belongs to root.`);
  await page.keyboard.press('Escape');
  await expect(dialog).toBeHidden();

  await attach(page, service.pid);
  await dialog.getByRole('button', { name: 'Record as administrator' }).click();
  await expect(dialog.getByLabel(`Password of ${USER.name}`)).toBeFocused();
  await page.keyboard.type('wrong\n');
  await expect(dialog).toContainText('sudo did not accept that.');
  await page.keyboard.type(`${USER.password}\n`);
  await expect(page.getByText('● Recording')).toBeVisible();
  await expect.poll(() => graphedSamples(page)).toBeGreaterThan(0);
  await stopRecording(page);
  await expect(page.locator('.notices').getByRole('alert')).toHaveCount(0);
});
