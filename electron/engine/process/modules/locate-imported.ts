/** Finds the binary that a perf.data or a core names, with whatever they offer to check it by. */
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { homedir, release } from 'node:os';
import { join } from 'node:path';
import type { ByteSource } from '../../bytes/byte-source.ts';
import { ElfFile } from '../../elf/elf-file.ts';
import { VDSO } from '../../linux/mapped-paths.ts';
import { runningVdso } from '../../linux/running-kernel.ts';
import type { FileSearch } from '../../symbols/search/file-search.ts';
import type { EventOf } from '../samples/events.ts';
import { IN_THE_CAPTURE, locate, openElf, wantedByForeign, type Located } from './locate-image.ts';

/** Tells most builds apart by their first page alone, which is what a core holds of a binary. */
export function layoutOf({ header, loads }: ElfFile): string {
  const facts = [header.entry, ...loads.flatMap((load) => [load.address, load.memorySize])];
  return createHash('sha256').update(facts.join()).digest('hex');
}

/** perf keeps each binary that it has seen, by build id. */
function inPerfCache(buildId: string | null): string[] {
  if (buildId === null) return [];
  const cache = process.env.PERF_BUILDID_DIR ?? join(homedir(), '.debug');
  const folder = join(cache, '.build-id', buildId.slice(0, 2), buildId.slice(2));
  return ['elf', 'vdso', 'debug'].map((name) => join(folder, name));
}

function differenceWithoutBuildId(elf: ElfFile, file: EventOf<'file'>): string | null {
  if (file.layout !== undefined && layoutOf(elf) !== file.layout) return 'its segments differ';
  if (file.goBuildId !== undefined && !elf.isDebugOnly && elf.goBuildId !== file.goBuildId) {
    return 'its Go build id differs';
  }
  const isNewer =
    elf.name === file.path && statSync(file.path).mtimeMs > (file.olderThan ?? Infinity);
  return isNewer ? 'it is newer than the recording, which has no build id for it' : null;
}

/** The file is the very one that was mapped, and nothing has changed it since before then. */
function isUntouched(elf: ElfFile, { path, untouched }: EventOf<'file'>): boolean {
  if (untouched === undefined || elf.name !== path) return false;
  const { ino, ctimeMs } = statSync(path, { bigint: true });
  return String(ino) === untouched.inode && ctimeMs < untouched.since;
}

export function locateImported(
  named: EventOf<'file'>,
  embedded: ByteSource | undefined,
  search: FileSearch,
): Located {
  const file = { ...named, path: named.within?.path ?? named.path };
  const { path, buildId } = file;
  const inCapture = embedded && openElf(embedded);
  if (inCapture instanceof ElfFile) return { elf: inCapture, trail: [IN_THE_CAPTURE] };
  const own = path === VDSO && buildId !== null ? runningVdso() : undefined;
  if (own?.buildId === buildId) {
    return { elf: own, trail: [{ place: "this machine's vDSO", outcome: 'used' }] };
  }
  const alike = file.kernelRelease === release() ? runningVdso() : undefined;
  if (alike) {
    const caveat = `The recording has no build id for ${VDSO}. This machine's is taken on trust, as it has the same size and kernel release.`;
    return { elf: alike, caveat, trail: [{ place: "this machine's vDSO", outcome: 'used' }] };
  }
  const foreign = wantedByForeign(path, buildId);
  const located = locate(
    {
      ...foreign,
      start: file.within?.start,
      elsewhere: inPerfCache(buildId),
      difference: (elf) =>
        buildId === null ? differenceWithoutBuildId(elf, file) : foreign.difference(elf),
      caveat: (elf) =>
        (file.goBuildId && !elf.isDebugOnly) || isUntouched(elf, file)
          ? undefined
          : foreign.caveat(elf),
    },
    search,
    inCapture,
  );
  if (located.elf || path !== VDSO || buildId !== null) return located;
  const text = `The recording has no build id for ${VDSO}, so this machine's cannot stand in for it.`;
  return { ...located, unavailable: { code: 'binary-missing', text } };
}
