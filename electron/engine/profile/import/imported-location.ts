import { hex, toModuleOffset } from '../../bytes/addresses.ts';
import { biasOf, type Placed } from '../../elf/placement.ts';
import {
  nameByDwarf,
  withoutPlace,
  type Location,
  type LocationName,
} from '../../process/modules/location.ts';
import type { Module } from '../../process/modules/module.ts';
import { attempt } from '../../support/errors.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import type { ParsedLocation } from './parsed-profile.ts';

/** A name that the profile came with wins, then a file's, then the profiled server's. */
export class ImportedLocation implements Location {
  readonly module: Module;
  readonly address: bigint | null;
  private readonly parsed: ParsedLocation;
  private readonly place: () => Placed | null;
  private name: LocationName | null | undefined;
  private sourceFrames: SourceFrame[] | undefined;

  /** `place` may open the module's file, which a location that has a name does not need. */
  constructor(parsed: ParsedLocation, module: Module, place: () => Placed | null) {
    this.parsed = parsed;
    this.module = module;
    this.address = parsed.address;
    this.place = place;
  }

  get placed(): Placed | null {
    return this.place();
  }

  /** Where the segment is not known, the offset in the file. */
  private get elfAddress(): bigint {
    const { address, placed } = this;
    const bias = placed && this.module.kind === 'file' ? biasOf(placed) : 0n;
    return BigInt.asUintN(64, (address ?? 0n) - bias);
  }

  get offset(): number | null {
    const elf = this.address !== null && this.placed?.segment ? this.module.names?.elf : undefined;
    return elf ? toModuleOffset(this.elfAddress, elf.base) : null;
  }

  private findName(): LocationName | null {
    const { frames, remoteName } = this.parsed;
    const given = frames.at(-1)?.function;
    if (given) return { name: given, source: 'profile' };
    const { module, offset } = this;
    const local = offset === null ? null : (module.symbolAt(offset) ?? nameByDwarf(module, offset));
    return local ?? (remoteName ? { name: remoteName, source: 'remote' } : null);
  }

  get named(): LocationName | null {
    if (this.name === undefined) this.name = this.findName();
    return this.name;
  }

  get label(): string {
    return `${this.module.name}+${hex(this.elfAddress)}`;
  }

  get entryLabel(): string {
    const { offset, module } = this;
    const region = module.kind === 'anonymous' ? this.placed : null;
    if (region) return `${module.name}+${hex(region.start)}`;
    const entry =
      offset === null ? undefined : attempt(() => module.binary?.tables.entryAt(offset));
    return entry ? `${module.name}+${module.binary?.hex(entry.start)}` : this.label;
  }

  frames(): SourceFrame[] {
    const { named } = this;
    if (named?.source === 'profile') return this.parsed.frames;
    const { offset } = this;
    if (offset === null || named?.source === 'remote') return withoutPlace(named?.name ?? null);
    return (this.sourceFrames ??= this.module.framesAt(offset));
  }

  startLines(): number[] {
    const source = this.named?.source;
    if (source === 'profile' || source === 'remote') return this.parsed.startLines ?? [];
    return (this.offset !== null && this.module.names?.source.startLinesAt(this.offset)) || [];
  }

  /** Without so many of its innermost frames. */
  withoutInner(count: number): ImportedLocation {
    const frames = this.frames().slice(count);
    const startLines = this.startLines().slice(-frames.length);
    const cut = new ImportedLocation(
      { ...this.parsed, frames, startLines },
      this.module,
      this.place,
    );
    [cut.name, cut.sourceFrames] = [this.named, frames];
    return cut;
  }
}
