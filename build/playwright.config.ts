import { join } from 'node:path';
import { defineConfig } from '@playwright/test';

const root = join(import.meta.dirname, '..');

export default defineConfig({
  testDir: join(root, 'test/e2e'),
  outputDir: join(root, 'dist/test-results'),
  globalSetup: join(root, 'test/support/scratch-setup.ts'),
  reporter: [['list'], [join(root, 'test/skips/playwright-reporter.ts')]],
  // `test.only` leaves the others out without skipping them.
  forbidOnly: Boolean(process.env.CI),
  // Each test has its own server and subjects, and spends much of its time waiting for them.
  workers: 2,
  retries: Number(process.env.UNSPOOL_TEST_RETRIES ?? 0),
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: { viewport: { width: 1600, height: 950 }, screenshot: 'only-on-failure' },
});
