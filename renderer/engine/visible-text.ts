/**
 * Names come from binaries, and may hold characters that hide text or reorder it. Answers are
 * escaped as they arrive, so that no pane can forget to, and requests get the real names back.
 */
const INVISIBLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const originals = new Map<string, string>();

export function visible(text: string): string {
  if (text.search(INVISIBLE) < 0) return text;
  const escaped = text.replace(INVISIBLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
  originals.set(escaped, text);
  return escaped;
}

/** Changes objects and arrays in place. */
export function makeVisible(value: unknown): unknown {
  if (typeof value === 'string') return visible(value);
  if (typeof value !== 'object' || value === null) return value;
  const holder = value as Record<string, unknown>;
  for (const key of Object.keys(holder)) holder[key] = makeVisible(holder[key]);
  return value;
}

/** A replacer for `JSON.stringify`. */
export function restoreOriginals(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? (originals.get(value) ?? value) : value;
}
