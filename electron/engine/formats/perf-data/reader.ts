/**
 * A perf.data, read in place. docs/perf-data.md says what is read.
 *
 * Follows perf's description of the file:
 * https://github.com/torvalds/linux/blob/master/tools/perf/Documentation/perf.data-file-format.txt
 */
import { hostname, uptime } from 'node:os';
import type { FileSource } from '../../bytes/byte-source.ts';
import { VDSO, withoutDeletedMark, type ReportedMapping } from '../../linux/mapped-paths.ts';
import { runningKernelBuildId, runningVdso } from '../../linux/running-kernel.ts';
import {
  everyByteOf,
  inBatches,
  type CaptureSource,
} from '../../process/samples/capture-source.ts';
import type { CaptureEvent, EventOf } from '../../process/samples/events.ts';
import { LARGEST_STACK_COPY, type SampleStream } from '../../process/samples/sample.ts';
import { FormatError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import type { FileSearch } from '../../symbols/search/file-search.ts';
import { withInnerFiles } from '../imported/hidden-code.ts';
import { ImportedFiles } from '../imported/imported-files.ts';
import { findJitNames, type JitSearch } from '../imported/jit-names.ts';
import { notesOn } from './notes.ts';
import { visitRecords } from './record-stream.ts';
import { recordedUntil } from './recording-time.ts';
import type { SampleStore } from './sample-store.ts';
import { Scan } from './scan.ts';
import { KERNEL_PATH } from './timeline.ts';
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
  private readonly scan: Scan;
  private waits: Waits | undefined;
  private unread = inBatches();

  constructor(file: FileSource) {
    this.path = file.name;
    this.file = file;
    this.scan = new Scan(file);
    this.store = this.scan.store;
  }

  *index(places: JitSearch): Work<void> {
    const { file, scan, path } = this;
    const { header, clock, timeline } = scan;
    const isWhole = yield* visitRecords(
      file,
      header.data,
      this.store,
      scan.visit.bind(scan),
      scan.visitRun.bind(scan),
    );
    if (!isWhole && !header.isPipe) {
      throw new FormatError(path, header.data.end, 'its last record is cut short');
    }
    if (header.isPipe && (!isWhole || scan.mayBeCut)) {
      const verdict = isWhole
        ? 'may be truncated: it does not end as a recording does'
        : 'is truncated: it ends within a record';
      this.damage.push(`${path} ${verdict}. What it holds is shown; for the rest, copy it again.`);
    }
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
    // A kernel has one 64-bit vDSO, so the kernel's build id vouches for it too.
    const isThisKernel = kernelId === runningKernelBuildId();
    const vdsoId = header.buildIds.get(VDSO) ?? (isThisKernel ? runningVdso()?.buildId : null);
    // On another machine every file is a copy, whose age says nothing.
    const olderThan = header.host === hostname() ? until : undefined;
    // A copy of the recording is newer than it, but perf's clock counts from the machine's boot.
    const began = Date.now() - 1000 * uptime() + Number(clock.epoch) / 1e6;
    const since = olderThan && Math.min(olderThan - clock.duration / 1e6, began);
    const identify = ({ path, buildId, start, inode }: ReportedMapping): number | undefined => {
      if (path === VDSO) return files.idOf(path, { buildId: (start >= 2 ** 32 && vdsoId) || null });
      buildId ??=
        header.buildIds.get(path) ?? header.buildIds.get(withoutDeletedMark(path)) ?? null;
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
      arch: header.arch.name,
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

  everyByte(): Generator<Uint8Array> {
    return everyByteOf(this.file.fd);
  }

  close(): void {
    this.store.close();
    this.file.close();
  }
}
