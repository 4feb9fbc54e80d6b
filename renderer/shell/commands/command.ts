export interface Command {
  title: string;
  /** Such as `Ctrl+O`, `Alt+ArrowLeft` or `R`. The first is the one that menus show. */
  keys?: string[];
  isDisabled?: boolean;
  /** For one of several choices. */
  isChosen?: boolean;
  run: () => unknown;
}

export interface Menu {
  title: string;
  /** A line is drawn between groups. */
  groups: Command[][];
}

/** A character says by itself whether Shift is down. */
export function keyOf({ ctrlKey, altKey, shiftKey, metaKey, key }: KeyboardEvent): string {
  const isCharacter = key.length === 1 && !ctrlKey && !altKey && !metaKey;
  if (isCharacter) return key;
  const held = [(ctrlKey || metaKey) && 'Ctrl', altKey && 'Alt', shiftKey && 'Shift'];
  return [...held.filter(Boolean), key.length === 1 ? key.toUpperCase() : key].join('+');
}

export function spellKey(key = ''): string {
  return key
    .replace(/^[A-Z]$/, 'Shift+$&')
    .replace('ArrowLeft', '←')
    .replace('ArrowRight', '→');
}
