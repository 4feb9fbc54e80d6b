import { LIMITS, requireWithin } from './limits.ts';

const [QUOTE, BACKSLASH, COMMA, OPEN, CLOSE] = Buffer.from('"\\,{}');
/** Sets the bit by which a square bracket differs from a brace. */
const AS_BRACE = 0x20;

/** `JSON.parse` cannot be stopped, and takes up to 40 bytes for each, so the text is sized up first. */
export function requireModestJson(
  bytes: Uint8Array,
  name: string,
  nesting = LIMITS.jsonDepth,
): void {
  requireWithin(LIMITS.jsonBytes, bytes.length, name);
  let [depth, values, containers] = [0, 0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      while (++at < bytes.length && bytes[at] !== QUOTE) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === COMMA) requireWithin(LIMITS.jsonValues, ++values, name);
    else if ((byte | AS_BRACE) === CLOSE) depth--;
    else if ((byte | AS_BRACE) === OPEN) {
      requireWithin(nesting, ++depth, name);
      requireWithin(LIMITS.jsonContainers, ++containers, name);
    }
  }
}
