import { statSync } from 'node:fs';
import { fileOffset, hex } from '../bytes/addresses.ts';
import { FileSource, readUncached } from '../bytes/byte-source.ts';
import type { Copy } from '../elf/code-search.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { contentDigest, modifiedAt, stampOf } from '../elf/identity.ts';
import { InnerFiles, openInner, startsCode } from '../elf/inner-files.ts';
import { isForAnotherUser, isReadableByAll } from '../linux/asking-user.ts';
import {
  isAnonymous,
  namesFile,
  VDSO,
  withoutDeletedMark,
  type ReportedMapping,
} from '../linux/mapped-paths.ts';
import { readVdso } from '../linux/memory-image.ts';
import { openMapped, type Opened } from '../linux/open-mapped.ts';
import type { ProcMapping } from '../linux/proc.ts';
import { IMAGE_BLOCK_BYTES } from '../process/file/chunks.ts';
import type { CaptureWriter } from '../process/file/writer.ts';
import type { EventOf } from '../process/samples/events.ts';
import { attempt } from '../support/errors.ts';
import type { Work } from '../support/work.ts';
import { Family } from './family.ts';
import { isDistributions } from './keeping/file-copier.ts';
import type { FileKeeper, KeptBinary } from './keeping/file-keeper.ts';
import { Reach } from './keeping/reach.ts';

interface KeptImage extends KeptBinary {
  /** Its `versionOf` when we opened it. */
  version: string | null;
  /** It goes into the capture wherever it is now. */
  isKept?: boolean;
}

type NoBinary = Extract<Opened, { elf: null }>;

/** The path and the offset are those of the binary, which may lie inside the file that was mapped. */
export interface Identified extends Pick<
  EventOf<'mapping'>,
  'path' | 'image' | 'segment' | 'problem' | 'isCopy'
> {
  offset: number;
}

const MOST_DATA_FILES = 64;

function placeOf({ source }: ElfFile): string | undefined {
  return source instanceof FileSource ? attempt(() => `/proc/self/fd/${source.fd}`) : undefined;
}

/** Changes when the file is written to, but not when it is renamed or deleted. */
function versionOf({ source }: ElfFile): string | null {
  if (!(source instanceof FileSource)) return null;
  const now = source.status();
  return now ? `${now.dev}:${now.ino}:${now.size}:${now.mtimeNs}` : 'gone';
}

/**
 * Identifies the binary behind each mapping, and holds it open until the recording ends, so that
 * it can be kept once a stack reaches it, or embedded if it stops being at its path.
 */
export class ImageKeeper {
  readonly family = new Family();
  /** Both are absent if binaries are not kept. */
  readonly reach: Reach | undefined;
  private readonly files: FileKeeper | undefined;
  private readonly writer: CaptureWriter;
  private readonly images: KeptImage[] = [];
  private readonly byReport = new Map<string, KeptImage>();
  private readonly byVersion = new Map<string, KeptImage>();
  /** The shared memory in which this batch has found no binary. Each search reads all of a process's mappings. */
  private readonly searched = new Set<string>();
  private readonly outers = new Map<string, InnerFiles>();
  /** Hashing and embedding are done between drains, in slices. */
  private readonly embeddings: Work<void>[] = [];
  private readonly hashings: Work<void>[] = [];
  private readonly beingEmbedded = new Set<ElfFile>();

  constructor(writer: CaptureWriter, files?: FileKeeper) {
    this.writer = writer;
    this.files = files;
    this.reach =
      files &&
      new Reach((id) => {
        const image = this.images[id];
        image.isKept = !isDistributions(image.elf);
        files.keep(image);
      });
  }

