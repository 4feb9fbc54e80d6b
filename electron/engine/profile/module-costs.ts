import type { Unavailable } from '../capture/locate-image.ts';
import type { ModuleKind } from '../capture/module.ts';
import { INCOMPLETE, type Profile } from './profile.ts';

export interface ModuleCost {
  moduleId: number;
  name: string;
  path: string;
  kind: ModuleKind;
  /** Samples whose leaf is in it. */
  self: number;
  unavailable: Unavailable | null;
}

/** The modules that occur in stacks, costliest first. */
export function moduleCosts(profile: Profile): ModuleCost[] {
  const { sites, stacks } = profile;
  const self = new Map(sites.all.map((site) => [site.module, 0]));
  for (const stack of profile.stack.view()) {
    const site = stacks.labels.values[stack];
    if (site === INCOMPLETE) continue;
    const { module } = sites.all[site];
    self.set(module, (self.get(module) ?? 0) + 1);
  }
  return Array.from(self, ([{ id, name, path, kind, unavailable }, count]) => ({
    moduleId: id,
    name,
    path,
    kind,
    self: count,
    unavailable,
  })).sort((a, b) => b.self - a.self || a.moduleId - b.moduleId);
}
