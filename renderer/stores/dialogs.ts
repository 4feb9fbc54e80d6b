import { defineStore } from 'pinia';
import { shallowRef } from 'vue';
import { desktop } from '../engine/client.ts';

export type PathPurpose = 'open' | 'baseline' | 'save' | 'fetch';

type Dialog =
  | { kind: 'path'; purpose: PathPurpose; suggestion: string; settle(path?: string): void }
  | { kind: 'confirm'; question: string; action: string; settle(answer?: string): void }
  | { kind: 'palette' | 'help'; settle?: undefined };

/** The one dialog that is open, and where a right click has opened the menu of transforms. */
export const useDialogs = defineStore('dialogs', () => {
  const open = shallowRef<Dialog | null>(null);
  const contextMenu = shallowRef<{ x: number; y: number } | null>(null);

  function close(answer?: string): void {
    const dialog = open.value;
    open.value = null;
    dialog?.settle?.(answer);
  }

  function show(dialog: Dialog): void {
    close();
    open.value = dialog;
  }

  /** In a browser, whose own dialog would show another machine's files, the path is typed. */
  async function askPath(purpose: PathPurpose, suggestion = ''): Promise<string | undefined> {
    if (desktop && purpose !== 'fetch') {
      const chosen = await desktop.choosePath(purpose === 'save' ? 'save' : 'open', suggestion);
      return chosen ?? undefined;
    }
    return new Promise((settle) => show({ kind: 'path', purpose, suggestion, settle }));
  }

  /** `action` names the button that agrees. */
  function confirm(question: string, action: string): Promise<boolean> {
    return new Promise((resolve) =>
      show({ kind: 'confirm', question, action, settle: (answer) => resolve(answer === action) }),
    );
  }

  function offerTransforms(event: MouseEvent): void {
    event.preventDefault();
    contextMenu.value = { x: event.clientX, y: event.clientY };
  }

  return { offerTransforms, open, contextMenu, show, close, askPath, confirm };
});
