/** An ELF core, read in place: each thread is one sample. docs/perf-data.md says what is read. */
import { fstatSync } from 'node:fs';
import { hex } from '../../bytes/addresses.ts';
import { SliceSource, type ByteSource, type FileSource } from '../../bytes/byte-source.ts';
import { PT, readElfHeader, readSegments, type Segment } from '../../elf/elf-headers.ts';
import { readNotes } from '../../elf/notes.ts';
import { ProcessMemory } from '../../process/process-memory.ts';
import { everyByteOf, type CaptureSource } from '../../process/samples/capture-source.ts';
import type { CaptureEvent, EventOf } from '../../process/samples/events.ts';
import { RegisterAbi, Sample, type SampleStream } from '../../process/samples/sample.ts';
import { UserError } from '../../support/errors.ts';
import { Budget, limitFor, RATIOS } from '../../support/limits.ts';
import { signalName } from '../../support/process-text.ts';
import { grouped } from '../../support/text.ts';
import type { Work } from '../../support/work.ts';
import { findJitNames, type JitSearch } from '../imported/jit-names.ts';
import { CoreMappings } from './mappings.ts';
import { CoreNotes } from './notes.ts';
import { threadStateOf } from './thread-states.ts';

/** Regions of memory are numbered from here, clear of the binaries. */
const FIRST_REGION = 2 ** 30;
const DUMP_AGAIN = 'Copy it again, or dump again with `ulimit -c unlimited` and room on the disk.';

export class CoreReader implements CaptureSource {
  readonly path: string;
  readonly damage: string[] = [];
  private readonly file: FileSource;
  private readonly notes: CoreNotes;
  private readonly loads: Segment[];
  private readonly pid: number;
  private readonly start: EventOf<'start'>;
  private readonly images = new Map<number, ByteSource>();
  private unread: CaptureEvent[] = [];

  constructor(file: FileSource) {
    this.path = file.name;
    this.file = file;
    const header = readElfHeader(file);
    const segments = readSegments(file, header);
    this.loads = segments
      .filter(({ type }) => type === PT.LOAD)
      .sort((a, b) => Number(a.address - b.address));
    this.notes = new CoreNotes(header.machine);
    this.readNotes(segments);
    this.pid = this.notes.pid || this.notes.threads[0].tid;
    this.start = {
      type: 'start',
      arch: header.machine,
      backend: 'core',
      startedAt: fstatSync(file.fd).mtime.toISOString(),
      kernelRelease: '',
      pid: this.pid,
      command: [this.notes.command],
      frequency: 0,
      stackBytes: 0,
      kernel: false,
      chainLimit: 0,
      events: [{ name: 'threads', unit: 'count', hasChain: false, stack: 'memory', stackBytes: 0 }],
    };
  }

  private readNotes(segments: Segment[]): void {
    const { file, notes, path } = this;
    const size = segments.reduce((end, s) => Math.max(end, s.fileSize && s.offset + s.fileSize), 0);
    const cut = `${path} is truncated: it should have ${grouped(size)} bytes, and has ${grouped(file.size)}.`;
    const budget = new Budget(limitFor(RATIOS.rereading, file.size), path);
    for (const { type, offset, fileSize } of segments) {
      if (type !== PT.NOTE) continue;
      if (offset + fileSize > file.size) {
        throw new UserError(`${cut} Its list of threads is among what is missing.`, DUMP_AGAIN);
      }
      budget.spend(fileSize);
      for (const note of readNotes(file.cursor(offset, fileSize), path)) notes.add(note);
    }
    if (notes.threads.length === 0) {
      throw new UserError(`${path} describes no thread.`, 'Name the core of a Linux process.');
    }
    if (size > file.size) this.damage.push(`${cut} Stacks end where it does. ${DUMP_AGAIN}`);
  }

  *index(places: JitSearch): Work<void> {
    const { notes, pid } = this;
    const memory = new ProcessMemory();
    const regions = this.regions();
    for (const region of regions) memory.add(region, this);
    const found = new CoreMappings(notes, this.loads, memory, pid);
    const [mappings, { vdso }] = [found.events(places.search), found];
    const vdsoBytes = memory.regions.find(({ start }) => start === vdso?.address)?.bytes;
    if (vdso && vdsoBytes) {
      this.images.set(vdso.image, vdsoBytes);
      mappings.push({ type: 'embedding', image: vdso.image, size: vdsoBytes.size });
    }
    if (notes.files.length === 0) {
      const text = `${this.path} does not list its mapped files, so shared libraries are not known.`;
      mappings.push({ type: 'note', text });
    }
    const [{ signal }] = notes.threads;
    const cause = signalName(signal);
    const { name } = notes;
    this.unread = [
      this.start,
      ...notes.threads.map(
        ({ tid }) => ({ type: 'name', time: 0, pid, tid, name, exec: false }) as const,
      ),
      ...notes.threads.map((thread) => threadStateOf(thread, this.start.arch, memory)),
      ...regions,
      ...mappings,
      ...(yield* findJitNames(mappings, places, 'snapshot')),
      { type: 'end', time: 0, reason: `It was dumped${cause ? ` on ${cause}` : ''}.` },
    ];
  }

  /** What each segment holds, and what it leaves out. */
  private regions(): EventOf<'memory'>[] {
    const { file, images } = this;
    return this.loads.flatMap(({ address, offset, fileSize, memorySize }, index) => {
      const held = Math.max(0, Math.min(fileSize, memorySize, file.size - offset));
      const image = FIRST_REGION + index;
      images.set(image, new SliceSource(this.path, file, offset, held));
      const parts: EventOf<'memory'>[] = [
        { type: 'memory', start: hex(address), size: held, image },
        {
          type: 'memory',
          start: hex(BigInt.asUintN(64, address + BigInt(held))),
          size: memorySize - held,
        },
      ];
      return parts.filter(
        ({ start, size }) => size > 0 && Number.isSafeInteger(Number(start) + size),
      );
    });
  }

  get sampleCount(): number {
    return this.notes.threads.length;
  }

  readNew(): CaptureEvent[] | undefined {
    return this.unread.length > 0 ? this.unread.splice(0) : undefined;
  }

  samples(): SampleStream {
    const sample = Object.assign(new Sample(), { pid: this.pid, abi: RegisterAbi.bits64 });
    return {
      at: (index) => {
        const { tid, registers } = this.notes.threads[index];
        return Object.assign(sample, { index, tid, registers });
      },
    };
  }

  image(id: number, size: number, name: string): ByteSource | undefined {
    const bytes = this.images.get(id);
    return bytes && new SliceSource(name, bytes, 0, size);
  }

  everyByte(): Generator<Uint8Array> {
    return everyByteOf(this.file.fd);
  }

  close(): void {
    this.file.close();
  }
}
