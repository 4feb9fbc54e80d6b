/**
 * Finds a binary's separate debug file, and refuses one that belongs to another build.
 *
 * Build ids and `.gnu_debuglink` follow the GDB manual:
 * https://sourceware.org/gdb/current/onlinedocs/gdb.html/Separate-Debug-Files.html
 */
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { FileSource, readUncached } from '../../bytes/byte-source.ts';
import { crc32 } from '../../bytes/crc32.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { ELF_MAGIC, hasMagic } from '../../bytes/file-kind.ts';
import { ElfFile } from '../../elf/elf-file.ts';
import { readElfHeader, readSections } from '../../elf/elf-headers.ts';
import { attempt, UserError } from '../../support/errors.ts';
import { NO_SUCH_FILE, type FileSearch, type SearchStep } from './file-search.ts';

const SYSTEM_FOLDER = '/usr/lib/debug';
const CRC_STEP = 1 << 20;

export interface DebugFile {
  elf?: ElfFile;
  /** Files that were where the debug file should be, but are not it. */
  refusals: string[];
  trail: SearchStep[];
}

interface DebugLink {
  name: string;
  crc: number;
}

function readDebugLink(elf: ElfFile): DebugLink | undefined {
  const section = elf.section('.gnu_debuglink');
  if (section === undefined) return undefined;
  const cursor = Cursor.upTo(elf.sectionSource(section), 0, 4096);
  const name = basename(cursor.string());
  return { name, crc: cursor.skip(-cursor.position & 3).u32() };
}

function crcOf(elf: ElfFile): number {
  let crc = 0;
  for (let at = 0; at < elf.source.size; at += CRC_STEP) {
    crc = crc32(readUncached(elf.source, at, Math.min(CRC_STEP, elf.source.size - at)), crc);
  }
  return crc;
}

export function buildIdPaths(buildId: string | null, search: FileSearch): string[] {
  if (buildId === null) return [];
  const system = `${SYSTEM_FOLDER}/.build-id/${buildId.slice(0, 2)}/${buildId.slice(2)}.debug`;
  return [...search.withBuildId(buildId), ...search.atPath(system)];
}

function* candidates(
  elf: ElfFile,
  path: string,
  link: DebugLink | undefined,
  search: FileSearch,
): Generator<string> {
  yield* buildIdPaths(elf.buildId, search);
  if (elf.buildId !== null) yield* search.namedAfter(path).filter((place) => existsSync(place));
  if (link === undefined) return;
  const folder = dirname(attempt(() => realpathSync(path)) ?? resolve(path));
  for (const place of [folder, join(folder, '.debug'), join(SYSTEM_FOLDER, folder)]) {
    yield* search.atPath(join(place, link.name));
  }
  yield* search.inDebugFolders(link.name);
}

function mismatch(
  candidate: ElfFile,
  elf: ElfFile,
  link: DebugLink | undefined,
): string | undefined {
  if (elf.buildId === null)
    return crcOf(candidate) === link?.crc ? undefined : 'its checksum differs';
  if (candidate.buildId === elf.buildId) return undefined;
  return `its build id is ${candidate.buildId ?? 'absent'}, and should be ${elf.buildId}`;
}

/** A folder searched by build id may hold stripped copies too, the binary itself among them. */
function addsSomething(candidate: ElfFile, elf: ElfFile): boolean {
  return candidate.sections.some(
    ({ name }) =>
      /^\.(symtab|z?debug_)/.test(name) && candidate.section(name) && !elf.section(name),
  );
}

/** Without its section headers, which come last, a debug file is of no use. */
function openCandidate(place: string): { candidate?: ElfFile; damage?: string } {
  const source = attempt(() => new FileSource(place));
  if (source === undefined) return {};
  let damage: string | undefined;
  try {
    // ElfFile would read past their loss.
    readSections(source, readElfHeader(source));
    return { candidate: new ElfFile(source.allowParking()) };
  } catch (error) {
    if (error instanceof UserError && attempt(() => hasMagic(source, ELF_MAGIC)))
      damage = error.message;
  }
  source.close();
  return { damage };
}

export function findDebugFile(elf: ElfFile, path: string, search: FileSearch): DebugFile {
  const link = attempt(() => readDebugLink(elf));
  const refusals: string[] = [];
  const trail: SearchStep[] = [];
  for (const place of candidates(elf, path, link, search)) {
    if (trail.some((step) => step.place === place)) continue;
    const { candidate, damage } = openCandidate(place);
    let outcome = existsSync(place) ? 'not a readable ELF file' : NO_SUCH_FILE;
    if (candidate && addsSomething(candidate, elf)) {
      const fault = mismatch(candidate, elf, link);
      if (fault === undefined) {
        return { elf: candidate, refusals: [], trail: [...trail, { place, outcome: 'used' }] };
      }
      refusals.push(`${place} is not the debug file of ${path}, and is not used: ${fault}.`);
      outcome = `refused: ${fault}`;
    } else if (candidate) outcome = 'holds no more than the binary';
    // Of the binary's own damage there is a warning already.
    else if (damage && elf.warnings.length === 0)
      refusals.push(`A debug file of ${path} is not used. ${damage}`);
    trail.push({ place, outcome });
    candidate?.close();
  }
  return { refusals, trail: [...trail, ...search.missesFor(elf.buildId)] };
}
