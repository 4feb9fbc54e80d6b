/**
 * A perf.data, read in place. docs/perf-data.md says what is read.
 *
 * Follows perf's description of the file:
 * https://github.com/torvalds/linux/blob/master/tools/perf/Documentation/perf.data-file-format.txt
 */
import { hostname, uptime } from 'node:os';
import { FileSource } from '../../bytes/byte-source.ts';
import { VDSO, withoutDeletedMark, type ReportedMapping } from '../../linux/mapped-paths.ts';
import {
  everyByteOf,
  inBatches,
  type CaptureSource,
} from '../../process/samples/capture-source.ts';
import type { CaptureEvent, EventOf } from '../../process/samples/events.ts';
import { LARGEST_STACK_COPY, type SampleStream } from '../../process/samples/sample.ts';
import { FormatError, UserError } from '../../support/errors.ts';
import { stage, type Work } from '../../support/work.ts';
import type { FileSearch } from '../../symbols/search/file-search.ts';
import { withInnerFiles } from '../imported/hidden-code.ts';
import { ImportedFiles } from '../imported/imported-files.ts';
import { findJitNames, type JitSearch } from '../imported/jit-names.ts';
import { missingParts, partsBeside, type Part } from './folder.ts';
import { PerfHeader } from './header.ts';
import { notesOn } from './notes.ts';
import { unknownProcessor } from './processor.ts';
import { visitRecords } from './record-stream.ts';
import { recordedUntil } from './recording-time.ts';
import type { SampleStore } from './sample-store.ts';
import { Scan } from './scan.ts';
import { KERNEL_PATH } from './timeline.ts';
import { vdsoIdentity } from './vdso.ts';
import { Waits } from './waits.ts';

const DEFAULT_CHAIN_LIMIT = 127;

function firstToMap(history: Iterable<CaptureEvent>): number {
  for (const event of history) if (event.type === 'mapping') return event.pid;
  return 0;
}

export class PerfDataReader implements CaptureSource {
  readonly path: string;
  readonly damage: string[] = [];
  private readonly file: FileSource;
  private readonly store: SampleStore;
  /** With --threads, the files of the folder, and those of them that are open. */
  private readonly parts: Part[];
  private readonly opened: FileSource[] = [];
  private readonly scan: Scan;
  private waits: Waits | undefined;
  private unread = inBatches();

  /** `place` is the path by which the file was opened. */
  constructor(file: FileSource, place: string) {
    this.path = file.name;
    this.file = file;
    const header = new PerfHeader(file);
    this.parts = header.hasParts ? partsBeside(place, file.name) : [];
    const size = this.parts.reduce((sum, part) => sum + part.size, file.size);
    this.scan = new Scan(header, file.name, size);
    this.store = this.scan.store;
  }

  private *scanParts(): Work<void> {
    const { parts, scan } = this;
    for (const [at, { path, size }] of parts.entries()) {
      if (size === 0) continue;
      const file = new FileSource(path);
      this.opened.push(file);
      const work = visitRecords(file, { start: 0, end: file.size }, scan);
      if (!(yield* stage(work, at / parts.length, (at + 1) / parts.length)))
        throw new UserError(`${path} is truncated: it ends within a record.`, 'Copy it again.');
    }
    this.damage.push(...missingParts(parts, scan.buffers, this.path));
  }

  private *scanAll(): Work<void> {
    const { file, scan, path } = this;
    const { header } = scan;
    const work = visitRecords(file, header.data, scan);
    const isWhole = yield* header.hasParts ? stage(work, 0, 0) : work;
    if (!isWhole && !header.isPipe) {
      throw new FormatError(path, header.data.end, 'its last record is cut short');
    }
    if (header.isPipe && (!isWhole || scan.mayBeCut)) {
      const verdict = isWhole
        ? 'may be truncated: it does not end as a recording does'
        : 'is truncated: it ends within a record';
      this.damage.push(`${path} ${verdict}. What it holds is shown; for the rest, copy it again.`);
    }
    if (header.hasParts) yield* this.scanParts();
    if (scan.arch === undefined && this.store.count === 0) throw unknownProcessor(path);
  }

