import { elfAddress, fileOffset } from '../bytes/addresses.ts';
import type { ByteSource } from '../bytes/byte-source.ts';
import { originOf, placeMapping, type Placed } from '../elf/placement.ts';
import { memoized } from '../support/memoized.ts';
import { missingBinaryRemedy } from '../support/surface.ts';
import type { FileSearch } from '../symbols/search/file-search.ts';
import { WholeMapping, type Content, type Mapping, type Placement } from './mapping.ts';
import { JitModule } from './modules/jit-module.ts';
import { KeptCopies } from './modules/kept-copies.ts';
import { locateBundled } from './modules/locate-bundled.ts';
import { locateImage, type Located, type RecordedImage } from './modules/locate-image.ts';
import { locateImported } from './modules/locate-imported.ts';
import {
  AnonymousModule,
  FileModule,
  KernelModule,
  Module,
  UPPER_HALF_BASE,
} from './modules/module.ts';
import { ScriptModule } from './modules/script-module.ts';
import type { CaptureSource } from './samples/capture-source.ts';
import type { EventOf } from './samples/events.ts';

type Image = RecordedImage | (EventOf<'file'> & Pick<RecordedImage, 'embeddedSize'>);

const MOST_AT_ONE_START = 8;

function placeIn(module: FileModule, placed: Placed): Placement {
  if (!module.placedOffsets.has(placed.offset)) module.placements.push(placed);
  module.placedOffsets.add(placed.offset);
  return { origin: originOf(placed, module.base), module, placed };
}

/** A capture's modules, and which one each mapping belongs to. */
export class Modules {
  /** By id. */
  readonly all: Module[] = [];
  readonly kernel = this.add((id) => new KernelModule(id));
  readonly anonymous = this.add((id) => new AnonymousModule(id));
  readonly unmapped = this.add((id) => new Module(id, 'unmapped', '[unknown]'));
  readonly unmappedHigh = this.add(
    (id) => new Module(id, 'unmapped', '[unknown]', UPPER_HALF_BASE),
  );
  private readonly byImage = new Map<
    number,
    { image: Image; module: FileModule; kept: KeptCopies }
  >();
  private readonly bundled = new Map<number, EventOf<'bundled'>>();
  private readonly unreadable = new Map<string, FileModule>();
  /** By path: the text that the recorder found, or undefined if that was not what the process had read. */
  readonly scriptFiles = new Map<string, string | undefined>();
  private readonly scripts = new Map<string, ScriptModule>();
  private readonly contentOf = memoized((event: EventOf<'mapping'>) => this.newContent(event));
  private readonly recentAt = memoized((): { all: WholeMapping[] } => ({ all: [] }));
  private readonly reader: CaptureSource;
  private readonly search: FileSearch;

  constructor(reader: CaptureSource, search: FileSearch) {
    this.reader = reader;
    this.search = search;
  }

  private add<T extends Module>(make: (id: number) => T): T {
    const module = make(this.all.length);
    this.all.push(module);
    return module;
  }

  addImage(image: Image): void {
    const kept = new KeptCopies(this.reader);
    const locate = (): Located => {
      const bundled = this.bundled.get(image.id);
      const [embedded, { search }] = [this.embedded(image), this];
      const seek = (): Located =>
        image.type === 'image'
          ? (kept.binary() ?? locateImage(image, embedded, search))
          : locateImported(image, embedded, search);
      return bundled ? locateBundled(bundled, image, this.reader, seek) : seek();
    };
    const module = this.add(
      (id) => new FileModule(id, image.path, image, locate, this.search, kept),
    );
    this.byImage.set(image.id, { image, module, kept });
  }

  amendImage(id: number, facts: Pick<RecordedImage, 'sha256' | 'embeddedSize'>): void {
    Object.assign(this.byImage.get(id)?.image ?? {}, facts);
  }

  addKept(event: EventOf<'kept'>): void {
    this.byImage.get(event.image)?.kept.add(event);
  }

