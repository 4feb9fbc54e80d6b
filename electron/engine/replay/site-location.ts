import { runtimeAddress, toElfAddress } from '../bytes/addresses.ts';
import { biasOf, type Placed } from '../elf/placement.ts';
import {
  nameByDwarf,
  withoutPlace,
  type Location,
  type LocationName,
} from '../process/modules/location.ts';
import type { Module } from '../process/modules/module.ts';
import type { SourceFrame } from '../symbols/names/source-frame.ts';
import type { Site, Sites } from '../unwind/sites.ts';

/** A site as profiles see it. One site serves all processes, so any of their mappings will do. */
export class SiteLocation implements Location {
  readonly module: Module;
  readonly offset: number | null;
  private readonly site: Site;
  private readonly mapping: Placed | undefined;
  readonly standsFor: Location | undefined;
  private name: LocationName | null | undefined = undefined;
  private sourceFrames: SourceFrame[] | undefined = undefined;

  /** Without `readsBinaries`, it has only a name that the capture itself holds. */
  constructor(site: Site, readsBinaries: boolean, mapping?: Placed) {
    this.site = site;
    this.module = site.module;
    this.mapping = mapping;
    this.offset = readsBinaries || site.module.kind !== 'file' ? site.lookupAddress : null;
    this.standsFor = site.standsFor ? new SiteLocation(site.standsFor, readsBinaries) : undefined;
  }

  private get isHost(): boolean {
    return this.site.standsFor?.host === this.site;
  }

  get isMachinery(): boolean {
    return this.site.isMachinery;
  }

  private runtimeAddressIn(placed: Placed | null): bigint {
    const { lookupAddress, module } = this.site;
    const bias = placed && module.kind === 'file' ? biasOf(placed) : 0n;
    return runtimeAddress(toElfAddress(lookupAddress, module.base) + bias);
  }

  get placed(): Placed | null {
    const holds = (placed: Placed): boolean => {
      const address = this.runtimeAddressIn(placed);
      return placed.start <= address && address < placed.end;
    };
    const { placements } = this.module;
    return this.mapping ?? placements.find(holds) ?? placements.at(0) ?? null;
  }

  get address(): bigint | null {
    return this.module.kind === 'script' ? null : this.runtimeAddressIn(this.placed);
  }

  get named(): LocationName | null {
    if (this.offset === null) return null;
    if (this.name === undefined) {
      this.name = this.site.symbol ?? nameByDwarf(this.module, this.offset);
    }
    return this.name;
  }

  get label(): string {
    return `${this.module.name}+${this.module.hex(this.site.lookupAddress)}`;
  }

  get entryLabel(): string {
    const { module, offset } = this;
    const start = offset === null ? undefined : (this.site.entryStart ?? module.regionAt?.(offset));
    return start === undefined ? this.label : `${module.name}+${module.hex(start)}`;
  }

  frames(): SourceFrame[] {
    if (this.offset === null) return withoutPlace(null);
    return (this.sourceFrames ??= this.module.framesAt(this.offset).slice(this.isHost ? -1 : 0));
  }

  startLines(): number[] {
    return (this.offset !== null && this.module.names?.source.startLinesAt(this.offset)) || [];
  }

  inlined(): (string | null)[] {
    return this.offset === null || this.isHost ? [] : this.module.inlinedAt(this.offset);
  }
}

/** Makes each site's location when it is first asked for. */
export class SiteLocations {
  private readonly sites: Sites;
  private readonly readsBinaries: boolean;
  private readonly made: (Location | undefined)[] = [];

  constructor(sites: Sites, readsBinaries: boolean) {
    this.sites = sites;
    this.readsBinaries = readsBinaries;
  }

  at(id: number): Location {
    while (this.made.length <= id) this.made.push(undefined);
    return (this.made[id] ??= new SiteLocation(this.sites.all[id], this.readsBinaries));
  }
}
