/**
 * The parts of a binary's compact table that earlier recordings made, in one file. The file's name
 * holds a digest of all that the parts depend on, and it starts with a digest of that name and of the
 * rest, so what is stale is never found and what is damaged is never used.
 */
import { createHash } from 'node:crypto';
import { basename, join } from 'node:path';
import type { Binary } from '../../binary/binary.ts';
import { FileSource } from '../../bytes/byte-source.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { thisBuild, versionOf } from '../../elf/answer-cache.ts';
import { evict, markUsed, writeEntry } from '../../support/bounded-folder.ts';
import { attempt } from '../../support/errors.ts';
import { cacheFolder, cachePath } from '../../support/paths.ts';
import { finish } from '../../support/work.ts';
import { u32s } from './protocol.ts';

const FOLDER = 'tables';
const CACHE_BYTES = 256 << 20;
/** What the smallest entry counts as, which bounds their number. */
const LEAST_ENTRY_BYTES = 64 << 10;
const DIGEST_BYTES = 32;

/** By their numbers. */
export type Parts = Map<number, Uint8Array>;

function digest(...pieces: (string | Uint8Array)[]): Buffer {
  return pieces.reduce((hash, piece) => hash.update(piece), createHash('sha256')).digest();
}

/** Undefined for a binary that is no file of its own. */
export function entryFor({ elf, debugFile, path }: Binary): string | undefined {
  const versions = [elf, debugFile ?? []].flat().map(versionOf);
  if (versions.includes(undefined)) return undefined;
  // A runtime is known by its file's name.
  const key = digest([thisBuild(), basename(path), ...versions].join(' '));
  return `${elf.buildId?.slice(0, 128) ?? 'none'}-${key.toString('hex')}`;
}

/** For what is remembered of a command line that is run in a folder. */
export function entryForCommand(command: string[], cwd: string): string {
  return `command-${digest(JSON.stringify([cwd, command])).toString('hex')}`;
}

function readFile(path: string): Uint8Array {
  const source = new FileSource(path, path);
  try {
    return source.loadPage(0, Math.min(source.size, CACHE_BYTES));
  } finally {
    source.close();
  }
}

/** None if the entry is absent or damaged. */
export function readParts(entry: string): Parts {
  const path = join(cachePath(FOLDER), entry);
  const parts = attempt(() => {
    const cursor = new Cursor(readFile(path), path);
    const [stated, body] = [cursor.take(DIGEST_BYTES), cursor.bytes.subarray(DIGEST_BYTES)];
    if (!digest(entry, body).equals(stated)) return undefined;
    const found: Parts = new Map();
    while (cursor.remaining > 0) found.set(cursor.u32(), cursor.take(cursor.u32()));
    markUsed(path);
    return found;
  });
  return parts ?? new Map<number, Uint8Array>();
}

/**
 * Adds parts to entries, and throws if the cache cannot be written. Where two recorders write one
 * entry at once, one's parts are lost, and are made again when they are next needed.
 */
export function addParts(entries: [entry: string, Parts][], mostBytes = CACHE_BYTES): void {
  if (entries.length === 0) return;
  const folder = cacheFolder(FOLDER);
  for (const [entry, added] of entries) {
    const parts = [...new Map([...readParts(entry), ...added])];
    const body = Buffer.concat(parts.flatMap(([part, table]) => [u32s(part, table.length), table]));
    finish(writeEntry(folder, entry, [digest(entry, body), body]));
  }
  evict(folder, mostBytes, LEAST_ENTRY_BYTES);
}
