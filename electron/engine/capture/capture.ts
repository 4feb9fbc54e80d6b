import { architectureOf, type Architecture } from '../arch/architecture.ts';
import { toModuleOffset, type Hex } from '../binary/addresses.ts';
import { UserError } from '../support/errors.ts';
import { counted } from '../support/text.ts';
import { FileSearch } from '../symbols/file-search.ts';
import type { CaptureEvent, EventOf } from './file/events.ts';
import { CaptureReader } from './file/reader.ts';
import { SampleStream } from './file/sample-stream.ts';
import { Modules } from './modules.ts';
import { Processes } from './processes.ts';
import type { Sample } from './sample.ts';

export function lostSamplesWarning(count: number): string {
  return `${counted(count, 'sample')} lost: the kernel's buffers filled. Lower -F or --stack-size, or raise \`ulimit -l\`.`;
}

/** An open capture: the evidence, with nothing concluded from it yet. */
export class Capture {
  readonly start: EventOf<'start'>;
  readonly arch: Architecture;
  readonly modules: Modules;
  readonly processes = new Processes();
  readonly reader: CaptureReader;
  /** Null while it is being recorded, or if the recorder was killed. */
  end: EventOf<'end'> | null = null;
  lost = 0;
  private readonly notes: string[] = [];
  private lookups: SampleStream | undefined;

  constructor(path: string, search = new FileSearch(), name = path) {
    this.reader = new CaptureReader(path, name);
    const events = this.reader.readNew();
    const start = events.at(0);
    if (start?.type !== 'start') {
      this.reader.close();
      throw new UserError(
        `${name} is cut short or damaged before its first record, so it holds nothing to show.`,
        'Copy it again, or record anew.',
      );
    }
    this.start = start;
    this.arch = architectureOf(start.arch);
    this.modules = new Modules(this.reader, search);
    for (const event of events) this.apply(event);
  }

  get sampleCount(): number {
    return this.reader.sampleCount;
  }

  samples(): SampleStream {
    return new SampleStream(this.reader, this.arch, this.start.stackBytes);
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
    for (const event of this.reader.readNew()) this.apply(event);
  }

  /** All that a reader of the profile should know. Modules speak once they have been used. */
  warnings(isRecording = false): string[] {
    const unfinished = `${this.reader.path} is truncated: it has no end record, so its recorder was killed or is still running. What it holds is shown.`;
    return [
      ...this.reader.damage,
      ...(this.end || isRecording ? [] : [unfinished]),
      ...(this.lost > 0 ? [lostSamplesWarning(this.lost)] : []),
      ...this.notes,
      ...this.modules.all.flatMap((module) => module.warnings),
    ];
  }

  close(): void {
    this.reader.close();
    for (const module of this.modules.all) module.close();
  }

  private apply(event: CaptureEvent): void {
    switch (event.type) {
      case 'fork':
        return this.processes.fork(event);
      case 'name':
        return this.processes.rename(event);
      case 'mapping': {
        const mapping = this.modules.toMapping(event);
        const isExact = mapping.start < mapping.end && Number.isSafeInteger(mapping.end);
        if (isExact) this.processes.spaceAt(event.pid, event.time).add(mapping);
        return;
      }
      case 'image':
        return this.modules.addImage(event);
      case 'digest':
        return this.modules.amendImage(event.image, { sha256: event.sha256 });
      case 'embedding':
        return this.modules.amendImage(event.image, { embeddedSize: event.size });
      case 'kernel-symbol': {
        const { kernel } = this.modules;
        const offset = (address: Hex): number => toModuleOffset(BigInt(address), kernel.base);
        return kernel.addSymbol(event.name, offset(event.start), offset(event.end));
      }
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
