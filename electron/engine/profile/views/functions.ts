import type { Location } from '../../process/modules/location.ts';
import type { ModuleKind } from '../../process/modules/module.ts';
import { Column } from '../../support/columns.ts';
import { inlinedIn } from '../../symbols/names/source-frame.ts';
import {
  INCOMPLETE,
  INCOMPLETE_NAME,
  NO_STACK,
  NO_STACK_NAME,
  type StackProfile,
} from '../model/stack-profile.ts';
import { placeOf, type FunctionLists } from './bulk.ts';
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
const INCOMPLETE_FUNCTION = 0;
export const NO_STACK_FUNCTION = 1;
const NONE_INLINED: number[] = [];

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
  /** The most functions that one label has. */
  longestList = 1;
  private readonly profile: StackProfile;
  private readonly naming: Naming;
  /** See `FunctionLists`. */
  private starts = new Int32Array(1024);
  private readonly ids = new Column(Int32Array);
  /** By path. */
  private readonly modules = new Map<string, { rank: number; byName: Map<string, number> }>();
  private readonly byGroup = new Map<string, number>();

  constructor(profile: StackProfile, naming: Naming) {
    this.profile = profile;
    this.naming = naming;
    this.setOnly(INCOMPLETE, INCOMPLETE_FUNCTION);
    this.setOnly(NO_STACK, NO_STACK_FUNCTION);
  }

  get lists(): FunctionLists {
    return { starts: this.starts, ids: this.ids.values };
  }

  /** The function that holds a location, unless that is hidden. It names the location if need be. */
  holderOf(location: number): number | undefined {
    const start = this.listOf(location);
    return this.ids.values[start - 1] > 0 ? this.ids.values[start] : undefined;
  }

  /** Whether the function holds the location, or is inlined there. */
  isAt(location: number, id: number): boolean {
    const start = this.listOf(location);
    const ids = this.ids.values;
    for (let at = 0; at < ids[start - 1]; at++) if (ids[start + at] === id) return true;
    return false;
  }

  /** For a stand-in. */
  setOnly(label: number, id: number): void {
    this.keepList(label, id, NONE_INLINED);
  }

  /** For a frame that names a label, and is no code. */
  idOfGroup(name: string): number {
    let id = this.byGroup.get(name);
    id ??= this.all.push({ name, module: '', kind: 'label', moduleRank: 0 }) - 1;
    this.byGroup.set(name, id);
    return id;
  }

  /** The function that holds a location, and then those inlined there, outermost first. */
  private listOf(id: number): number {
    const place = placeOf(id);
    if (place < this.starts.length && this.starts[place] !== 0) return this.starts[place];
    const { unnamed, inline, frames } = this.naming;
    const location = shownFor(this.profile.location(id), frames);
    if (location === undefined) return this.keepList(id, undefined, NONE_INLINED);
    const holder = this.intern(location, holderName(location, unnamed));
    return this.keepList(id, holder, inline ? this.inlinedAt(location) : NONE_INLINED);
  }

  private inlinedAt(location: Location): number[] {
    const names = location.inlined?.() ?? inlinedIn(location.frames());
    const ids: number[] = [];
    for (let depth = names.length - 1; depth >= 0; depth--)
      ids.push(this.intern(location, names[depth] ?? UNNAMED_INLINE));
    return ids;
  }

  private keepList(label: number, holder: number | undefined, inlined: number[]): number {
    const { ids } = this;
    const start = ids.push(holder === undefined ? 0 : 1 + inlined.length) + 1;
    if (holder !== undefined) ids.push(holder);
    for (let at = 0; at < inlined.length; at++) ids.push(inlined[at]);
    if (inlined.length >= this.longestList) this.longestList = inlined.length + 1;
    const place = placeOf(label);
    if (place >= this.starts.length) {
      const larger = new Int32Array(2 * place);
      larger.set(this.starts);
      this.starts = larger;
    }
    return (this.starts[place] = start);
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