  addBundled(event: EventOf<'bundled'>): void {
    this.bundled.set(event.image, event);
    const known = this.byImage.get(event.image);
    if (known) known.module.savedFrameWarnings = event.sourceWarnings;
  }

  addFrames({ image, offset, frames }: EventOf<'frames'>): void {
    this.byImage.get(image)?.module.savedFrames.set(offset, frames);
  }

  addJit(source: EventOf<'jit-source'>): JitModule {
    return this.add((id) => new JitModule(id, source));
  }

  ofImage(id: number | undefined): FileModule | undefined {
    return this.byImage.get(id ?? -1)?.module;
  }

  script(path: string, mark: string, recordedAt: number | undefined): ScriptModule {
    const module =
      this.scripts.get(mark + path) ??
      this.add((id) => new ScriptModule(id, path, mark, recordedAt, this.scriptFiles));
    this.scripts.set(mark + path, module);
    return module;
  }

  private embedded({ id, path, embeddedSize }: Image): ByteSource | undefined {
    if (embeddedSize === undefined) return undefined;
    return this.reader.image(id, embeddedSize, `${path} (embedded)`);
  }

  /** The recorder is part of the way through copying a binary into the capture. */
  get isEmbedding(): boolean {
    return [...this.byImage.values()].some(
      ({ image }) => image.embeddedSize !== undefined && !this.embedded(image),
    );
  }

  /** A binary was given up on, and the recorder has since supplied it. */
  get hasLateArrival(): boolean {
    return [...this.byImage.values()].some(
      ({ image, module, kept }) => module.hasFailed && (kept.hasBinary || this.embedded(image)),
    );
  }

  /** One that was made lately is given again. `like` is any event that maps the same content. */
  toMapping(like: EventOf<'mapping'>, start: number, end: number): Mapping {
    const [content, recent] = [this.contentOf(like), this.recentAt(start)];
    const known = recent.all.find((each) => each.content === content && each.end === end);
    if (known) return known;
    const mapping = new WholeMapping(start, end, content);
    recent.all = recent.all.slice(1 - MOST_AT_ONE_START).concat(mapping);
    const { module, place } = content;
    if (!(module instanceof FileModule)) this.anonymous.regions.add(start, end);
    else if (!place) mapping.origin = placeIn(module, mapping.placed).origin;
    return mapping;
  }

  private newContent(event: EventOf<'mapping'>): Content {
    const { image, module } = this.byImage.get(event.image ?? -1) ?? {};
    const common = { offset: BigInt(event.offset), segment: null, isCopy: event.isCopy === true };
    if (module && image?.type === 'file') {
      const place = memoized((mapping: WholeMapping) => this.place(module, mapping.placed));
      return { ...common, module, place };
    }
    if (module && event.segment) {
      const { offset, address } = event.segment;
      return {
        ...common,
        module,
        segment: { offset: fileOffset(offset), address: elfAddress(address) },
      };
    }
    const { path, problem } = event;
    return { ...common, module: problem ? this.unreadableFile(path, problem) : this.anonymous };
  }

  /** An import does not say which segment was mapped, so the binary must. */
  private place(module: FileModule, range: Placed): Placement {
    const elf = module.names?.elf;
    const placed = elf ? placeMapping(elf, range) : range;
    if (placed) return placeIn(module, placed);
    module.hasMisfit = true;
    const text = `${elf?.name} has no segment that fits what was mapped from ${module.path}, so it is not used there. ${missingBinaryRemedy()}`;
    return placeIn(this.unreadableFile(module.path, text), range);
  }

  private unreadableFile(path: string, text: string): FileModule {
    const located: Located = { elf: null, unavailable: { code: 'binary-missing', text } };
    const module =
      this.unreadable.get(path) ??
      this.add((id) => new FileModule(id, path, null, () => located, this.search));
    this.unreadable.set(path, module);
    return module;
  }
}
