import type { Location } from '../../process/modules/location.ts';
import type { ModuleKind } from '../../process/modules/module.ts';
import { inlinedIn } from '../../symbols/names/source-frame.ts';
import {
  INCOMPLETE,
  INCOMPLETE_NAME,
  NO_STACK,
  NO_STACK_NAME,
  type StackProfile,
} from '../model/stack-profile.ts';
import { markedName, shownFor, type FrameChoice } from './frame-choice.ts';
import { LabelLists } from './label-lists.ts';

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
const INCOMPLETE_FUNCTION = 0;
export const NO_STACK_FUNCTION = 1;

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
  /** The function that holds a location, and then those inlined there, outermost first. None if it is hidden. */
  readonly lists = new LabelLists();
  private readonly profile: StackProfile;
  private readonly naming: Naming;
  /** By path. */
  private readonly modules = new Map<string, { rank: number; byName: Map<string, number> }>();
  private readonly byGroup = new Map<string, number>();

  constructor(profile: StackProfile, naming: Naming) {
    this.profile = profile;
    this.naming = naming;
    this.lists.set(INCOMPLETE, [INCOMPLETE_FUNCTION]);
    this.lists.set(NO_STACK, [NO_STACK_FUNCTION]);
  }

  /** The function that holds a location, unless that is hidden. It names the location if need be. */
  holderOf(location: number): number | undefined {
    const start = this.listOf(location);
    const { values } = this.lists.numbers;
    return values[start - 1] > 0 ? values[start] : undefined;
  }

  /** Whether the function holds the location, or is inlined there. */
  isAt(location: number, id: number): boolean {
    return this.lists.includes(this.listOf(location), id);
  }

  /** For a frame that names a label, and is no code. */
  idOfGroup(name: string): number {
    let id = this.byGroup.get(name);
    id ??= this.all.push({ name, module: '', kind: 'label', moduleRank: 0 }) - 1;
    this.byGroup.set(name, id);
    return id;
  }

  private listOf(id: number): number {
    const start = this.lists.startOf(id);
    if (start !== 0) return start;
    const shown = shownFor(this.profile.location(id), this.naming.frames);
    return this.lists.set(id, shown ? this.idsAt(shown) : []);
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
    const { module } = location;
    const name = markedName(location, plain);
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
