import type { ElfFile } from '../../binary/elf-file.ts';
import { UserError } from '../../support/errors.ts';
import type { FileSearch } from '../file-search.ts';
import type { SourceFrame } from '../source-frames.ts';
import { Attribute } from './entries.ts';
import { LineTable, type SourcePlace } from './line-table.ts';
import { OtherFiles } from './other-files.ts';
import { RangeIndex, visitRanges } from './ranges.ts';
import { Scopes } from './scopes.ts';
import { sectionsOf } from './sections.ts';
import { UnitList, type Unit } from './unit.ts';

const NOWHERE: SourcePlace = { file: null, line: null };

interface UnitContents {
  lines: LineTable | undefined;
  scopes: Scopes | undefined;
}

/** Files, lines and inlined frames from DWARF. A unit is read when an address first falls in it. */
export class DwarfSymbols {
  private readonly base: number;
  private readonly list: UnitList;
  private readonly others: OtherFiles;
  private readonly warn: (message: string) => void;
  /** Built from the units themselves, as clang writes no `.debug_aranges`. */
  private readonly unitRanges = new RangeIndex();
  private readonly contents = new Map<Unit, UnitContents>();

  /** `elf` holds the DWARF; `path` is where the binary is. */
  constructor(elf: ElfFile, path: string, search: FileSearch, warn: DwarfSymbols['warn']) {
    this.base = Number(BigInt.asIntN(64, elf.base));
    this.warn = warn;
    this.others = new OtherFiles(path, search, warn);
    let supplement: { list: UnitList | undefined } | undefined;
    this.list = new UnitList(
      sectionsOf(elf),
      () => (supplement ??= { list: this.others.supplement(elf) }).list,
    );
    if (this.list.damage !== null) warn(this.list.damage);
    this.list.units.forEach((unit, index) =>
      this.surviving(() =>
        visitRanges(unit, unit.root, (start, end) => this.unitRanges.add(start, end, index)),
      ),
    );
  }

  /** Damage costs only the part that it is in. */
  private surviving<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.warn(error.message);
      return undefined;
    }
  }

  private contentsOf(unit: Unit): UnitContents {
    let contents = this.contents.get(unit);
    if (contents === undefined) {
      const lineTable = unit.root.value(Attribute.lineTable);
      const full = this.surviving(() => this.others.fullUnit(unit));
      contents = {
        lines:
          lineTable === undefined
            ? undefined
            : this.surviving(() => new LineTable(unit, lineTable)),
        scopes: full && this.surviving(() => new Scopes(full)),
      };
      this.contents.set(unit, contents);
    }
    return contents;
  }

  /** Innermost first; undefined where no unit covers the address. */
  framesAt(moduleOffset: number): SourceFrame[] | undefined {
    const address = this.base + moduleOffset;
    const index = this.unitRanges.find(address);
    if (index === undefined) return undefined;
    const { lines, scopes } = this.contentsOf(this.list.units[index]);
    let place = lines?.at(address) ?? NOWHERE;
    const frames: SourceFrame[] = [];
    for (let scope = scopes?.at(address); scopes && scope; scope = scope.caller) {
      frames.push({ function: scopes.nameOf(scope), file: place.file, line: place.line });
      place = lines?.place(scope.callFile, scope.callLine) ?? NOWHERE;
    }
    return frames.length > 0 ? frames : [{ function: null, ...place }];
  }

  close(): void {
    this.others.close();
  }
}
