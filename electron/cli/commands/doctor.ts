import { checkMachine, type Check } from '../../library/recording/doctor.ts';
import { ExitStatus, type JsonFlag } from '../shared/arguments.ts';
import { findWindow } from '../shared/electron-window.ts';
import { withOutput } from '../shared/output.ts';

function checkWindow(): Check {
  const window = findWindow();
  return 'executable' in window
    ? {
        name: 'window',
        status: 'ok',
        detail: 'Electron and a display are there, and nothing is seen to forbid its sandbox.',
        fix: null,
      }
    : {
        name: 'window',
        status: 'limited',
        detail: window.lacksBinary
          ? window.obstacle
          : `${window.obstacle} The workbench is served to a browser instead.`,
        fix: window.fix,
      };
}

export async function run(flags: JsonFlag): Promise<void> {
  const checks = [...(await checkMachine()), checkWindow()];
  const ok = checks.every((check) => check.status !== 'failed');
  await withOutput(undefined, (output) => {
    if (flags.json) return output.json({ ok, checks });
    output.table(
      'lll',
      checks.flatMap(({ status, name, detail, fix }) => [
        [status, name, detail],
        ...(fix === null ? [] : [['', '', `Fix: ${fix}`]]),
      ]),
    );
  });
  if (!ok) process.exitCode = ExitStatus.failed;
}
