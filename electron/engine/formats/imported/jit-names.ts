/** A perf.data or a core holds no names for generated code, so the JIT's files are looked for. */
import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { openRegularFile } from '../../bytes/byte-source.ts';
import { isJitdump } from '../../linux/mapped-paths.ts';
import { namespacePid, startTimeOf } from '../../linux/proc.ts';
import type { CaptureEvent, EventOf } from '../../process/samples/events.ts';
import { suggestsPerfMap } from '../../runtimes/runtimes.ts';
import { attempt } from '../../support/errors.ts';
import { requireHeap } from '../../support/heap.ts';
import { memoized } from '../../support/memoized.ts';
import type { Work } from '../../support/work.ts';
import type { FileSearch } from '../../symbols/search/file-search.ts';
import { JitFile, perfMapName } from './jit-file.ts';
import { isOfLaterProcess } from './map-evidence.ts';

export interface JitSearch {
  search: FileSearch;
  /** That of the import, beside which its JIT's files may have been copied. */
  folder: string;
  /** When the import was last written, in milliseconds. A process begun later is another one. */
  writtenAt: number;
}

type Wanted = Pick<EventOf<'jit-source'>, 'pid' | 'time' | 'format' | 'path'>;

interface WantedFiles {
  files: Wanted[];
  /** The processes that had generated code before the exec of the program whose map is wanted. */
  followsJit: Set<number>;
}

const MOST_LISTED = 3;
const EVENTS_PER_STEP = 4096;

export function* wantedBy(events: Iterable<CaptureEvent>): Work<WantedFiles> {
  const wanted = new Map<number | string, Omit<Wanted, 'path'> & { path?: string }>();
  const [hadCode, followsJit] = [new Set<number>(), new Set<number>()];
  const mayHaveChanged = new Set<number>();
  // Of the programs that one pid has run, the last is the one whose map is left.
  const wantMap = ({ pid, time }: { pid: number; time: number }): void => {
    wanted.set(pid, { pid, time, format: 'perf-map' });
    if (mayHaveChanged.has(pid)) followsJit.add(pid);
  };
  const isDump = memoized(isJitdump);
  const isJitsBinary = memoized((path: string) => suggestsPerfMap(path, true));
  let count = 0;
  for (const event of events) {
    if (++count % EVENTS_PER_STEP === 0) yield 1;
    if (event.type === 'fork' && event.pid !== event.parentPid) {
      if (wanted.has(event.parentPid)) wantMap(event);
    } else if (event.type === 'name') {
      if (event.exec && hadCode.has(event.pid)) mayHaveChanged.add(event.pid);
    } else if (event.type === 'mapping') {
      const { pid, time, path, image } = event;
      const isCode = image === undefined && suggestsPerfMap(path, false);
      if (isCode) hadCode.add(pid);
      if (isDump(path)) wanted.set(`${pid} ${path}`, { pid, time, format: 'jitdump', path });
      else if (isCode || (image !== undefined && isJitsBinary(path))) wantMap(event);
    }
  }
  const files = [...wanted.values()].map((each) => ({
    ...each,
    path: each.path ?? `/tmp/${perfMapName(each.pid)}`,
  }));
  return { files, followsJit };
}

function candidates({ pid, format, path }: Wanted, places: JitSearch): string[] {
  const { search, folder, writtenAt } = places;
  const name = basename(path);
  const inside = format === 'jitdump' ? path : `/tmp/${perfMapName(namespacePid(pid))}`;
  const isRunning = (startTimeOf(pid) ?? Infinity) <= writtenAt;
  const isAnothers = (place: string): boolean =>
    place === `/tmp/${perfMapName(pid)}` &&
    existsSync(place) &&
    isOfLaterProcess(pid, writtenAt, attempt(() => statSync(place).mtimeMs) ?? 0);
  return [
    ...search.inDebugFolders(name),
    join(folder, name),
    ...search.atPath(path).filter((place) => !isAnothers(place)),
    ...(isRunning ? [`/proc/${pid}/root${inside}`] : []),
  ];
}

function openFirst(paths: string[]): { path: string; fd: number } | undefined {
  for (const path of paths) {
    const fd = attempt(() => openRegularFile(path));
    if (fd !== undefined) return { path, fd };
  }
  return undefined;
}

/** `clock` is the start on CLOCK_MONOTONIC, or says why a jitdump's times are of no use. */
export function* findJitNames(
  history: Iterable<CaptureEvent>,
  places: JitSearch,
  clock: bigint | 'other-clock' | 'snapshot',
): Work<CaptureEvent[]> {
  const events: CaptureEvent[] = [];
  const note = (text: string): void => void events.push({ type: 'note', text });
  const epoch = typeof clock === 'bigint' ? clock : null;
  const read: Wanted[] = [];
  const { files, followsJit } = yield* wantedBy(history);
  for (const [id, wanted] of files.entries()) {
    yield 1;
    const found = openFirst(candidates(wanted, places));
    if (found === undefined) {
      const remedy = 'so its code has no names. Put it beside the recording or in a --debug-dir';
      if (wanted.format === 'jitdump') note(`${wanted.path} cannot be found, ${remedy}.`);
      continue;
    }
    const source = { type: 'jit-source', id, ...wanted, path: found.path } as const;
    const file = new JitFile(found.fd, source, epoch, (event) => {
      requireHeap(found.path);
      events.push(event);
    });
    file.givesBytes = true;
    try {
      while (file.readSome()) yield 1;
      file.finish();
      if (file.hasNames) read.push(source);
    } finally {
      file.close();
    }
  }
  if (read.length > 0) {
    const paths = read.slice(0, MOST_LISTED).map(({ path }) => path);
    const more = read.length > MOST_LISTED ? ` and ${read.length - MOST_LISTED} more` : '';
    note(
      `Generated code is named from ${paths.join(', ')}${more}, as found on disk: the recording holds no such names, and only a process id ties the two.`,
    );
  }
  for (const { path } of read.filter(
    ({ pid, format }) => format === 'perf-map' && followsJit.has(pid),
  )) {
    note(
      `The process of ${path} generated code both before and after an exec, and the map does not say which program a line is of. All are given to the last. \`unspool record\` tells them apart.`,
    );
  }
  if (clock === 'other-clock' && read.some(({ format }) => format === 'jitdump')) {
    note(
      "The recording is not on the jitdump's clock, so where an address was reused the last name is shown. Record with `-k mono`.",
    );
  }
  return events;
}
