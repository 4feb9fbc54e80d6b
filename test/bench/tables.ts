/** Extracting every row of a large library, beside readelf; and the size of compact tables. */
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { json } from '../support/cli.ts';
import { systemLibrary } from '../support/machine.ts';
import { lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

function findLibLlvm() {
  const folders = ['/usr/lib/x86_64-linux-gnu', '/usr/lib64'].filter((folder) =>
    existsSync(folder),
  );
  const paths = folders.flatMap((folder) =>
    readdirSync(folder)
      .sort()
      .map((name) => join(folder, name)),
  );
  return paths.find((path) => /libLLVM.*\.so\.\d/.test(path));
}

export default async function tables() {
  const llvm = findLibLlvm();
  if (lacking('readelf')) return;
  if (llvm === undefined) return console.log('  skipped: needs libLLVM');

  const [readelf, ours] = measure([
    ['readelf', '-wN', '--debug-dump=frames-interp', llvm],
    [...UNSPOOL_COMMAND, 'deltas', llvm, '--raw'],
  ]);
  console.log(`  ${basename(llvm)}: ours ${ours.text}; readelf ${readelf.text}`);
  target("share of readelf's CPU time", ours.seconds / readelf.seconds, { atMost: 0.5 });

  for (const binary of [
    systemLibrary('libc.so.6'),
    systemLibrary('libstdc++.so.6'),
    llvm,
    process.execPath,
  ]) {
    const { rawRows, bytesPerRow } = await json('deltas', binary, '--stats');
    target(`${basename(binary)}, ${rawRows} raw rows, bytes a merged row`, bytesPerRow, {
      atMost: 4,
    });
  }
}
