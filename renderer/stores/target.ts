import { defineStore } from 'pinia';

/** What the Processes pane is set to. Panes are made anew with each layout, and this outlasts them. */
export const useTarget = defineStore('target', {
  state: () => ({ search: '', chosenPid: null as number | null, command: '' }),
});
