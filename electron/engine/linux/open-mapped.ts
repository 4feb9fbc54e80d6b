/** Opens the very file that a process has mapped, whatever is at its path now. */
import { FileSource } from '../bytes/byte-source.ts';
import { ELF_MAGIC, hasMagic } from '../bytes/file-kind.ts';
import { ElfFile } from '../elf/elf-file.ts';
import { attempt, UserError } from '../support/errors.ts';
import { isSharedMemory, withoutDeletedMark, type ReportedMapping } from './mapped-paths.ts';
import { readLoadedHeaders, rebuildImage } from './memory-image.ts';

export type Opened =
  | { elf: ElfFile; readFrom: string }
  /** Without a problem, it is no binary at all: an archive, or a JIT's memory backed by a file. */
  | { elf: null; problem?: string; readFrom?: string };

/** Other processes, whose files may be those of one that has ended in a mount namespace or a chroot. */
export type Relatives = (pid: number, hasBuildId: boolean) => Iterable<number>;

function* placesOf(
  { pid, tid, start, end }: ReportedMapping,
  path: string,
  relatives: Iterable<number>,
): Generator<string> {
  for (const id of new Set([tid, pid])) {
    yield `/proc/${id}/map_files/${start.toString(16)}-${end.toString(16)}`;
    yield `/proc/${id}/exe`;
    yield `/proc/${id}/root${path}`;
  }
  yield path;
  for (const id of relatives) yield `/proc/${id}/root${path}`;
}

export function openMapped(
  mapping: ReportedMapping,
  siblings?: ReportedMapping[],
  relatives?: Relatives,
): Opened {
  const { pid, inode, modifiedNs } = mapping;
  const path = withoutDeletedMark(mapping.path);
  const loaded = siblings && readLoadedHeaders(mapping, siblings);
  const buildId = mapping.buildId ?? loaded?.elf.buildId ?? null;

  const others = isSharedMemory(path) ? undefined : relatives?.(pid, buildId !== null);
  let unsupported: string | undefined;
  let isRewritten = false;
  // Even the /proc entries are checked: the process may have exec'd since it made the mapping.
  for (const place of placesOf(mapping, path, others ?? [])) {
    const source = attempt(() => new FileSource(place, path));
    if (source === undefined) continue;
    const { ino, mtimeNs } = source.opened;
    const hasInode = ino === inode && mtimeNs === (modifiedNs ?? mtimeNs);
    isRewritten ||= ino === inode && !hasInode;
    try {
      const elf = new ElfFile(source);
      if (buildId === null ? hasInode : elf.buildId === buildId) {
        source.allowParking();
        return { elf, readFrom: place };
      }
      source.close();
    } catch (error) {
      const isElf = attempt(() => hasMagic(source, ELF_MAGIC));
      source.close();
      if (!(error instanceof UserError)) throw error;
      if (hasInode)
        return { elf: null, problem: isElf ? error.message : undefined, readFrom: place };
      // The kernel gives a build id in place of the inode, and ours cannot be read to compare.
      if (isElf && inode === null && !place.endsWith('/exe')) unsupported ??= error.message;
    }
  }

  const headers = isRewritten ? undefined : (loaded ?? readLoadedHeaders(mapping));
  const elf = headers && rebuildImage(headers);
  if (elf && (buildId === null || elf.buildId === buildId)) {
    return { elf, readFrom: `/proc/${headers.tid}/mem` };
  }
  if (isSharedMemory(path) && buildId === null) return { elf: null };
  const remedy = process.geteuid?.() === 0 ? 'Leave' : 'Record as root, or leave';
  const problem = `${path} could not be read while recording: it was deleted, replaced or unreadable, and so was the process's memory. ${remedy} the file in place.`;
  return { elf: null, problem: unsupported ?? problem };
}
