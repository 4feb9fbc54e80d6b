import type { Site } from '../../unwind/sites.ts';
import type { Walk } from '../../unwind/walk.ts';
import type { TableWalk } from './table-walk.ts';

/** The names that a runtime gives to the generated code of one sample, for both of its walks. */
export class NamedSites {
  private readonly tables: TableWalk;
  /** By the table walk's frame. */
  private readonly named = new Map<number, Site>();

  constructor(tables: TableWalk) {
    this.tables = tables;
    const languages = tables.replay.code.languages.filter(
      ({ language }) => language.ownsGeneratedCode,
    );
    tables.woven.weave(tables.walked, languages);
    for (const { site, native } of tables.woven.frames)
      if (site.standsFor?.module.kind === 'anonymous') this.named.set(native, site);
  }

  /** One address of an interpreter serves many methods, so a frame is also known by its slot. */
  of(walk: Walk, frame: number): Site {
    const { tables, named } = this;
    const site = walk.frames[frame];
    if (named.size === 0 || site.module.kind !== 'anonymous') return site;
    const isSame = (own: number): boolean =>
      tables.frames[own] === site && (own === frame || tables.slots[own] === walk.slots[frame]);
    return named.get(isSame(frame) ? frame : ([...named.keys()].find(isSame) ?? -1)) ?? site;
  }
}
