import { spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { hasDisplay } from '../../engine/support/environment.ts';
import { attempt } from '../../engine/support/errors.ts';
import { installation } from '../../engine/support/installation.ts';

function hasTerminal(): boolean {
  return attempt(() => (closeSync(openSync('/dev/tty', 'r')), true)) ?? false;
}

/** Started from a menu or a file manager, we print to nobody. True if a dialog has shown the text. */
export function showWithoutTerminal(text: string): boolean {
  if (installation() !== 'package' || !hasDisplay() || hasTerminal()) return false;
  const dialogs = [
    ['zenity', '--error', '--no-markup', '--title=Unspool', `--text=${text}`],
    ['kdialog', '--title=Unspool', '--error', text],
    ['xmessage', text],
  ];
  return dialogs.some(([name, ...args]) => !spawnSync(name, args, { stdio: 'ignore' }).error);
}
