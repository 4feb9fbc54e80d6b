import type { ModuleKind } from '../capture/module.ts';
import type { Site, Sites } from '../unwind/sites.ts';
import { INCOMPLETE, INCOMPLETE_NAME } from './profile.ts';

export interface ProfileFunction {
  name: string;
  module: string;
  kind: ModuleKind | 'incomplete';
  /** Numbers the modules as they first occur, so that the main ones can get distinct colours. */
  moduleRank: number;
}

/** What becomes of code without a name. */
export type Unnamed =
  /** Each address stands alone. */
  | 'by-address'
  /** The addresses within one unwind entry join under its start, as they are one function. */
  | 'by-entry';

/** Numbers the functions that sites fall in. */
export class Functions {
  readonly all: ProfileFunction[] = [
    { name: INCOMPLETE_NAME, module: '', kind: 'incomplete', moduleRank: 0 },
  ];
  private readonly sites: Sites;
  private readonly unnamed: Unnamed;
  private readonly bySite: number[] = [];
  private readonly moduleRanks = new Map<string, number>();
  private readonly byKey = new Map<string, number>();

  constructor(sites: Sites, unnamed: Unnamed) {
    this.sites = sites;
    this.unnamed = unnamed;
  }

  idOf(siteId: number): number {
    if (siteId === INCOMPLETE) return 0;
    while (this.bySite.length <= siteId) this.bySite.push(-1);
    if (this.bySite[siteId] < 0) this.bySite[siteId] = this.intern(this.sites.all[siteId]);
    return this.bySite[siteId];
  }

  private intern(site: Site): number {
    const { module } = site;
    const entry = this.unnamed === 'by-entry' && !site.symbol ? site.row?.origin?.entry : undefined;
    const name = entry ? `${module.name}+${module.hex(entry.start)}` : site.name;
    const key = `${module.path}\0${name}`;
    let id = this.byKey.get(key);
    if (id === undefined) {
      const moduleRank = this.moduleRanks.get(module.path) ?? this.moduleRanks.size;
      this.moduleRanks.set(module.path, moduleRank);
      id = this.all.push({ name, module: module.name, kind: module.kind, moduleRank }) - 1;
      this.byKey.set(key, id);
    }
    return id;
  }
}
