import type { ModuleKind } from '../capture/module.ts';
import type { Location } from '../symbols/location.ts';
import { INCOMPLETE, INCOMPLETE_NAME, NO_STACK_NAME, type StackProfile } from './stack-profile.ts';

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
}

export const UNNAMED_INLINE = '[inlined]';
const KERNEL_MARK = '_[k]';

/** Numbers the functions that locations fall in. */
export class Functions {
  readonly all: ProfileFunction[] = [
    { name: INCOMPLETE_NAME, module: '', kind: 'incomplete', moduleRank: 0 },
    { name: NO_STACK_NAME, module: '', kind: 'incomplete', moduleRank: 0 },
  ];
  private readonly profile: StackProfile;
  private readonly naming: Naming;
  private readonly byLocation = new Map<number, number[]>();
  private readonly moduleRanks = new Map<string, number>();
  private readonly byKey = new Map<string, number>();
  private readonly byGroup = new Map<string, number>();

  constructor(profile: StackProfile, naming: Naming) {
    this.profile = profile;
    this.naming = naming;
  }

  /** The function that holds a location, and then those inlined there, outermost first. */
  idsOf(locationId: number): number[] {
    if (locationId < 0) return [locationId === INCOMPLETE ? 0 : 1];
    let ids = this.byLocation.get(locationId);
    if (ids === undefined) {
      const location = this.profile.location(locationId);
      ids = this.namesOf(location).map((name) => this.intern(location, name));
      this.byLocation.set(locationId, ids);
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

  private namesOf(location: Location): string[] {
    const { unnamed, inline } = this.naming;
    const holder =
      location.named?.name ?? (unnamed === 'by-entry' ? location.entryLabel : location.label);
    const inlined = inline ? location.frames().slice(0, -1).reverse() : [];
    return [holder, ...inlined.map((frame) => frame.function ?? UNNAMED_INLINE)];
  }

  private intern({ module }: Location, plain: string): number {
    const isUnmarked = module.kind === 'kernel' && !plain.endsWith(KERNEL_MARK);
    const name = isUnmarked ? plain + KERNEL_MARK : plain;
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
