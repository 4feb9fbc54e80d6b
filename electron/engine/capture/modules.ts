import { elfAddress, fileOffset } from '../binary/addresses.ts';
import type { FileSearch } from '../symbols/file-search.ts';
import { biasOf } from '../symbols/placement.ts';
import type { Mapping } from './address-space.ts';
import type { EventOf } from './file/events.ts';
import type { CaptureReader } from './file/reader.ts';
import { locateImage, type Located, type RecordedImage } from './locate-image.ts';
import { FileModule, KernelModule, Module, UPPER_HALF_BASE } from './module.ts';

/** A capture's modules, and which one each mapping belongs to. */
export class Modules {
  /** By id. */
  readonly all: Module[] = [];
  readonly kernel = this.add((id) => new KernelModule(id));
  readonly anonymous = this.add((id) => new Module(id, 'anonymous', '[anon]'));
  readonly unmapped = this.add((id) => new Module(id, 'unmapped', '[unknown]'));
  readonly unmappedHigh = this.add(
    (id) => new Module(id, 'unmapped', '[unknown]', UPPER_HALF_BASE),
  );
  private readonly byImage = new Map<number, FileModule>();
  private readonly unreadable = new Map<string, FileModule>();
  private readonly reader: CaptureReader;
  private readonly search: FileSearch;

  constructor(reader: CaptureReader, search: FileSearch) {
    this.reader = reader;
    this.search = search;
  }

  private add<T extends Module>(make: (id: number) => T): T {
    const module = make(this.all.length);
    this.all.push(module);
    return module;
  }

  addImage(image: RecordedImage): void {
    const locate = (): Located => {
      const name = `${image.path} (embedded)`;
      const size = image.embeddedSize ?? 0;
      const embedded = this.isEmbedded(image) ? this.reader.image(image.id, size, name) : undefined;
      return locateImage(image, embedded, this.search);
    };
    this.byImage.set(
      image.id,
      this.add((id) => new FileModule(id, image.path, image, locate, this.search)),
    );
  }

  amendImage(id: number, facts: Pick<RecordedImage, 'sha256' | 'embeddedSize'>): void {
    Object.assign(this.byImage.get(id)?.image ?? {}, facts);
  }

  isEmbedded({ id, embeddedSize }: RecordedImage): boolean {
    return embeddedSize !== undefined && this.reader.hasImage(id, embeddedSize);
  }

  /** The recorder is part of the way through copying a binary into the capture. */
  get isEmbedding(): boolean {
    return [...this.byImage.values()].some(
      ({ image }) => image?.embeddedSize !== undefined && !this.isEmbedded(image),
    );
  }

  /** A binary was given up on, and the recorder has since supplied it. */
  get hasLateArrival(): boolean {
    return [...this.byImage.values()].some(
      (m) => m.hasFailed && m.image && this.isEmbedded(m.image),
    );
  }

  toMapping(event: EventOf<'mapping'>): Mapping {
    const [start, end, offset] = [event.start, event.end, event.offset].map(BigInt);
    const file = event.segment && this.byImage.get(event.image ?? -1);
    const segment = file &&
      event.segment && {
        offset: fileOffset(event.segment.offset),
        address: elfAddress(event.segment.address),
      };
    const placed = { start, end, offset, segment: segment ?? null, isInferred: false };
    const range = { time: event.time, start: Number(start), end: Number(end), placed };
    const module = file ?? (event.problem && this.unreadableFile(event.path, event.problem));
    if (!module) return { ...range, origin: 0, module: this.anonymous };
    if (!module.placements.some((other) => other.offset === offset)) module.placements.push(placed);
    return { ...range, origin: Number(BigInt.asIntN(64, biasOf(placed) + module.base)), module };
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
