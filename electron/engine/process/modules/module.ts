import { basename } from 'node:path';
import { Binary } from '../../binary/binary.ts';
import { elfAddress, elfAddressPrinter, type ElfAddress, type Hex } from '../../bytes/addresses.ts';
import { modifiedAt } from '../../elf/identity.ts';
import type { Placed } from '../../elf/placement.ts';
import { VDSO } from '../../linux/mapped-paths.ts';
import { lastAtOrBefore } from '../../support/columns.ts';
import { Regions } from '../../support/regions.ts';
import { missingBinaryRemedy } from '../../support/surface.ts';
import type { FunctionSymbol } from '../../symbols/module-symbols.ts';
import { inlinedIn, type SourceFrame } from '../../symbols/names/source-frame.ts';
import type { FileSearch, SearchStep } from '../../symbols/search/file-search.ts';
import { NOTHING_KEPT, type KeptFiles } from '../../symbols/search/kept-files.ts';
import type { Located, Unavailable } from './locate-image.ts';

/** Kernel addresses count from here, which keeps their module offsets exact. */
export const UPPER_HALF_BASE = elfAddress(0xffff000000000000n);
export const UPPER_HALF_HIGH_WORD = 0xffff0000;

const VDSO_REMEDY =
  'Convert the recording where it was made, with `--format capture`. Or record to a file with --no-buildid-mmap and without -z or -B, and bring ~/.debug along, where perf then keeps the vDSO.';

export type ModuleKind = 'file' | 'anonymous' | 'kernel' | 'unmapped' | 'script';

/** Somewhere that code runs from: one binary in any number of processes, or a stand-in. */
export class Module {
  readonly id: number;
  readonly kind: ModuleKind;
  readonly path: string;
  readonly name: string;
  /** An import's binary tells its base only once it is opened, before any address is in use. */
  base: ElfAddress;
  hex: (moduleOffset: number) => Hex;
  /** One mapping for each of its load segments that ran, from the first process to map it. */
  readonly placements: Placed[] = [];
  /** What the names of its functions end in, such as `_[k]`. */
  readonly mark: string;

  constructor(id: number, kind: ModuleKind, path: string, base = elfAddress(0)) {
    this.id = id;
    this.kind = kind;
    this.path = path;
    this.name = basename(path);
    this.mark = kind === 'kernel' ? '_[k]' : '';
    this.base = base;
    this.hex = elfAddressPrinter(base);
  }

  get binary(): Binary | null {
    return null;
  }

  /** Where its names come from: the binary, or failing that a debug-only file. */
  get names(): Binary | null {
    return this.binary;
  }

  /** As its input states it. */
  get buildId(): string | null {
    return null;
  }

  get elfType(): string {
    return this.names?.elf.header.type ?? '';
  }

  /** When its binary was built, in milliseconds since 1970, if that is known. */
  get builtAt(): number | undefined {
    return this.names ? modifiedAt(this.names.elf) : undefined;
  }

  /** Where its binary was looked for. */
  get trail(): SearchStep[] {
    return [];
  }

  /** Why a file's binary cannot be used. */
  get unavailable(): Unavailable | null {
    return null;
  }

  /** For a binary that is `unavailable`. */
  get remedy(): string {
    return this.path === VDSO && this.buildId === null ? VDSO_REMEDY : missingBinaryRemedy();
  }

  /** What went wrong among the things tried so far. */
  get warnings(): string[] {
    return [];
  }

  symbolAt(moduleOffset: number): FunctionSymbol | undefined {
    return this.names?.symbols.find(moduleOffset);
  }

  get mayHaveDwarf(): boolean {
    return this.names?.source.dwarfFile !== undefined;
  }

  /** Any functions inlined at an address, innermost first, and then the one that holds them. */
  framesAt(moduleOffset: number): SourceFrame[] {
    const unplaced = (): SourceFrame[] => [
      { function: this.symbolAt(moduleOffset)?.name ?? null, file: null, line: null },
    ];
    return this.names?.source.at(moduleOffset) ?? unplaced();
  }

  /** For code that has neither name nor table: where the region starts that it counts as one with. */
  regionAt?(moduleOffset: number): number | undefined;

  inlinedAt(moduleOffset: number): (string | null)[] {
    return inlinedIn(this.framesAt(moduleOffset));
  }

  close(): void {}
}

/** Generated code that has no name. Its offsets are runtime addresses. */
export class AnonymousModule extends Module {
  /** JITs map and protect their memory piece by piece, so mappings that touch are one. */
  readonly regions = new Regions();

  constructor(id: number) {
    super(id, 'anonymous', '[anon]');
  }

  override regionAt(address: number): number | undefined {
    return this.regions.startOf(address);
  }
}

