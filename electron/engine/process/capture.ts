import { architectureOf } from '../arch/architectures.ts';
import type { Architecture } from '../arch/rules/architecture.ts';
import { toModuleOffset, type Hex } from '../bytes/addresses.ts';
import { lastAtOrBefore } from '../support/columns.ts';
import { UserError } from '../support/errors.ts';
import { requireHeap } from '../support/heap.ts';
import { forSurface } from '../support/surface.ts';
import { counted } from '../support/text.ts';
import { finish, type Work } from '../support/work.ts';
import { FileSearch } from '../symbols/search/file-search.ts';
import { cpuSecondsOf, hasMostlyWaited, timeWarnings, type CpuSeconds } from './cpu-account.ts';
import { EventLog } from './event-log.ts';
import { CaptureReader } from './file/reader.ts';
import { KeptCode } from './kept-code.ts';
import { Modules } from './modules.ts';
import type { JitModule } from './modules/jit-module.ts';
import { ProcessMemory } from './process-memory.ts';
import { Processes } from './processes.ts';
import { KeptObjects, KeptRuntime } from './runtime/kept-runtime.ts';
import type { CaptureSource } from './samples/capture-source.ts';
import type { CaptureEvent, EventOf, SampledEvent } from './samples/events.ts';
import type { Sample, SampleStream } from './samples/sample.ts';

export function lostSamplesWarning(count: number, backend?: string, isCounted = false): string {
  const lost = `${counted(count, 'sample')} lost: the kernel's buffers filled`;
  if (backend === 'perf.data') return `${lost}. Give perf record a lower -F or a larger -m.`;
  const rate = forSurface({ command: '-F', window: 'Samples a second' });
  if (backend === 'ptrace')
    return `${counted(count, 'sample')} lost: the recorder fell behind. Lower ${rate}.`;
  if (isCounted) return `${lost}. Raise ${forSurface({ command: '-c', window: 'One sample in' })}.`;
  if (backend === 'ebpf') return `${lost}, or walks took over half of a CPU. Lower ${rate}.`;
  const copy = forSurface({ command: '--stack-size', window: 'Stack bytes' });
  return `${lost}, or its timer could not keep up. Lower ${rate} or ${copy}, or raise \`ulimit -l\`.`;
}

/** A reader that is ours to close is closed on failure. */
function readFirstEvents(
  reader: CaptureSource,
  isOwn: boolean,
): [EventOf<'start'>, CaptureEvent[]] {
  try {
    let events = reader.readNew();
    while (events?.length === 0) events = reader.readNew();
    const start = events?.at(0);
    if (events && start?.type === 'start') return [start, events];
    throw new UserError(
      `${reader.path} is cut short or damaged before its first record, so it holds nothing to show.`,
      'Copy it again, or record anew.',
    );
  } catch (error) {
    if (isOwn) reader.close();
    throw error;
  }
}

/** An open capture: the evidence, with nothing concluded from it yet. */
export class Capture {
  readonly start: EventOf<'start'>;
  readonly arch: Architecture;
  readonly modules: Modules;
  readonly processes = new Processes();
  /** Empty unless it is of a core. */
  readonly memory = new ProcessMemory();
  /** By `Sample.labelSet`. */
  readonly labelSets = new Map<number, [key: string, value: string][]>();
  readonly reader: CaptureSource;
  /** What was sampled, and what its samples hold. `Sample.event` is an index into it. */
  readonly sampled: SampledEvent[];
  /** All that the file says besides its samples. */
  readonly history = new EventLog();
  /** Null while it is being recorded, or if the recorder was killed. */
  end: EventOf<'end'> | null = null;
  lost = 0;
  /** Undefined unless it is a wall-clock profile that has ended. */
  idleThreads: Set<number> | undefined;
  private readonly notes: string[] = [];
  private readonly sentObjects = new KeptObjects();
  private readonly jits = new Map<number, JitModule>();
  private cpuTime: EventOf<'cpu-time'> | undefined;
  private lookups: SampleStream | undefined;

