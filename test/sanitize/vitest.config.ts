import { defineConfig, mergeConfig } from 'vitest/config';
import usual from '../../build/vitest.config.ts';

export default defineConfig((env) =>
  mergeConfig(usual(env), { test: { setupFiles: 'test/sanitize/own-options.cjs' } }),
);