  /** `siblings` are the process's other mappings, if they are at hand. */
  identify(mapping: ReportedMapping, siblings?: ReportedMapping[]): Identified {
    const isVdso = mapping.path === VDSO;
    const whole = isVdso || namesFile(mapping.path) ? this.open(mapping, siblings) : { elf: null };
    const offset = isVdso ? 0 : Number(mapping.offset);
    const length = Number(mapping.end - mapping.start);
    const path = withoutDeletedMark(mapping.path);
    const inner = this.findInner(whole, path, offset, length);
    if (inner) return this.identifyIn(inner.image, offset - inner.start, length);
    if (whole.elf) return Object.assign(this.identifyIn(whole, offset, length), { path });
    return { path, offset, problem: whole.problem };
  }

  /** For bytes that are a copy of this part of a binary. */
  identifyCopy({ elf, offset, start, end }: Copy): Identified | undefined {
    const image = this.images.find((each) => each.elf === elf);
    return image && { ...this.identifyIn(image, offset, end - start), isCopy: true };
  }

  private identifyIn({ id, path, elf }: KeptImage, offset: number, length: number): Identified {
    const found = elf.segmentForMapping(fileOffset(offset), length);
    const segment = found && { offset: hex(found.offset), address: hex(found.address) };
    return { path, offset, image: segment && id, segment };
  }

  private open(mapping: ReportedMapping, siblings?: ReportedMapping[]): KeptImage | NoBinary {
    const isVdso = mapping.path === VDSO;
    // A 32-bit process has a vDSO of its own, below 4 GiB.
    const identity = isVdso ? mapping.start < 2 ** 32 : (mapping.buildId ?? mapping.inode);
    const key = `${identity} ${mapping.modifiedNs} ${mapping.path}`;
    const known = this.byReport.get(key);
    if (known && versionOf(known.elf) === known.version) return known;
    if (this.searched.has(`${mapping.pid} ${key}`)) return { elf: null };
    const opened: Opened = isVdso
      ? (readVdso(mapping) ?? { elf: null, problem: 'The vDSO could not be read from memory.' })
      : openMapped(mapping, siblings, (pid, hasBuildId) => this.family.relatives(pid, hasBuildId));
    if (opened.elf === null) {
      if (!opened.problem && !opened.readFrom) this.searched.add(`${mapping.pid} ${key}`);
      return opened;
    }
    const image = this.keep(opened.elf, withoutDeletedMark(mapping.path), opened.readFrom);
    this.byReport.set(key, image);
    return image;
  }

  /** No file has an inner binary's path, so it is always embedded. */
  private findInner(
    outer: KeptImage | NoBinary,
    path: string,
    offset: number,
    length: number,
  ): { image: KeptImage; start: number } | undefined {
    if (offset === 0 || (outer.elf && startsCode(outer.elf.loads, offset))) return undefined;
    const place = outer.elf ? placeOf(outer.elf) : outer.readFrom;
    const status =
      place === undefined ? undefined : attempt(() => statSync(place, { bigint: true }));
    if (place === undefined || status === undefined) return undefined;
    const file = `${status.dev}:${status.ino}:${status.birthtimeNs}`;
    const search = this.outers.get(file) ?? new InnerFiles(path);
    this.outers.set(file, search);
    const inner = search.holding(place, offset, length);
    if (inner === undefined) return undefined;
    const elf = attempt(() => openInner(place, inner.start, inner.path));
    return elf && { image: this.keep(elf, inner.path, path), start: inner.start };
  }

  /** The binaries of which a process maps several parts, though none as code. */
  openWithoutCode(mappings: ProcMapping[]): ElfFile[] {
    const withCode = new Set(mappings.filter((each) => each.isExecutable).map(({ path }) => path));
    const data = mappings.filter(
      ({ path, offset }) => offset > 0n && !withCode.has(path) && !isAnonymous(path),
    );
    const files = new Map(data.map((mapping) => [mapping.path, mapping]));
    return [...files.values()]
      .slice(0, MOST_DATA_FILES)
      .flatMap((mapping) => this.open(mapping, mappings).elf ?? []);
  }

  /** One that was rebuilt from a process's memory is no evidence about that memory. */
  isFromFile(elf: ElfFile): boolean {
    return elf.source instanceof FileSource;
  }

