import zlib from 'node:zlib';
import portable from 'crc-32';

/** Node's own is ten times as fast, but came only in 20.15. */
const builtIn = (zlib as Partial<typeof zlib>).crc32;

/** `before` is that of the bytes that precede these. */
export function crc32(bytes: Uint8Array, before = 0): number {
  // Given no bytes, zlib may answer with its first value and not with `before`.
  if (bytes.length === 0) return before;
  return builtIn ? builtIn(bytes, before) : portable.buf(bytes, before) >>> 0;
}
