import type { ProcMapping } from '../linux/proc.ts';

/** A binary's headers are in one of the nearest mappings of its first page. */
const MOST_FIRST_PAGES = 8;

function isSame(a: ProcMapping, b: ProcMapping | undefined): boolean {
  return (
    a.start === b?.start &&
    a.end === b.end &&
    a.offset === b.offset &&
    a.inode === b.inode &&
    a.path === b.path
  );
}

/**
 * The executable ones among a process's mappings, each with the few in which its headers may be, and
 * whether `earlier` lacks it. Both lists are in order of address.
 */
export function* codeAmong(
  mappings: ProcMapping[],
  earlier: ProcMapping[],
): Generator<[ProcMapping, siblings: ProcMapping[], isNew: boolean]> {
  const firstPages = new Map<string, ProcMapping[]>();
  let at = 0;
  for (const mapping of mappings) {
    const file = `${mapping.inode} ${mapping.path}`;
    const below = firstPages.get(file) ?? [];
    if (mapping.offset === 0n) firstPages.set(file, [mapping, ...below].slice(0, MOST_FIRST_PAGES));
    if (!mapping.isExecutable) continue;
    while (at < earlier.length && earlier[at].start < mapping.start) at++;
    yield [mapping, [mapping, ...below], !isSame(mapping, earlier.at(at))];
  }
}
