/** Builds everything into dist/. With --if-stale, only if a source has changed since. */
import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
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

function buildNativeCode(): void {
  const args = ['-s', '-C', join(root, 'native'), `-j${availableParallelism()}`];
  if (spawnSync('make', args, { stdio: 'inherit' }).status === 0) return;
  console.error('The native code did not build. It needs: sudo apt-get install g++ make');
  process.exit(1);
}

/** Its toolchain may be installed at any time, so this is tried even when nothing has changed. */
function buildBpfLoader(isQuiet: boolean): void {
  const make = (stdio: 'inherit' | 'ignore', ...goals: string[]): boolean =>
    spawnSync('make', ['-s', '-C', join(root, 'native/bpf'), ...goals], { stdio }).status === 0;
  if (make('ignore', '-q') || (make('ignore', 'possible') && make('inherit')) || isQuiet) return;
  console.error('The eBPF sampler is left out. It needs: sudo apt-get install clang libbpf-dev');
}

const isDue = !process.argv.includes('--if-stale') || isStale();
buildBpfLoader(!isDue);
if (isDue) {
  console.error('Building Unspool...');
  rmSync(stamp, { force: true });
  buildNativeCode();
  const { build } = await import('vite');
  const { nodeConfig, preloadConfig } = await import('./vite.node.ts');
  const { rendererConfig } = await import('./vite.renderer.ts');
  for (const config of [nodeConfig, preloadConfig, rendererConfig]) await build(config);
  chmodSync(join(root, 'dist/node/unspool.cjs'), 0o755);
  writeFileSync(stamp, '');
}
