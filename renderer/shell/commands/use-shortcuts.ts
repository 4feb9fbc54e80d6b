import { useDialogs } from '../../stores/dialogs.ts';
import { useHistory } from '../../stores/history.ts';
import { keyOf } from './command.ts';
import { allCommands } from './menus.ts';

const TAKES_TEXT = 'input:not([type=checkbox]), select, textarea, .monaco-editor, [role=menu]';
const MOUSE_STEPS: Record<number, 1 | -1 | undefined> = { 3: -1, 4: 1 };

/** Whether what has the focus has a use of its own for the key. */
function isTaken(key: string, target: EventTarget | null): boolean {
  if (!(target instanceof Element)) return false;
  if (key === 'Ctrl+F') return target.closest('.monaco-editor') !== null;
  return (key.length === 1 || key === 'Ctrl+Z') && target.closest(TAKES_TEXT) !== null;
}

export function useShortcuts(): void {
  const [dialogs, history] = [useDialogs(), useHistory()];
  window.addEventListener('keydown', (event) => {
    // Autofill sends events of this name that have no key.
    if (event.key === undefined || dialogs.open) return;
    const key = keyOf(event);
    const command = isTaken(key, event.target)
      ? undefined
      : allCommands().find(({ keys }) => keys?.includes(key));
    if (command === undefined) return;
    // Even when disabled, or the browser would leave the page on Alt+Left.
    event.preventDefault();
    if (!command.isDisabled) command.run();
  });
  window.addEventListener('mouseup', (event) => {
    const step = MOUSE_STEPS[event.button];
    if (step === undefined) return;
    event.preventDefault();
    history.go(step);
  });
}
