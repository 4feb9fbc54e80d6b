/**
 * The records of a perf.data that say what the processes were: mappings, names, forks, losses.
 *
 * Follows perf_event_open(2), "MMAP layout".
 */
import { hex, WORD_RANGE } from '../../bytes/addresses.ts';
import type { Cursor } from '../../bytes/cursor.ts';
import { VDSO, withoutDeletedMark, type ReportedMapping } from '../../linux/mapped-paths.ts';
import { areExact, Occurrences } from '../../process/event-log.ts';
import type { CaptureEvent, EventOf } from '../../process/samples/events.ts';
import { Column, sortedOrder } from '../../support/columns.ts';
import { memoized } from '../../support/memoized.ts';
import type { Work } from '../../support/work.ts';
import type { ImportedFiles } from '../imported/imported-files.ts';
import {
  isUserMode,
  readLostCount,
  readMapping,
  readName,
  readTask,
  RecordType,
} from '../perf-events/records.ts';
import { BEFORE_START, type Clock } from './clock.ts';

const MISC_MMAP_DATA = 1 << 13;
/** perf made the fork up, for a process that was already running with mappings of its own. */
const MISC_FORK_EXEC = 1 << 13;
const MISC_FILTERED_OUT = 1 << 15;
export const KERNEL_PATH = '[kernel.kallsyms]';

/** Where a mapping's path begins, counted from its offset. */
const PATH_AT = { [RecordType.mmap]: 8, [RecordType.mmap2]: 40 };
const ENTRIES_PER_STEP = 4096;

type MappingEvent = EventOf<'mapping'>;
/** Records that map the same content share this, wherever they put it. */
interface Code {
  type: 'code';
  reported?: ReportedMapping;
  event?: MappingEvent;
}
type Entry = EventOf<'fork'> | EventOf<'name'> | Code;

export class Timeline {
  /** The kernel's own code. Its path ends with a symbol, and its offset is that one's address. */
  kernel: ReportedMapping | undefined;
  wasThrottled = false;
  /** The ids of processes, as opposed to those of their further threads. */
  readonly pids = new Set<number>();
  private readonly entries: Entry[] = [];
  private readonly times = new Column(Float64Array);
  private readonly occurrences = new Occurrences();
  private readonly codeOf = memoized<Code, string>(() => ({ type: 'code' }));
  private lostRecords = 0;
  private lostSamples = 0;

  add(type: number, misc: number, body: Cursor, time: number): void {
    if (type === RecordType.mmap || type === RecordType.mmap2) {
      if (misc & MISC_MMAP_DATA) return;
      if (isUserMode(misc)) return this.addMapping(type, misc, body, time);
      const mapping = readMapping(body, misc, type);
      if (mapping.path.startsWith(KERNEL_PATH)) this.kernel ??= mapping;
    } else if (type === RecordType.comm) {
      this.push({ type: 'name', time, ...readName(body, misc) }, time);
    } else if (type === RecordType.fork) {
      const isReal = time !== BEFORE_START && !(misc & MISC_FORK_EXEC);
      const task = readTask(body);
      this.pids.add(task.pid);
      if (isReal) this.push({ type: 'fork', time, ...task }, time);
    } else if (type === RecordType.lost) this.lostRecords += readLostCount(body);
    else if (type === RecordType.throttle) this.wasThrottled = true;
    else if (type === RecordType.lostSamples && !(misc & MISC_FILTERED_OUT)) {
      this.lostSamples += body.size64();
    }
  }

  private push(entry: Entry, time: number, pid = 0, start = 0, end = 0): void {
    this.entries.push(entry);
    this.times.push(time);
    this.occurrences.add(pid, start, end);
  }

  private addMapping(type: number, misc: number, body: Cursor, time: number): void {
    const { position } = body;
    const pid = body.u32();
    this.pids.add(pid);
    const start = body.skip(4).u32() + body.u32() * WORD_RANGE;
    const end = start + body.u32() + body.u32() * WORD_RANGE;
    const rest = body.rest();
    const bytes = Buffer.from(rest.buffer, rest.byteOffset, rest.length);
    const content = bytes.toString('latin1', 0, rest.indexOf(0, PATH_AT[type]) + 1);
    // A 32-bit process has a vDSO of its own.
    const key = `${type} ${misc} ${start < WORD_RANGE} ${content}`;
    const code: Code = areExact(start, end) ? this.codeOf(key) : { type: 'code' };
    body.position = position;
    code.reported ??= readMapping(body, misc, type);
    this.push(code, time, pid, start, end);
  }

  /** Of the mappings so far, until `events` has been called. */
  *paths(): Generator<string> {
    for (const entry of this.entries)
      if (entry.type === 'code' && entry.reported) yield entry.reported.path;
  }

  /** perf ends by repeating, for each event, the losses that the kernel announced as it went. */
  get lost(): number {
    return Math.max(this.lostRecords, this.lostSamples);
  }

  /** In order of time. They are made as they are read, and can be read more than once. */
  *events(
    clock: Clock,
    identify: (mapping: ReportedMapping) => ReturnType<ImportedFiles['idOf']>,
    amend: (mappings: MappingEvent[]) => MappingEvent[],
  ): Work<Iterable<CaptureEvent>> {
    const { entries, occurrences } = this;
    const times = this.times.view();
    const order = sortedOrder(times);
    const [codes, events]: [Code[], MappingEvent[]] = [[], []];
    for (let at = 0; at < order.length; at++) {
      if (at % ENTRIES_PER_STEP === 0) yield 1;
      const entry = entries[order[at]];
      if (entry.type !== 'code' || entry.reported === undefined) continue;
      codes.push(entry);
      events.push(eventOf(entry.reported, identify(entry.reported)));
      entry.reported = undefined;
    }
    amend(events).forEach((event, index) => (codes[index].event = event));
    return {
      *[Symbol.iterator]() {
        for (const index of order) {
          const [entry, time] = [entries[index], clock.sinceStart(times[index])];
          if (entry.type !== 'code') yield { ...entry, time };
          else if (entry.event) yield occurrences.eventAt(index, time, entry.event);
        }
      },
    };
  }
}

function eventOf({ start, end, offset, path }: ReportedMapping, image?: number): MappingEvent {
  return {
    type: 'mapping',
    time: 0,
    pid: 0,
    start: hex(start),
    end: hex(BigInt.asUintN(64, end)),
    offset: hex(path === VDSO ? 0 : offset),
    path: withoutDeletedMark(path),
    image,
  };
}
