/**
 * Builds everything into dist/. With --if-stale, only if a source has changed since.
 * --quiet is for a caller that has already said what the eBPF sampler lacks.
 */
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const stamp = join(root, 'dist/.built');
const SOURCE_FOLDERS = ['electron', 'renderer', 'native', 'build', 'assets'];

function isStale(): boolean {
  const builtAt = statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) =>
      join(folder, name),
    ),
  );
  return [...sources, 'package.json', 'package-lock.json'].some(
    (path) => statSync(join(root, path)).mtimeMs > builtAt,
  );
}

const isDue = !process.argv.includes('--if-stale') || isStale();
if (isDue) {
  console.error('Building Unspool...');
  rmSync(stamp, { force: true });
}
// The eBPF toolchain may be installed at any time, so this runs even when nothing has changed.
const isQuiet = !isDue || process.argv.includes('--quiet');
const native = [join(root, 'build/native.sh'), ...(isQuiet ? ['--quiet'] : [])];
if (spawnSync('sh', native, { stdio: 'inherit' }).status !== 0) process.exit(1);
if (isDue) {
  const { build } = await import('vite');
  const { nodeConfig, preloadConfig } = await import('./vite.node.ts');
  const { rendererConfig } = await import('./vite.renderer.ts');
  for (const config of [nodeConfig, preloadConfig, rendererConfig]) await build(config);
  chmodSync(join(root, 'dist/node/unspool.cjs'), 0o755);
  // The library is CommonJS, which a script of either kind can import.
  cpSync(
    join(root, 'electron/library/public/promised.d.ts'),
    join(root, 'dist/types/library.d.cts'),
  );
  rmSync(join(root, 'dist/code-cache'), { recursive: true, force: true });
  // npm's own Node is the one that an installed command gets.
  for (const node of new Set([
    process.execPath,
    process.env.npm_node_execpath ?? process.execPath,
  ])) {
    execFileSync(node, [join(root, 'dist/node/save-bytecode.cjs')]);
  }
  writeFileSync(stamp, '');
}