  *index(places: JitSearch): Work<void> {
    const { file, scan, path } = this;
    const { header, clock, timeline } = scan;
    yield* this.scanAll();
    scan.kernelNames.addAll(this.store.finish());
    const waits = (this.waits = new Waits(scan, this.store));
    const kernelId = timeline.kernel?.buildId ?? header.buildIds.get(KERNEL_PATH) ?? null;
    const until = recordedUntil(file, scan);
    const files = new ImportedFiles();
    const history = yield* this.history(files, kernelId, places.search, until);
    const isMonotonic = header.events.all.every((event) => event.usesMonotonicClock);
    const first: CaptureEvent[] = [
      { ...this.start(history, until), events: waits.events },
      { type: 'name', time: 0, pid: 0, tid: 0, name: 'swapper', exec: false },
    ];
    this.unread = inBatches(first, files.events, history, [
      ...(yield* findJitNames(
        history,
        { ...places, writtenAt: until },
        isMonotonic ? clock.epoch : 'other-clock',
      )),
      ...scan.kernelNames.events(timeline.kernel, kernelId),
      ...notesOn(scan, waits, path),
      { type: 'lost', time: 0, count: timeline.lost },
      { type: 'end', time: clock.duration, reason: 'It was recorded by perf.' },
    ]);
  }

  private history(
    files: ImportedFiles,
    kernelId: string | null,
    search: FileSearch,
    until: number,
  ): Work<Iterable<CaptureEvent>> {
    const { header, clock, timeline } = this.scan;
    // On another machine every file is a copy, whose age says nothing.
    const olderThan = header.host === hostname() ? until : undefined;
    // A copy of the recording is newer than it, but perf's clock counts from the machine's boot.
    const began = Date.now() - 1000 * uptime() + Number(clock.epoch) / 1e6;
    const since = olderThan && Math.min(olderThan - clock.duration / 1e6, began);
    const identify = (mapping: ReportedMapping): number | undefined => {
      const { path, inode } = mapping;
      if (path === VDSO) return files.idOf(path, vdsoIdentity(header, kernelId, mapping));
      const buildId =
        mapping.buildId ??
        header.buildIds.get(path) ??
        header.buildIds.get(withoutDeletedMark(path)) ??
        null;
      if (buildId !== null) return files.idOf(path, { buildId });
      const untouched = since && inode ? { inode: String(inode), since } : undefined;
      return files.idOf(path, { buildId, olderThan, untouched });
    };
    return timeline.events(clock, identify, (events) => withInnerFiles(events, files, search));
  }

  private start(history: Iterable<CaptureEvent>, ended: number): EventOf<'start'> {
    const { header, parsers, clock, timeline } = this.scan;
    const sampled = parsers.filter(Boolean);
    const first = sampled.at(0)?.event;
    const stackBytes = Math.max(0, ...sampled.map(({ event }) => event.stackBytes));
    return {
      type: 'start',
      arch: this.scan.arch?.name ?? 'x86-64',
      backend: 'perf.data',
      startedAt: new Date(ended - clock.duration / 1e6).toISOString(),
      kernelRelease: header.kernelRelease,
      pid: firstToMap(history),
      command: header.command,
      frequency: first?.frequency ?? 0,
      stackBytes: Math.min(stackBytes, LARGEST_STACK_COPY),
      kernel: timeline.kernel !== undefined,
      chainLimit: first?.chainLimit || DEFAULT_CHAIN_LIMIT,
    };
  }

  get sampleCount(): number {
    return this.store.count + (this.waits?.gapCount ?? 0);
  }

  readNew(): CaptureEvent[] | undefined {
    return this.unread();
  }

  samples(): SampleStream {
    const { parsers, clock } = this.scan;
    const sampled = parsers.filter(Boolean);
    const numbers = parsers.map((parser) => sampled.indexOf(parser));
    const own = this.store.stream(parsers, numbers, clock);
    return this.waits?.weigh(own) ?? own;
  }

  image(): undefined {
    return undefined;
  }

  everyByte(): Generator<Uint8Array> | undefined {
    return this.parts.length > 0 ? undefined : everyByteOf(this.file.fd);
  }

  close(): void {
    this.store.close();
    for (const file of [this.file, ...this.opened]) file.close();
  }
}
