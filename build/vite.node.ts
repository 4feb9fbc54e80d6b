import { join } from 'node:path';
import type { InlineConfig } from 'vite';

const root = join(import.meta.dirname, '..');
const source = (path: string): string => join(root, 'electron', path);

const shared = {
  configFile: false,
  root,
  logLevel: 'warn',
  publicDir: false,
  // Capstone finds its WebAssembly beside itself, so it stays outside. All else is bundled,
  // but for `kerberos`, which a proxy library would load for a kind of log-in that we never ask for.
  ssr: { noExternal: true, external: ['@alexaltea/capstone-js', 'electron', 'kerberos'] },
} satisfies InlineConfig;

/**
 * The command, the library, Electron's main process, the engine process and the threads. They are
 * CommonJS, which Node starts sooner than a module.
 */
export const nodeConfig: InlineConfig = {
  ...shared,
  build: {
    ssr: true,
    target: 'node20',
    outDir: 'dist/node',
    rolldownOptions: {
      input: {
        unspool: source('cli/unspool.ts'),
        command: source('cli/command.ts'),
        'save-bytecode': source('cli/save-bytecode.ts'),
        library: source('library/public/index.ts'),
        main: source('main/main.ts'),
        'engine-process': source('main/engine-process.ts'),
        'xz-thread': source('engine/support/xz-thread.ts'),
        'inflate-thread': source('engine/process/file/inflate-thread.ts'),
        'recorder-thread': source('library/recording/recorder-thread.ts'),
      },
      output: {
        format: 'cjs',
        entryFileNames: '[name].cjs',
        chunkFileNames: '[name]-[hash].cjs',
        // A script that is loaded from bytecode cannot call import().
        dynamicImportInCjs: false,
        // The optimizer folds a const, and not a var.
        topLevelVar: false,
        comments: { legal: true, jsdoc: false, annotation: false },
      },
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
