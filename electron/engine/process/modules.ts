import { elfAddress, fileOffset } from '../bytes/addresses.ts';
import type { ByteSource } from '../bytes/byte-source.ts';
import { mayBeStub } from '../elf/code-search.ts';
import { originOf, placeMapping, type Placed } from '../elf/placement.ts';
import { memoized } from '../support/memoized.ts';
import { missingBinaryRemedy } from '../support/surface.ts';
import type { FileSearch } from '../symbols/search/file-search.ts';
import type { Mapping } from './address-space.ts';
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
type Placement = Pick<Mapping, 'origin' | 'module' | 'placed'>;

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

  /** Mostly the same object, for the same event. */
  readonly toMapping = memoized((event: EventOf<'mapping'>) => this.newMapping(event));

  private newMapping(event: EventOf<'mapping'>): Mapping {
    const [start, end, offset] = [event.start, event.end, event.offset].map(BigInt);
    const placed = { start, end, offset, segment: null, isInferred: false };
    const extent = { start: Number(start), end: Number(end) };
    const mapping: Mapping = {
      start: extent.start,
      end: extent.end,
      origin: 0,
      module: this.anonymous,
      placed,
      mayBeStub: event.isCopy && mayBeStub(extent),
      place: undefined,
    };
    const { image, module } = this.byImage.get(event.image ?? -1) ?? {};
    if (module && image?.type === 'file') {
      let known: Placement | undefined;
      return Object.assign(mapping, {
        module,
        place: () => (known ??= this.place(module, placed)),
      });
    }
    if (module && event.segment) {
      const segment = {
        offset: fileOffset(event.segment.offset),
        address: elfAddress(event.segment.address),
      };
      return Object.assign(mapping, placeIn(module, { ...placed, segment }));
    }
    if (event.problem)
      return Object.assign(
        mapping,
        placeIn(this.unreadableFile(event.path, event.problem), placed),
      );
    this.anonymous.regions.add(extent.start, extent.end);
    return mapping;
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
