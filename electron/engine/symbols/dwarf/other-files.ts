/**
 * DWARF that lives in yet other files: split units (`.dwo`, `.dwp`) and dwz's supplement.
 *
 * The index of a `.dwp` follows DWARF 5, section 7.3.5:
 * https://dwarfstd.org/doc/DWARF5.pdf
 */
import { basename, dirname, join, resolve } from 'node:path';
import { SliceSource } from '../../bytes/byte-source.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { readDebugSection } from '../../elf/debug-sections.ts';
import { ElfFile } from '../../elf/elf-file.ts';
import { attempt } from '../../support/errors.ts';
import { hexBytes } from '../../support/text.ts';
import { buildIdPaths } from '../search/debug-file.ts';
import type { FileSearch } from '../search/file-search.ts';
import type { KeptFiles } from '../search/kept-files.ts';
import { Attribute } from './abbreviations.ts';
import { sectionsOf, type SectionName, type Sections } from './sections.ts';
import { UnitList } from './unit-list.ts';
import type { Unit } from './unit.ts';

/** The columns of a package's index. GNU's version has another section as 8, but needs none there. */
const COLUMNS: Partial<Record<SectionName, number>> = {
  info: 1,
  abbrev: 3,
  str_offsets: 6,
  rnglists: 8,
};

/** Each unit's share of a `.dwp`, by its id. */
function readPackage(elf: ElfFile): Map<number, Sections> {
  const units = new Map<number, Sections>();
  const index = readDebugSection(elf, 'cu_index')?.bytes;
  if (index === undefined) return units;
  const whole = sectionsOf(elf, '.dwo');
  const header = index.cursor(4, 12);
  const [columnCount, unitCount, slotCount] = [header.u32(), header.u32(), header.u32()];
  const [ids, rows] = [
    index.cursor(16, 8 * slotCount),
    index.cursor(16 + 8 * slotCount, 4 * slotCount),
  ];
  const cell = (row: number, column: number): number =>
    index.cursor(16 + 12 * slotCount + 4 * (row * columnCount + column), 4).u32();
  const columns = Array.from({ length: Math.min(columnCount, 16) }, (_, column) => cell(0, column));
  while (ids.remaining > 0) {
    const [id, row] = [ids.distance64(), rows.u32()];
    if (row === 0) continue;
    units.set(id, (name) => {
      const [section, column] = [whole(name), columns.indexOf(COLUMNS[name] ?? -1)];
      return column < 0
        ? section
        : new SliceSource(section.name, section, cell(row, column), cell(row + unitCount, column));
    });
  }
  return units;
}

/** The file into which dwz moved a part of the DWARF. */
export function supplementOf(owner: ElfFile): { path: string; buildId: string } | undefined {
  const link = owner.section('.gnu_debugaltlink');
  if (link === undefined) return undefined;
  const cursor = Cursor.upTo(owner.sectionSource(link), 0, 4096);
  const path = resolve(dirname(owner.name), cursor.string());
  return { path, buildId: hexBytes(cursor.rest(), '') };
}

/** Where the rest of a skeleton unit was written. */
export function splitPathOf({ root }: Unit): string | undefined {
  const name = root.text(Attribute.splitName);
  return name === undefined ? undefined : resolve(root.text(Attribute.directory) ?? '', name);
}

/** Where a binary is, and so where its other files may be. */
export interface Whereabouts {
  path: string;
  search: FileSearch;
  kept: KeptFiles;
}

export class OtherFiles {
  /** Some unit has led to a `.dwo` or a `.dwp`, whether that was found or not. */
  usesSplitUnits = false;
  private readonly path: string;
  private readonly search: FileSearch;
  private readonly kept: KeptFiles;
  private readonly warn: (message: string) => void;
  private readonly opened: ElfFile[] = [];
  private readonly supplements = new Map<ElfFile, ElfFile | undefined>();
  private packaged: Map<number, Sections> | undefined;

  constructor({ path, search, kept }: Whereabouts, warn: OtherFiles['warn']) {
    this.path = resolve(path);
    this.search = search;
    this.kept = kept;
    this.warn = warn;
  }

  /** The first result that `read` gives. Only the file that gave it stays open. */
  private firstOf<T>(paths: string[], read: (elf: ElfFile) => T | undefined): T | undefined {
    const openers = [
      ...paths.map((path) => () => this.kept.dwarfAt(path)),
      ...paths.map((path) => () => ElfFile.open(path)),
    ];
    for (const open of openers) {
      const elf = attempt(open);
      this.kept.backUp(elf);
      const result = elf && attempt(() => read(elf));
      if (elf && result !== undefined) return (this.opened.push(elf), result);
      elf?.close();
    }
    return undefined;
  }

  private places(path: string): string[] {
    const name = basename(path);
    return [
      ...[path, join(dirname(this.path), name)].flatMap((each) => this.search.atPath(each)),
      ...this.search.inDebugFolders(name),
    ];
  }

  /** The unit that holds a skeleton's functions; any other unit holds its own. */
  fullUnit(unit: Unit): Unit | undefined {
    const path = splitPathOf(unit);
    if (path === undefined) return unit;
    this.usesSplitUnits = true;
    const id = unit.splitId ?? NaN;
    const find = (sections: Sections | undefined): Unit | undefined => {
      const list = sections && new UnitList(sections, undefined, unit);
      const offset = list?.offsets.find((each) => list.startingAt(each).splitId === id);
      return offset === undefined ? undefined : list?.startingAt(offset);
    };
    this.packaged ??= this.firstOf(this.places(`${this.path}.dwp`), readPackage) ?? new Map();
    const found =
      find(this.packaged.get(id)) ??
      this.firstOf(this.places(path), (elf) => find(sectionsOf(elf, '.dwo')));
    if (found === undefined) {
      this.warn(
        `${path} is missing or from another build, so its inlined frames are left out. Put it, or a .dwp, in a --debug-dir.`,
      );
    }
    return found;
  }

  /** Gives no warning if it is missing, as no answer may need it. */
  supplementFile(owner: ElfFile): ElfFile | undefined {
    if (this.supplements.has(owner)) return this.supplements.get(owner);
    const link = supplementOf(owner);
    const found =
      link &&
      this.firstOf(
        [...this.places(link.path), ...buildIdPaths(link.buildId, this.search)],
        (elf) => (elf.buildId === link.buildId ? elf : undefined),
      );
    this.supplements.set(owner, found);
    return found;
  }

  supplement(owner: ElfFile): UnitList | undefined {
    const link = supplementOf(owner);
    if (link === undefined) {
      this.warn(
        `${owner.name} has some of its DWARF in a .debug_sup file, which is not read, so some inlined frames have no name. Run dwz without -5.`,
      );
      return undefined;
    }
    const found = this.supplementFile(owner);
    if (found === undefined) {
      this.warn(
        `${link.path} is missing or from another build, so some inlined frames have no name. Put it in a --debug-dir.`,
      );
    }
    return found && new UnitList(sectionsOf(found));
  }

  close(): void {
    for (const elf of this.opened) elf.close();
  }
}
