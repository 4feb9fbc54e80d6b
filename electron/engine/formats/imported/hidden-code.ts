/** Finds the binaries that an import's mappings do not name: those inside other files, and copies. */
import { existsSync } from 'node:fs';
import { hex } from '../../bytes/addresses.ts';
import { FileSource } from '../../bytes/byte-source.ts';
import { findCopy, type CodeMemory } from '../../elf/code-search.ts';
import { ElfFile } from '../../elf/elf-file.ts';
import { PT, readElfHeader, readSegments } from '../../elf/elf-headers.ts';
import { InnerFiles, startsCode } from '../../elf/inner-files.ts';
import { isJitdump } from '../../linux/mapped-paths.ts';
import { locateImported } from '../../process/modules/locate-imported.ts';
import type { ProcessMemory } from '../../process/process-memory.ts';
import type { EventOf } from '../../process/samples/events.ts';
import { isRuntimeStub } from '../../runtimes/runtimes.ts';
import { attempt } from '../../support/errors.ts';
import type { FileSearch } from '../../symbols/search/file-search.ts';
import type { ImportedFiles } from './imported-files.ts';

/** Each region is tried at this many places, and at least this far apart. */
const MOST_PROBES = 64;
const LEAST_STEP = 2048;
const MOST_REGIONS = 256;

type Mapping = EventOf<'mapping'>;

/** Only its program headers are read, as this is asked of every file. */
function isOwnCode(place: string, offset: number): boolean {
  const source = new FileSource(place);
  const segments = attempt(() => readSegments(source, readElfHeader(source))) ?? [];
  source.close();
  return startsCode(
    segments.filter(({ type }) => type === PT.LOAD),
    offset,
  );
}

function hasBuildId(place: string, buildId: string): boolean {
  const elf = attempt(() => ElfFile.open(place));
  const found = elf?.buildId;
  elf?.close();
  return found === buildId;
}

/** Gives each mapping of a binary that lies inside another file to that binary. */
export function withInnerFiles(
  events: Mapping[],
  files: ImportedFiles,
  search: FileSearch,
): Mapping[] {
  const outers = files.events;
  const searches = new Map<number, InnerFiles>();
  const changes = new Map<string, Partial<Mapping> | undefined>();
  const changeFor = (
    outer: EventOf<'file'>,
    offset: number,
    length: number,
  ): Partial<Mapping> | undefined => {
    const { id, path, buildId, olderThan, untouched } = outer;
    const place = [...search.atPath(path), ...search.namedAfter(path)].find((each) =>
      existsSync(each),
    );
    if (place === undefined || attempt(() => isOwnCode(place, offset)) !== false) return undefined;
    const inside = searches.get(id) ?? new InnerFiles(path);
    searches.set(id, inside);
    const inner = inside.holding(place, offset, length);
    if (inner === undefined || (buildId !== null && !hasBuildId(place, buildId))) return undefined;
    const within = { path, start: inner.start };
    const image = files.idOf(inner.path, { buildId: null, olderThan, untouched, within });
    return { image, path: inner.path, offset: hex(offset - inner.start) };
  };
  return events.map((event) => {
    if (event.image === undefined) return event;
    const [offset, length] = [Number(event.offset), Number(event.end) - Number(event.start)];
    if (offset === 0 || !Number.isSafeInteger(offset) || isJitdump(event.path)) return event;
    const key = `${event.image} ${offset}`;
    if (!changes.has(key)) changes.set(key, changeFor(outers[event.image], offset, length));
    const change = changes.get(key);
    return change ? { ...event, ...change } : event;
  });
}

/** The mappings to add for the binaries' code that a core holds in `regions`. */
export function copiesIn(
  regions: Mapping[],
  memory: ProcessMemory,
  files: EventOf<'file'>[],
  search: FileSearch,
): Mapping[] {
  let opened: Map<ElfFile, EventOf<'file'>> | undefined;
  const open = (file: EventOf<'file'>): [ElfFile, EventOf<'file'>][] => {
    const located = locateImported(file, undefined, search);
    if (located.elf === null) located.namesOnly?.close();
    return located.elf ? [[located.elf, file]] : [];
  };
  const binaries = (): ElfFile[] => [...(opened ??= new Map(files.flatMap(open))).keys()];
  const read: CodeMemory['read'] = (address, length) =>
    memory.bytesAt(address, length)?.rest() ?? new Uint8Array(0);
  const found: Mapping[] = [];
  try {
    for (const region of regions.slice(0, MOST_REGIONS)) {
      const [start, end] = [Number(region.start), Number(region.end)];
      const step = Math.max(LEAST_STEP, Math.ceil((end - start) / MOST_PROBES));
      for (let address = start; address < end; address += step) {
        const copy = findCopy({ start, end, read }, address, binaries);
        const file = copy && opened?.get(copy.elf);
        if (copy === undefined || file === undefined || isRuntimeStub(copy)) continue;
        const range = { start: hex(copy.start), end: hex(copy.end), offset: hex(copy.offset) };
        found.push({ ...region, ...range, path: file.path, image: file.id, isCopy: true });
        address = Math.max(address, copy.end - step + LEAST_STEP);
      }
    }
  } finally {
    for (const elf of opened?.keys() ?? []) elf.close();
  }
  return found;
}
