/** Names a capture's generated code from perf maps that its recorder did not see. */
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openRegularFile } from '../../bytes/byte-source.ts';
import { namespacePid, readStatus, startTimeOf } from '../../linux/proc.ts';
import type { AddressSpace } from '../../process/address-space.ts';
import type { Capture } from '../../process/capture.ts';
import type { CaptureEvent, EventOf } from '../../process/samples/events.ts';
import { attempt } from '../../support/errors.ts';
import { requireHeap } from '../../support/heap.ts';
import { counted } from '../../support/text.ts';
import type { Work } from '../../support/work.ts';
import { JitFile, perfMapName } from './jit-file.ts';
import { wantedBy, type JitSearch } from './jit-names.ts';
import { fitting, isOfLaterProcess, Replacements } from './map-evidence.ts';

type Name = EventOf<'jit-code'>;
type Source = EventOf<'jit-source'>;

/** Clear of the ids that a recorder which is still running may give. */
const FIRST_SOURCE = 2 ** 30;
/** A file's time may be this much earlier than the moment when it was written. */
const FILE_CLOCK_MS = 20;
const keyOf = ({ start, size, name }: Name): string => `${start} ${size} ${name}`;

/** What the capture has. Names are by their source, and the rest by process. */
interface Kept {
  sources: Map<number, Source[]>;
  names: Map<number, Name[]>;
  code: Map<number, EventOf<'code'>[]>;
}

function groupedBy<T>(items: readonly T[], idOf: (item: T) => number): Map<number, T[]> {
  const groups = new Map<number, T[]>();
  for (const item of items) if (!groups.get(idOf(item))?.push(item)) groups.set(idOf(item), [item]);
  return groups;
}

function* readNames(source: Source): Work<{ names: Name[]; notes: CaptureEvent[] }> {
  const [names, notes]: [Name[], CaptureEvent[]] = [[], []];
  const fd = attempt(() => openRegularFile(source.path));
  if (fd === undefined) {
    return {
      names,
      notes: [{ type: 'note', text: `${source.path} cannot be read, so it names nothing.` }],
    };
  }
  const file = new JitFile(fd, source, null, (event) => {
    requireHeap(source.path);
    if (event.type === 'jit-code') names.push(event);
    else if (event.type === 'note') notes.push(event);
  });
  try {
    while (file.readSome()) yield 1;
    file.finish();
  } finally {
    file.close();
  }
  return { names, notes };
}

class LateMaps {
  readonly events: CaptureEvent[] = [];
  private readonly capture: Capture;
  private readonly places: JitSearch;
  /** In milliseconds since 1970. */
  private readonly endedAt: number;
  private indexed: Kept | undefined;

  constructor(capture: Capture, places: JitSearch) {
    this.capture = capture;
    this.places = places;
    const { start, end } = capture;
    this.endedAt = (end && Date.parse(start.startedAt) + end.time / 1e6) || places.writtenAt;
  }

  private note(text: string): void {
    this.events.push({ type: 'note', text });
  }

  private isRunning(pid: number): boolean {
    return (startTimeOf(pid) ?? Infinity) <= this.endedAt;
  }

  /** One that the user has put there is meant for this capture. */
  private given(pid: number): string | undefined {
    const { search, folder } = this.places;
    const name = perfMapName(pid);
    const places = [
      ...search.inDebugFolders(name),
      ...(folder === '/tmp' ? [] : [join(folder, name)]),
    ];
    return places.find((place) => existsSync(place));
  }

  /** Anyone may write in /tmp, and maps stay there long after their processes. */
  private inTmp(pid: number): string | undefined {
    const isRunning = existsSync(`/proc/${pid}`) && this.isRunning(pid);
    const inside = isRunning ? [`/proc/${pid}/root/tmp/${perfMapName(namespacePid(pid))}`] : [];
    const owners = [0, process.getuid?.(), isRunning ? Number(readStatus(pid, 'Uid')) : 0];
    for (const path of [`/tmp/${perfMapName(pid)}`, ...inside]) {
      const status = existsSync(path) ? attempt(() => statSync(path)) : undefined;
      // The recorder has judged an older one.
      if (status === undefined || status.mtimeMs < this.endedAt - FILE_CLOCK_MS) continue;
      if (isOfLaterProcess(pid, this.endedAt, status.mtimeMs)) {
        this.note(
          `${path} is not used: process ${pid} had ended before it was written, so it is another's.`,
        );
      } else if (owners.includes(status.uid)) return path;
      else
        this.note(
          `${path} is not used, as it is another user's. If it is that of process ${pid}, copy it to a --debug-dir.`,
        );
    }
    return undefined;
  }

  *add(id: number, pid: number, time: number): Work<void> {
    const path = this.given(pid) ?? this.inTmp(pid);
    const space = this.capture.processes.spaceAt(pid, time);
    if (path === undefined || space === undefined) return;
    const source: Source = { type: 'jit-source', id, pid, time, format: 'perf-map', path };
    const { names, notes } = yield* readNames(source);
    const known = this.knownNames(pid);
    const fresh = names.filter((name) => !known.has(keyOf(name)));
    if (names.length > 0 && fresh.length === 0) return;
    this.events.push(...notes);
    const inside = fitting(fresh, space);
    if (inside === undefined && known.size === 0) {
      return this.note(
        `${path} is not used: its addresses are not those of the code of process ${pid}, so it is of another run.`,
      );
    }
    if (inside?.length) this.use(source, inside, space);
  }

  /** What the capture has for any program that ran under this id. */
  private knownNames(pid: number): Set<string> {
    const { sources, names } = this.kept;
    return new Set(sources.get(pid)?.flatMap(({ id }) => names.get(id)?.map(keyOf) ?? []));
  }

  private get kept(): Kept {
    const { history } = this.capture;
    return (this.indexed ??= {
      sources: groupedBy(history.ofType('jit-source'), ({ pid }) => pid),
      names: groupedBy(history.ofType('jit-code'), ({ source }) => source),
      code: groupedBy(history.ofType('code'), ({ pid }) => pid),
    });
  }

  private use(source: Source, names: Name[], space: AddressSpace): void {
    const { pid, path } = source;
    const { processes } = this.capture;
    const replacements = new Replacements(names);
    for (const event of this.kept.code.get(pid) ?? []) {
      if (processes.spaceAt(pid, event.seen) !== space) continue;
      replacements.write(Number(event.start), Buffer.from(event.bytes, 'base64'), event.time);
    }
    if (this.isRunning(pid)) replacements.compareWith(pid);
    this.events.push(source);
    for (const name of names) {
      const time = replacements.times.get(name);
      this.events.push({ ...name, time: time && Math.min(time, Number.MAX_SAFE_INTEGER) });
    }
    const { size } = replacements.times;
    const withheld =
      size > 0
        ? ` ${counted(size, 'name is', 'names are')} not given to code that was seen to be replaced.`
        : '';
    this.note(
      `Generated code of process ${pid} is named from ${path}, which was read after the recording. Code that was replaced before the map was written may bear its successor's name.${withheld}`,
    );
  }
}

/** The events to add to a capture of our own. */
export function* findLateMaps(capture: Capture, places: JitSearch): Work<CaptureEvent[]> {
  const maps = new LateMaps(capture, places);
  // A bundle has the sources that were found when it was made.
  let id = FIRST_SOURCE + capture.history.length;
  for (const { pid, time, format } of (yield* wantedBy(capture.history)).files) {
    yield 1;
    if (format === 'perf-map') yield* maps.add(id++, pid, time);
  }
  return maps.events;
}
