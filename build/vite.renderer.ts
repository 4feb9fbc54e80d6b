import { join } from 'node:path';
import vue from '@vitejs/plugin-vue';
import type { InlineConfig } from 'vite';

const root = join(import.meta.dirname, '..');

export const rendererConfig: InlineConfig = {
  configFile: false,
  root: join(root, 'renderer'),
  base: './',
  logLevel: 'warn',
  plugins: [vue()],
  worker: { format: 'es' },
  build: {
    outDir: join(root, 'dist/renderer'),
    emptyOutDir: true,
    // The policy allows fonts from our own origin only, so none may become a data URL.
    assetsInlineLimit: 0,
    // Monaco is large, and is loaded from this machine.
    chunkSizeWarningLimit: 8000,
    reportCompressedSize: false,
  },
};
