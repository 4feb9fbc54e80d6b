import type { Location } from '../../process/modules/location.ts';
import type { ModuleKind } from '../../process/modules/module.ts';
import { inlinedIn } from '../../symbols/names/source-frame.ts';
import {
  INCOMPLETE,
  INCOMPLETE_NAME,
  NO_STACK_NAME,
  type StackProfile,
} from '../model/stack-profile.ts';
import { markedName, shownFor, type FrameChoice } from './frame-choice.ts';

export interface ProfileFunction {
  name: string;
  module: string;
  kind: ModuleKind | 'incomplete' | 'label';
  /** Numbers the modules as they first occur, so that the main ones can get distinct colours. */
  moduleRank: number;
}

export interface Naming {
  /**
   * What becomes of code without a name: each address stands alone, or those within one unwind
   * entry join under its start, as they are one function.
   */
  unnamed: 'by-address' | 'by-entry';
  /** Inlined functions get frames of their own. */
  inline: boolean;
  frames?: FrameChoice;
}

export const UNNAMED_INLINE = '[inlined]';

/** The name of the function that holds a location, whatever is inlined there. */
export function holderName(location: Location, unnamed: Naming['unnamed']): string {
  return location.named?.name ?? (unnamed === 'by-entry' ? location.entryLabel : location.label);
}

/** Numbers the functions that locations fall in. */
export class Functions {
  readonly all: ProfileFunction[] = [
    { name: INCOMPLETE_NAME, module: '', kind: 'incomplete', moduleRank: 0 },
    { name: NO_STACK_NAME, module: '', kind: 'incomplete', moduleRank: 0 },
  ];
  private readonly profile: StackProfile;
  private readonly naming: Naming;
  private readonly byLocation = new Map<number, number[]>();
  /** By path. */
  private readonly modules = new Map<string, { rank: number; byName: Map<string, number> }>();
  private readonly byGroup = new Map<string, number>();

  constructor(profile: StackProfile, naming: Naming) {
    this.profile = profile;
    this.naming = naming;
  }

  /** The function that holds a location, and then those inlined there, outermost first. None if it is hidden. */
  idsOf(locationId: number): number[] {
    if (locationId < 0) return [locationId === INCOMPLETE ? 0 : 1];
    let ids = this.byLocation.get(locationId);
    if (ids === undefined) {
      const shown = shownFor(this.profile.location(locationId), this.naming.frames);
      this.byLocation.set(locationId, (ids = shown ? this.idsAt(shown) : []));
    }
    return ids;
  }

  /** For a frame that names a label, and is no code. */
  idOfGroup(name: string): number {
    let id = this.byGroup.get(name);
    id ??= this.all.push({ name, module: '', kind: 'label', moduleRank: 0 }) - 1;
    this.byGroup.set(name, id);
    return id;
  }

  private idsAt(location: Location): number[] {
    const { unnamed, inline } = this.naming;
    const ids = [this.intern(location, holderName(location, unnamed))];
    if (!inline) return ids;
    const inlined = location.inlined?.() ?? inlinedIn(location.frames());
    for (let depth = inlined.length - 1; depth >= 0; depth--) {
      ids.push(this.intern(location, inlined[depth] ?? UNNAMED_INLINE));
    }
    return ids;
  }

  private intern(location: Location, plain: string): number {
    const [{ module }, name] = [location, markedName(location, plain)];
    let known = this.modules.get(module.path);
    if (known === undefined) {
      const { moduleRanks } = this.profile;
      const rank = moduleRanks.get(module.path) ?? moduleRanks.size;
      moduleRanks.set(module.path, rank);
      this.modules.set(module.path, (known = { rank, byName: new Map() }));
    }
    let id = known.byName.get(name);
    if (id === undefined) {
      id = this.all.length;
      this.all.push({ name, module: module.name, kind: module.kind, moduleRank: known.rank });
      known.byName.set(name, id);
    }
    return id;
  }
}