/** What a capture says of a binary. An import gives no more than a build id. */
export interface ImageFacts {
  id: number;
  buildId: string | null;
  elfType?: string;
  base?: Hex;
  modified?: number;
}

export class FileModule extends Module {
  /** Null if the recorder could not read the file; its addresses are then file offsets. */
  readonly image: ImageFacts | null;
  /** A bundle's, by module offset. They may come from `.dwo` and dwz files, which it lacks. */
  readonly savedFrames = new Map<number, SourceFrame[]>();
  /** What was missing when those were worked out. */
  savedFrameWarnings: string[] = [];
  /** Those of `placements`. */
  readonly placedOffsets = new Set<bigint>();
  /** One of its mappings fits none of its segments. */
  hasMisfit = false;
  private readonly locate: () => Located;
  private readonly search: FileSearch;
  private readonly kept: KeptFiles;
  private located: Located | undefined;
  private opened: Binary | null = null;

  constructor(
    id: number,
    path: string,
    image: ImageFacts | null,
    locate: () => Located,
    search: FileSearch,
    kept = NOTHING_KEPT,
  ) {
    super(id, 'file', path, elfAddress(image?.base ?? 0));
    this.image = image;
    this.locate = locate;
    this.search = search;
    this.kept = kept;
  }

  private find(): Located {
    if (this.located === undefined) {
      this.located = this.locate();
      const elf = this.located.elf ?? this.located.namesOnly;
      this.kept.backUp(elf);
      this.opened = elf
        ? new Binary(elf, this.search, this.path, this.located.debug, this.kept)
        : null;
      if (elf && this.image && this.image.base === undefined) {
        this.base = elf.base;
        this.hex = elfAddressPrinter(elf.base);
      }
    }
    return this.located;
  }

  override get binary(): Binary | null {
    return this.find().elf && this.opened;
  }

  override get names(): Binary | null {
    this.find();
    return this.opened;
  }

  override get buildId(): string | null {
    return this.image?.buildId ?? null;
  }

  override get elfType(): string {
    return this.image?.elfType ?? super.elfType;
  }

  override get builtAt(): number | undefined {
    return this.image?.modified ?? super.builtAt;
  }

  override get trail(): SearchStep[] {
    const { elf, trail = [] } = this.find();
    return elf ? trail : [...trail, ...this.search.answersFor(this.buildId)];
  }

  override get unavailable(): Unavailable | null {
    const located = this.find();
    return located.elf ? null : located.unavailable;
  }

  /** What is left unproven about the file in use. */
  get caveat(): string | undefined {
    return this.find().caveat;
  }

  override get mayHaveDwarf(): boolean {
    return this.savedFrames.size > 0 || super.mayHaveDwarf;
  }

  override framesAt(moduleOffset: number): SourceFrame[] {
    const saved = this.savedFrames.get(moduleOffset);
    if (saved === undefined) return super.framesAt(moduleOffset);
    for (const warning of this.savedFrameWarnings) this.names?.source.warnings.add(warning);
    return saved;
  }

  override inlinedAt(moduleOffset: number): (string | null)[] {
    if (this.savedFrames.has(moduleOffset)) return super.inlinedAt(moduleOffset);
    return this.names?.source.inlinedAt(moduleOffset) ?? [];
  }

  /** It was looked for, and not found. */
  get hasFailed(): boolean {
    return this.located?.elf === null;
  }

  override get warnings(): string[] {
    const { located } = this;
    if (located === undefined) return [];
    const found = [...(located.caveat ? [located.caveat] : []), ...(this.opened?.warnings ?? [])];
    if (located.elf) return found;
    if (located.namesOnly) {
      const limit = `${located.namesOnly.name} names its code, but holds no tables to unwind it with.`;
      return [`${located.unavailable.text} ${limit}`, ...found];
    }
    const remedy = this.image ? ` ${this.remedy}` : '';
    return [located.unavailable.text + remedy];
  }

  override close(): void {
    this.opened?.close();
  }
}

/** The kernel, known by the symbols that the recorder saved. */
export class KernelModule extends Module {
  private readonly symbols: FunctionSymbol[] = [];

  constructor(id: number) {
    super(id, 'kernel', '[kernel]', UPPER_HALF_BASE);
  }

  private lastFrom(moduleOffset: number): number {
    return lastAtOrBefore(this.symbols.length, (at) => this.symbols[at].start, moduleOffset);
  }

  addSymbol(name: string, start: number, end: number): void {
    this.symbols.splice(this.lastFrom(start) + 1, 0, { name, start, end, source: 'kallsyms' });
  }

  override symbolAt(moduleOffset: number): FunctionSymbol | undefined {
    const index = this.lastFrom(moduleOffset);
    return index >= 0 && moduleOffset < this.symbols[index].end ? this.symbols[index] : undefined;
  }
}
