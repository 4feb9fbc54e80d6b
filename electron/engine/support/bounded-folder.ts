/** A folder of the cache that keeps the entries last used. Any number of processes may share it. */
import { appendFileSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from './errors.ts';
import type { Work } from './work.ts';

const DRAFT = '.part';
const ABANDONED_MS = 3600e3;

/**
 * Makes an entry the last to be evicted. Its modification time stays, as other readers would take a
 * new one for a change.
 */
export function markUsed(path: string): void {
  attempt(() => utimesSync(path, new Date(), 0));
}

/** Removes those that were used longest ago, and the drafts of writers that were killed. */
export function evict(folder: string, mostBytes: number, leastEntryBytes = 0): void {
  const entries = readdirSync(folder).flatMap((name) => {
    const status = statSync(join(folder, name), { throwIfNoEntry: false });
    return status?.isFile() ? [{ name, size: status.size, usedAt: status.ctimeMs }] : [];
  });
  let total = 0;
  for (const { name, size, usedAt } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
    total += Math.max(size, leastEntryBytes);
    const isSpare = name.endsWith(DRAFT) ? Date.now() - usedAt > ABANDONED_MS : total > mostBytes;
    if (isSpare) rmSync(join(folder, name), { force: true });
  }
}

/** The entry appears whole or not at all. */
export function* writeEntry(
  folder: string,
  entry: string,
  pieces: Iterable<Uint8Array>,
): Work<void> {
  const draft = join(folder, `${process.pid}-${Math.random().toString(36).slice(2)}${DRAFT}`);
  try {
    for (const piece of pieces) {
      appendFileSync(draft, piece, { mode: 0o600 });
      yield 0;
    }
    utimesSync(draft, new Date(), 0);
    renameSync(draft, join(folder, entry));
  } finally {
    rmSync(draft, { force: true });
  }
}
