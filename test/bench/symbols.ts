/** Lines and inlined frames for 10,000 addresses of libc, beside llvm-symbolizer. */
import { json } from '../support/cli.ts';
import { spreadAddresses } from '../support/llvm-symbolizer.ts';
import { systemLibrary } from '../support/machine.ts';
import { lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

export default async function symbols() {
  const libc = systemLibrary('libc.so.6');
  if (lacking('llvm-symbolizer')) return;
  if (!(await json('sections', libc)).debugFile) return console.log('  skipped: needs libc6-dbg');
  const [llvm, ours] = measure(
    [
      ['llvm-symbolizer', `--obj=${libc}`],
      [...UNSPOOL_COMMAND, 'symbolize', libc],
    ],
    { input: (await spreadAddresses(libc, 10_000)).join('\n') },
  );
  console.log(`  ours ${ours.text}; llvm-symbolizer ${llvm.text}`);
  target("share of llvm-symbolizer's CPU time", ours.seconds / llvm.seconds, { atMost: 1 });
}
