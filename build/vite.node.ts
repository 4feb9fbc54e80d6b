import { join } from 'node:path';
import type { InlineConfig } from 'vite';
import manifest from '../package.json' with { type: 'json' };

const root = join(import.meta.dirname, '..');
const source = (path: string): string => join(root, 'electron', path);

const shared = {
  configFile: false,
  root,
  logLevel: 'warn',
  publicDir: false,
  // Packages with WebAssembly files stay outside; all others are bundled.
  ssr: { noExternal: true, external: [...Object.keys(manifest.dependencies), 'electron'] },
} satisfies InlineConfig;

/** The command, Electron's main process, the engine process and the recorder's thread. */
export const nodeConfig: InlineConfig = {
  ...shared,
  build: {
    ssr: true,
    target: 'node20',
    outDir: 'dist/node',
    rolldownOptions: {
      input: {
        unspool: source('cli/unspool.ts'),
        main: source('main/main.ts'),
        'engine-process': source('main/engine-process.ts'),
        'recorder-thread': source('api/recorder-thread.ts'),
      },
      output: { entryFileNames: '[name].js', chunkFileNames: '[name]-[hash].js' },
    },
  },
};

/** A sandboxed preload must be one CommonJS script. */
export const preloadConfig: InlineConfig = {
  ...shared,
  build: {
    ssr: true,
    outDir: 'dist/preload',
    rolldownOptions: {
      input: source('preload/preload.ts'),
      output: { format: 'cjs', entryFileNames: 'preload.cjs' },
    },
  },
};
