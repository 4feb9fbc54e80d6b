/** Writes any capture as one file that needs no other. docs/capture-format.md has the events. */
import { hex } from '../../bytes/addresses.ts';
import { readUncached, SliceSource, type ByteSource } from '../../bytes/byte-source.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import type { Capture } from '../../process/capture.ts';
import { IMAGE_BLOCK_BYTES } from '../../process/file/chunks.ts';
import { CAPTURE_MODE, CaptureWriter } from '../../process/file/writer.ts';
import { FileModule } from '../../process/modules/module.ts';
import type { CaptureEvent, EventOf } from '../../process/samples/events.ts';
import { Replay } from '../../replay/replay.ts';
import { SampleWalk } from '../../replay/sample-walk.ts';
import { UserError } from '../../support/errors.ts';
import { OutputFile } from '../../support/output-file.ts';
import { stage, type Work } from '../../support/work.ts';
import type { Site, Sites } from '../../unwind/sites.ts';
import { UNWINDERS } from '../../unwind/unwinders.ts';
import { ReadMemory } from './read-memory.ts';

/** Debug files and memory are numbered from here, clear of the binaries. */
const FIRST_EXTRA_IMAGE = 2 ** 30;
const SAMPLES_PER_STEP = 64;
const SITES_PER_STEP = 64;
const EVENTS_PER_STEP = 1024;
/** These refer to bytes in the original, or are written in their own turn. */
const NOT_COPIED = new Set(['start', 'end', 'embedding', 'kept', 'bundled', 'frames']);

function isCopied(event: CaptureEvent): boolean {
  return event.type === 'memory' ? event.image === undefined : !NOT_COPIED.has(event.type);
}

class Bundler {
  private readonly capture: Capture;
  private readonly writer: CaptureWriter;
  private nextImage = FIRST_EXTRA_IMAGE;

  constructor(capture: Capture, file: OutputFile) {
    this.capture = capture;
    this.writer = new CaptureWriter(file, capture.start);
  }

  *run(): Work<void> {
    const { capture, writer } = this;
    // A recording may go on meanwhile, and samples after these would need events that are not here.
    const count = capture.sampleCount;
    for (const text of capture.losses()) writer.addEvent({ type: 'note', text });
    yield* this.addHistory();
    const [replay, memory] = [new Replay(capture), new ReadMemory()];
    capture.memory.onRead = (region, start, end) => memory.add(region, start, end);
    try {
      yield* stage(this.walkAll(count, replay), 0, 0.3);
    } finally {
      capture.memory.onRead = undefined;
    }
    // The samples go last, so that a bundle which is cut short has the files for those it holds.
    yield* stage(this.addMemory(memory), 0.3, 0.35);
    yield* stage(this.addModules(replay.sites), 0.35, 0.85);
    yield* stage(this.addSamples(count), 0.85, 1);
    writer.finish(capture.end?.time ?? 0, capture.end?.reason ?? 'Its recording was unfinished.');
  }

  private *addHistory(): Work<void> {
    const { history } = this.capture;
    let left = history.length;
    for (const event of history) {
      if (isCopied(event)) this.writer.addEvent(event);
      if (--left === 0) return;
      if (left % EVENTS_PER_STEP === 0) yield 0;
    }
  }

  private *walkAll(count: number, replay: Replay): Work<void> {
    const walks = UNWINDERS.map((name) => new SampleWalk(replay, name));
    const stream = this.capture.samples();
    for (let index = 0; index < count; index++) {
      const sample = stream.at(index);
      for (const walk of walks) walk.runOn(sample);
      if (index % SAMPLES_PER_STEP === 0) yield index / count;
    }
  }

  private *addSamples(count: number): Work<void> {
    const { reader, arch, start } = this.capture;
    const stream = reader.samples(arch, start);
    for (let index = 0; index < count; index++) {
      this.writer.addSample(stream.at(index));
      if (index % SAMPLES_PER_STEP === 0) yield index / count;
    }
  }

  private *addMemory(memory: ReadMemory): Work<void> {
    for (const { region, start, end } of memory.ranges()) {
      const [image, size] = [this.nextImage++, end - start];
      const { bytes } = region;
      yield* this.embed(image, new SliceSource(bytes.name, bytes, start - region.start, size));
      this.writer.addEvent({ type: 'memory', start: hex(start), size, image });
    }
  }

  private *addModules(sites: Sites): Work<void> {
    const byModule = new Map<FileModule, Site[]>();
    // No frame is in a binary that was refused for a mapping, yet it is needed to say why.
    for (const module of this.capture.modules.all) {
      if (module instanceof FileModule && module.hasMisfit) byModule.set(module, []);
    }
    for (const site of sites.all) {
      const { module } = site;
      if (module instanceof FileModule && !byModule.get(module)?.push(site))
        byModule.set(module, [site]);
    }
    for (const [index, [module, own]] of [...byModule].entries()) {
      yield* stage(this.addModule(module, own), index / byModule.size, (index + 1) / byModule.size);
    }
  }

  private *addModule(module: FileModule, sites: Site[]): Work<void> {
    const { names, binary } = module;
    const image = module.image?.id;
    if (image === undefined) return;
    // DWARF may lead on to .dwo and dwz files, so what it says of these addresses is saved as well.
    const offsets = names?.source.dwarfFile ? new Set(sites.map((site) => site.lookupAddress)) : [];
    for (const [index, offset] of [...offsets].entries()) {
      this.writer.addEvent({ type: 'frames', image, offset, frames: module.framesAt(offset) });
      if (index % SITES_PER_STEP === 0) yield 0;
    }
    // This is all that a reader of format 1 understands of a bundle.
    if (binary) this.writer.addEvent({ type: 'embedding', image, size: binary.elf.source.size });
    const debugFile = names?.debugFile;
    this.writer.addEvent({
      type: 'bundled',
      image,
      file: names ? yield* this.embedElf(image, names.elf) : undefined,
      debugFile: debugFile && (yield* this.embedElf(this.nextImage++, debugFile)),
      unavailable: module.unavailable ?? undefined,
      caveat: module.caveat,
      sourceWarnings: [...(names?.source.warnings ?? [])],
    });
  }

  private *embedElf(image: number, { source }: ElfFile): Work<EventOf<'bundled'>['file']> {
    yield* this.embed(image, source);
    return { image, size: source.size, name: source.name };
  }

  private *embed(image: number, source: ByteSource): Work<void> {
    for (let at = 0; at < source.size; at += IMAGE_BLOCK_BYTES) {
      const length = Math.min(IMAGE_BLOCK_BYTES, source.size - at);
      const bytes = readUncached(source, at, length);
      if (bytes.length < length) {
        throw new UserError(`${source.name} changed while it was open.`, 'Open the capture again.');
      }
      this.writer.addImageBlock(image, at / IMAGE_BLOCK_BYTES, bytes);
      yield at / source.size;
    }
  }
}

/** What is at `outputPath` is replaced only once the whole bundle is written. */
export function* bundleCapture(capture: Capture, outputPath: string): Work<void> {
  const file = new OutputFile(outputPath, CAPTURE_MODE);
  try {
    yield* new Bundler(capture, file).run();
    file.publish();
  } finally {
    file.close();
  }
}
