/** For each module: what it costs, where its names were looked for, and what their lack costs. */
import type { Unavailable } from '../../process/modules/locate-image.ts';
import type { Module, ModuleKind } from '../../process/modules/module.ts';
import { finish, type Work } from '../../support/work.ts';
import type { SearchStep } from '../../symbols/search/file-search.ts';
import type { CallTree } from './call-tree.ts';
import { costsBy, type Cost } from './key-costs.ts';

export interface ModuleCost extends Cost {
  moduleId: number;
  name: string;
  path: string;
  kind: ModuleKind;
  /** The same costs, for its frames that have no name. */
  unnamed: Cost;
  unavailable: Unavailable | null;
}

export interface ModuleReport extends ModuleCost {
  buildId: string | null;
  /** The file in use, which is a debug-only one if the binary is unavailable. */
  file: string | null;
  debugFile: string | null;
  /** The same costs, for its frames that have no line. */
  unplaced: Cost;
  missing: ('binary' | 'symbol table' | 'DWARF')[];
  looked: SearchStep[];
}

const NOTHING: Cost = { self: 0, total: 0 };

function* costsByModule(tree: CallTree): Work<Map<Module, ModuleCost>> {
  const all = yield* costsBy(tree, ({ module }) => [module]);
  const unnamed = yield* costsBy(tree, ({ module, named }) => (named ? [] : [module]));
  const costs = Array.from(all, ([module, cost]): [Module, ModuleCost] => {
    const { id: moduleId, name, path, kind, unavailable } = module;
    const lack = unnamed.get(module) ?? NOTHING;
    return [module, { moduleId, name, path, kind, ...cost, unnamed: lack, unavailable }];
  });
  return new Map(costs.sort(([, a], [, b]) => b.self - a.self || a.moduleId - b.moduleId));
}

/** The modules that occur in stacks, costliest first. */
export function* moduleCosts(tree: CallTree): Work<ModuleCost[]> {
  return [...(yield* costsByModule(tree)).values()];
}

function missingFrom({ kind, binary, names }: Module): ModuleReport['missing'] {
  if (kind !== 'file') return [];
  const isGo = binary?.tables.go !== undefined;
  const missing: ModuleReport['missing'] = binary ? [] : ['binary'];
  if (!isGo && !names?.symbols.listsEveryFunction) missing.push('symbol table');
  if (!isGo && !names?.source.dwarfFile) missing.push('DWARF');
  return missing;
}

export function moduleReports(tree: CallTree): ModuleReport[] {
  const unplaced = finish(costsBy(tree, (at) => (at.frames()[0].file === null ? [at.module] : [])));
  return Array.from(finish(costsByModule(tree)), ([module, cost]) => {
    const { names } = module;
    const missing = missingFrom(module);
    return {
      ...cost,
      buildId: module.buildId,
      file: names?.elf.name ?? null,
      debugFile: (names?.debugTrail.length && names.debugFile?.name) || null,
      unplaced: unplaced.get(module) ?? NOTHING,
      missing,
      looked: [...module.trail, ...(names?.debugTrail ?? [])],
    };
  });
}
