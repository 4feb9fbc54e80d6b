import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const root = join(import.meta.dirname, '..');

/** For the edit loop: a wide choice of the tests that compile and sample little. */
const QUICK = [
  'test/{cli,main,server,workbench}/**/*.test.ts',
  'test/engine/{bytes,process,support}/*.test.ts',
  'test/engine/diagnose/check.test.ts',
  'test/engine/formats/{core,kernel-symbols}.test.ts',
  'test/engine/inspect/sections.test.ts',
  'test/engine/record/ebpf/loader-answers.test.ts',
  'test/engine/symbols/names.test.ts',
  'test/engine/tables/eh-frame.test.ts',
  'test/engine/unwind/{arm64,expression,stop-*,invented*}.test.ts',
  'test/engine/replay/invented*.test.ts',
  'test/limits/profiles.test.ts',
];

const FILES_BY_MODE: Partial<Record<string, string[]>> = {
  quick: QUICK,
  // Installing takes minutes and a registry, so `npm run test:install` has it to itself.
  install: ['test/package/*.install.ts'],
};

export default defineConfig(({ mode }) => ({
  root,
  test: {
    include: FILES_BY_MODE[mode] ?? ['test/**/*.test.ts'],
    globalSetup: 'test/support/scratch-setup.ts',
    reporters: ['verbose', join(root, 'test/skips/vitest-reporter.ts')],
    // The tests compile and sample real programs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    retry: Number(process.env.UNSPOOL_TEST_RETRIES ?? 0),
  },
}));
