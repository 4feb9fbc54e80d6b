/**
 * The cache's folder of answers. An entry starts with a checksum of its key and of the rest, so one
 * that is stale is refused just as one that is damaged. No failure here reaches the user.
 */
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { evict, markUsed, writeEntry } from './bounded-folder.ts';
import { attempt } from './errors.ts';
import { bulk } from './native.ts';
import { cacheFolder, cachePath } from './paths.ts';
import { finish } from './work.ts';

const FOLDER = 'answers';
const FOLDER_BYTES = 256 << 20;
/** What the smallest entry counts as, which bounds their number. */
const LEAST_ENTRY_BYTES = 256 << 10;
const MOST_ENTRY_BYTES = 48 << 20;
/** Listing the folder costs more than writing an entry, so not every write does it. */
const BYTES_BETWEEN_EVICTIONS = 16 << 20;
const CHECKSUM_BYTES = 8;

let writtenSinceEviction = Infinity;

function checksum(bytes: Uint8Array): bigint {
  return bulk<{ checksum(bytes: Uint8Array): bigint }>().checksum(bytes);
}

function sealOf(key: string, body: Uint8Array): bigint {
  return checksum(Buffer.from(key)) ^ checksum(body);
}

/** The bytes start at a multiple of 8 in their buffer, so any typed array can lie over them. */
export function readChecked(name: string, key: string): Uint8Array | undefined {
  return attempt(() => {
    const path = join(cachePath(FOLDER), name);
    const status = statSync(path, { throwIfNoEntry: false });
    if (!status?.isFile() || status.size > CHECKSUM_BYTES + MOST_ENTRY_BYTES) return undefined;
    const file = readFileSync(path);
    if (file.length < CHECKSUM_BYTES) return undefined;
    const { buffer, byteOffset, length } = file;
    const body = new Uint8Array(buffer, byteOffset + CHECKSUM_BYTES, length - CHECKSUM_BYTES);
    if (file.readBigUInt64LE() !== sealOf(key, body)) return undefined;
    markUsed(path);
    return byteOffset % 8 === 0 ? body : body.slice();
  });
}

/** Of two processes that write one entry at once, the later wins. */
export function writeChecked(name: string, key: string, body: Uint8Array): void {
  if (body.length > MOST_ENTRY_BYTES) return;
  attempt(() => {
    const folder = cacheFolder(FOLDER);
    const seal = new Uint8Array(BigUint64Array.of(sealOf(key, body)).buffer);
    finish(writeEntry(folder, name, [seal, body]));
    writtenSinceEviction += Math.max(body.length, LEAST_ENTRY_BYTES);
    if (writtenSinceEviction < BYTES_BETWEEN_EVICTIONS) return;
    writtenSinceEviction = 0;
    evict(folder, FOLDER_BYTES, LEAST_ENTRY_BYTES);
  });
}
