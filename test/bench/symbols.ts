/** Lines and inlined frames for addresses of real libraries, beside llvm-symbolizer. */
import { existsSync } from 'node:fs';
import { json } from '../support/cli.ts';
import { spreadAddresses } from '../support/llvm-symbolizer.ts';
import { systemLibrary } from '../support/machine.ts';
import { coldAndWarm, lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

const LIBRARIES = [
  { name: 'librbd.so.1', debugPackage: 'librbd1-dbg', runs: 3, targets: ['cold', 'warm'] },
  { name: 'libc.so.6', debugPackage: 'libc6-dbg', runs: 9, targets: ['warm'] },
];

async function compare(library, count, runs) {
  const input = (await spreadAddresses(library, count)).join('\n');
  const ours = [...UNSPOOL_COMMAND, 'symbolize', library];
  const peer = ['llvm-symbolizer', `--obj=${library}`];
  const [llvm, cold, warm] = measure([peer, ...coldAndWarm(ours, input)], { input, runs });
  const share = ({ seconds }) => seconds / llvm.seconds;
  console.log(`  ${count} addresses: llvm-symbolizer ${llvm.text}`);
  for (const [name, result] of Object.entries({ cold, warm })) {
    console.log(`   ours, ${name}: ${result.text}; share ${share(result).toFixed(2)}`);
  }
  return { cold: share(cold), warm: share(warm) };
}

export default async function symbols() {
  if (lacking('llvm-symbolizer')) return;
  for (const { name, debugPackage, runs, targets } of LIBRARIES) {
    console.log(` ${name}`);
    const library = systemLibrary(name);
    if (!existsSync(library) || !(await json('sections', library)).debugFile) {
      console.log(`  skipped: needs ${debugPackage}`);
      continue;
    }
    // About as many as a profile has in one library.
    await compare(library, 300, runs);
    const share = await compare(library, 10_000, runs);
    for (const cache of targets) {
      target(`share of llvm-symbolizer's CPU time, ${cache}`, share[cache], { atMost: 1 });
    }
  }
}