  fileOf(image: number | undefined): ElfFile | undefined {
    return image === undefined ? undefined : this.images[image].elf;
  }

  private keep(elf: ElfFile, path: string, readFrom: string): KeptImage {
    const version = versionOf(elf);
    const key = `${version} ${elf.buildId} ${path}`;
    const known = this.byVersion.get(key);
    if (known) {
      elf.close();
      return known;
    }
    const image = { id: this.images.length, path, elf, version, isEmbedded: false };
    this.images.push(image);
    if (version !== null) this.byVersion.set(key, image);
    this.writer.addEvent({
      type: 'image',
      id: image.id,
      path,
      buildId: elf.buildId,
      elfType: elf.header.type,
      base: hex(elf.base),
      size: elf.source.size,
      stamp: stampOf(elf),
      modified: modifiedAt(elf),
      readFrom,
    });
    if (isForAnotherUser() && !isReadableByAll(path)) this.beginEmbedding(image);
    this.embedIfOutOfReach(image);
    if (!image.isEmbedded) this.hashings.push(this.hash(image));
    if (!isDistributions(elf)) this.files?.hold(image);
    return image;
  }

  endBatch(): void {
    this.searched.clear();
  }

  /** Embeds the files that have been deleted or replaced since they were mapped. */
  checkPaths(): void {
    for (const image of this.images) this.embedIfOutOfReach(image);
  }

  private embedIfOutOfReach(image: KeptImage): void {
    if (image.isEmbedded || image.isKept || versionOf(image.elf) !== image.version) return;
    const atPath = attempt(() => statSync(image.path, { bigint: true }));
    if (atPath && image.version?.startsWith(`${atPath.dev}:${atPath.ino}:`)) return;
    this.beginEmbedding(image);
  }

  private beginEmbedding(image: KeptImage): void {
    image.isEmbedded = true;
    this.writer.addEvent({ type: 'embedding', image: image.id, size: image.elf.source.size });
    this.beingEmbedded.add(image.elf);
    this.embeddings.unshift(this.embed(image));
  }

  private *embed({ id, elf }: KeptImage): Work<void> {
    const { size } = elf.source;
    for (let at = 0; at < size; at += IMAGE_BLOCK_BYTES) {
      const length = Math.min(IMAGE_BLOCK_BYTES, size - at);
      const bytes = readUncached(elf.source, at, length);
      // The file shrank. With a block missing, the copy is never used.
      if (bytes.length < length) break;
      this.writer.addImageBlock(id, at / IMAGE_BLOCK_BYTES, bytes);
      yield at / size;
    }
    this.beingEmbedded.delete(elf);
  }

  private *hash({ id, elf, version }: KeptImage): Work<void> {
    const sha256 = yield* contentDigest(elf);
    if (versionOf(elf) === version) this.writer.addEvent({ type: 'digest', image: id, sha256 });
  }

  doChores(milliseconds: number): void {
    const deadline = performance.now() + milliseconds;
    this.files?.workUntil(performance.now() + milliseconds / 2);
    for (const chores of [this.embeddings, this.hashings]) {
      while (chores.length > 0 && performance.now() < deadline)
        if (chores[0].next().done) chores.shift();
    }
    this.files?.workUntil(deadline);
  }

  /** The copying that is left once sampling has ended. Files that are nowhere else come first. */
  *copyRest(): Work<void> {
    for (const embedding of this.embeddings.splice(0)) yield* embedding;
    if (this.files) yield* this.files.keepRest();
  }

  /** The files whose copy is not yet whole. */
  get uncopied(): ElfFile[] {
    return [...this.beingEmbedded, ...(this.files?.underWay ?? [])];
  }

  /** A capture can do without the digests, so this may be left unfinished. */
  *hashRest(): Work<void> {
    for (const hashing of this.hashings.splice(0)) yield* hashing;
  }

  close(): void {
    for (const { elf } of this.images) elf.close();
  }
}
