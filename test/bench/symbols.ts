/** Lines and inlined frames for addresses of real libraries, beside llvm-symbolizer. */
import { existsSync } from 'node:fs';
import { json } from '../support/cli.ts';
import { spreadAddresses } from '../support/llvm-symbolizer.ts';
import { systemLibrary } from '../support/machine.ts';
import { lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

const LIBRARIES = [
  { name: 'librbd.so.1', debugPackage: 'librbd1-dbg', runs: 3 },
  { name: 'libc.so.6', debugPackage: 'libc6-dbg', runs: 9 },
];

async function compare(library, count, runs) {
  const [llvm, ours] = measure(
    [
      ['llvm-symbolizer', `--obj=${library}`],
      [...UNSPOOL_COMMAND, 'symbolize', library],
    ],
    { input: (await spreadAddresses(library, count)).join('\n'), runs },
  );
  console.log(`  ${count} addresses: ours ${ours.text}; llvm-symbolizer ${llvm.text}`);
  return ours.seconds / llvm.seconds;
}

export default async function symbols() {
  if (lacking('llvm-symbolizer')) return;
  for (const { name, debugPackage, runs } of LIBRARIES) {
    console.log(` ${name}`);
    const library = systemLibrary(name);
    if (!existsSync(library) || !(await json('sections', library)).debugFile) {
      console.log(`  skipped: needs ${debugPackage}`);
      continue;
    }
    // About as many as a profile has in one library.
    await compare(library, 300, runs);
    const share = await compare(library, 10_000, runs);
    target("share of llvm-symbolizer's CPU time", share, { atMost: 1 });
  }
}