  /**
   * A path is that of a capture in our own format, and is read at once. `openCapture` takes the other
   * formats too, and reads in steps: it gives a reader, and leaves the rest to `catchUp`.
   */
  constructor(source: string | CaptureSource, search = new FileSearch()) {
    this.reader = typeof source === 'string' ? new CaptureReader(source) : source;
    const [start, events] = readFirstEvents(this.reader, typeof source === 'string');
    this.start = start;
    this.arch = architectureOf(start.arch);
    const { stackBytes } = start;
    this.sampled = start.events ?? [
      { name: 'cpu-clock', unit: 'nanoseconds', hasChain: true, stack: 'copy', stackBytes },
    ];
    this.modules = new Modules(this.reader, search);
    try {
      for (const event of events) this.apply(event);
      if (typeof source === 'string') this.refresh();
    } catch (error) {
      if (typeof source === 'string') this.close();
      throw error;
    }
  }

  /** Never empty, though an import without samples has no event of its own. */
  get events(): Pick<SampledEvent, 'name' | 'unit'>[] {
    const events = (this.isSnapshot ? this.sampled.slice(0, 1) : this.sampled)
      .filter(({ partOf, isGap }) => partOf === undefined && !isGap)
      .map(({ name, unit }) => ({ name, unit }));
    return events.length > 0 ? events : [{ name: 'events', unit: 'count' }];
  }

  /** It has one sample of each thread, as a core does. */
  get isSnapshot(): boolean {
    return this.start.backend !== 'perf.data' && this.sampled.at(0)?.name === 'threads';
  }

  /** Its samples stand for waiting as well as for running. */
  get hasStates(): boolean {
    return this.sampled.some(({ state }) => state !== undefined);
  }

  get sampleCount(): number {
    return this.reader.sampleCount;
  }

  /** Without the gaps, which come last. */
  get takenCount(): number {
    const { sampled, sampleCount } = this;
    if (!sampled.some(({ isGap }) => isGap)) return sampleCount;
    const isGapAt = (index: number): number => (sampled[this.sampleAt(index).event].isGap ? 1 : 0);
    return lastAtOrBefore(sampleCount, isGapAt, 0) + 1;
  }

  /** Null for an import, and for a capture whose recorder did not measure it. */
  get cpuSeconds(): CpuSeconds | null {
    return this.cpuTime ? cpuSecondsOf(this.cpuTime) : null;
  }

  get hasMostlyWaited(): boolean {
    return this.cpuTime !== undefined && !this.hasStates && hasMostlyWaited(this.cpuTime);
  }

  samples(): SampleStream {
    const stream = this.reader.samples(this.arch, this.start);
    if (!this.sampled.some(({ stack }) => stack === 'memory')) return stream;
    return { at: (index) => this.memory.withStack(stream.at(index), this.arch) };
  }

  /** Valid until the next call. */
  sampleAt(index: number): Sample {
    const count = this.sampleCount;
    if (index < count) return (this.lookups ??= this.samples()).at(index);
    throw new UserError(
      `There is no sample ${index}: ${this.reader.path} has ${counted(count, 'sample')}.`,
      count > 0 ? `Choose one from 0 to ${count - 1}.` : 'Record while the process is busy.',
    );
  }

  /** Takes in what a running recorder has added. */
  refresh(): void {
    finish(this.catchUp());
  }

  *catchUp(): Work<void> {
    const { reader } = this;
    for (let events = reader.readNew(); events; events = reader.readNew()) {
      for (const event of events) this.apply(event);
      yield reader.progress ?? 1;
    }
  }

  /** Why a part of the file is missing. */
  losses(isRecording = false): string[] {
    const unfinished = `${this.reader.path} is truncated: it has no end record, so its recorder was killed, ran out of space or is still running. What it holds is shown.`;
    return [...this.reader.damage, ...(this.end || isRecording ? [] : [unfinished])];
  }

  /** What the file itself has to say of its shortcomings. */
  warnings(isRecording = false): string[] {
    return [
      ...this.losses(isRecording),
      ...(this.lost > 0
        ? [lostSamplesWarning(this.lost, this.start.backend, this.start.frequency === 0)]
        : []),
      ...(this.cpuTime ? timeWarnings(this.cpuTime, this.start, this.lost) : []),
      ...this.notes,
    ];
  }

  close(): void {
    this.reader.close();
    for (const module of this.modules.all) module.close();
  }

  private addMapping(event: EventOf<'mapping'>): void {
    if (this.processes.isRepeat(event)) return;
    const mapping = this.modules.toMapping(
      this.history.addMapping(event),
      Number(event.start),
      Number(event.end),
    );
    const isExact = mapping.start < mapping.end && Number.isSafeInteger(mapping.end);
    if (isExact) this.processes.spaceFor(event).add(event.time, mapping);
  }

  /** Takes in one of its own events, or one that was worked out from another file. */
  apply(event: CaptureEvent): void {
    requireHeap(this.reader.path, 8);
    if (event.type === 'mapping') return this.addMapping(event);
    this.history.add(event);
    switch (event.type) {
      case 'fork':
        return this.processes.fork(event);
      case 'name':
        return this.processes.rename(event);
      case 'image':
      case 'file':
        return this.modules.addImage({ ...event });
      case 'kept':
        return this.modules.addKept(event);
      case 'bundled':
        return this.modules.addBundled(event);
      case 'frames':
        return this.modules.addFrames(event);
      case 'memory':
        return this.memory.add(event, this.reader);
      case 'jit-source': {
        if (this.jits.has(event.id)) return;
        const module = this.modules.addJit(event);
        const { jits } = this.processes.spaceFor(event);
        // A jitdump knows when its code was there, and so goes before a perf map.
        jits.splice(event.format === 'jitdump' ? 0 : jits.length, 0, module);
        this.jits.set(event.id, module);
        return;
      }
      case 'jit-code':
        return this.jits.get(event.source)?.add(event);
      case 'code': {
        const space = this.processes.spaceFor({ pid: event.pid, time: event.seen });
        return (space.code ??= new KeptCode()).add(event);
      }
      case 'runtime': {
        const runtime = new KeptRuntime(event, this.modules.ofImage(event.image), this.sentObjects);
        return void this.processes.spaceFor(event).runtimes.push(runtime);
      }
      case 'runtime-object': {
        const { later } = event;
        if (later === undefined) return this.sentObjects.add(event);
        const { runtimes } = this.processes.spaceFor({ pid: later.pid, time: later.seen });
        return runtimes.find(({ language }) => language === later.language)?.later.add(event);
      }
      case 'script':
        return void this.modules.scriptFiles.set(event.path, event.text);
      case 'digest':
        return this.modules.amendImage(event.image, { sha256: event.sha256 });
      case 'embedding':
        return this.modules.amendImage(event.image, { embeddedSize: event.size });
      case 'kernel-symbol': {
        const { kernel } = this.modules;
        const offset = (address: Hex): number => toModuleOffset(BigInt(address), kernel.base);
        return kernel.addSymbol(event.name, offset(event.start), offset(event.end));
      }
      case 'labels':
        return void this.labelSets.set(event.id, event.pairs);
      case 'label-source':
        if (event.used === null || !event.agree)
          this.notes.push(`Labels of ${event.path}: ${event.text}`);
        return;
      case 'cpu-time':
        this.cpuTime = event;
        return;
      case 'idle-threads':
        this.idleThreads = new Set(event.tids);
        return;
      case 'lost':
        this.lost += event.count;
        return;
      case 'note':
        this.notes.push(event.text);
        return;
      case 'end':
        this.end = event;
        return;
    }
  }
}
