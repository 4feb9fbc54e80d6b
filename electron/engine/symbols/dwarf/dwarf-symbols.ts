import { signedAddress } from '../../binary/addresses.ts';
import type { ElfFile } from '../../binary/elf-file.ts';
import { Column } from '../../support/columns.ts';
import { UserError } from '../../support/errors.ts';
import type { FileSearch } from '../file-search.ts';
import type { SourceFrame } from '../source-frames.ts';
import { Attribute } from './abbreviations.ts';
import { LineTable } from './line-table.ts';
import { OtherFiles } from './other-files.ts';
import { Scopes, type Scope } from './scopes.ts';
import { sectionsOf } from './sections.ts';
import { UnitIndex } from './unit-index.ts';
import { UnitList } from './unit-list.ts';

interface UnitContents {
  lines: LineTable | undefined;
  scopes: Scopes | undefined;
}

/** Files, lines and inlined frames from DWARF. A unit is read when an address first falls in it. */
export class DwarfSymbols {
  private readonly base: number;
  private readonly list: UnitList;
  private readonly index: UnitIndex;
  private readonly others: OtherFiles;
  private readonly warn: (message: string) => void;
  private readonly lineRows = new Column(Uint32Array);
  /** By the unit's offset. */
  private readonly contents = new Map<number, UnitContents>();

  /** `elf` holds the DWARF; `path` is where the binary is. */
  constructor(elf: ElfFile, path: string, search: FileSearch, warn: DwarfSymbols['warn']) {
    this.base = signedAddress(elf.base);
    this.warn = warn;
    this.others = new OtherFiles(path, search, warn);
    let supplement: { list: UnitList | undefined } | undefined;
    this.list = new UnitList(
      sectionsOf(elf),
      () => (supplement ??= { list: this.others.supplement(elf) }).list,
    );
    this.index = new UnitIndex(this.list, (read) => this.surviving(read));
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

  private readUnit(offset: number): UnitContents {
    const contents: UnitContents = { lines: undefined, scopes: undefined };
    this.contents.set(offset, contents);
    this.surviving(() => {
      const unit = this.list.startingAt(offset);
      const lineTable = unit.root.value(Attribute.lineTable);
      if (lineTable !== undefined)
        contents.lines = this.surviving(() => new LineTable(unit, lineTable, this.lineRows));
      const full = this.others.fullUnit(unit);
      contents.scopes = full && new Scopes(full);
    });
    return contents;
  }

  /** Innermost first; undefined where no unit covers the address. */
  framesAt(moduleOffset: number): SourceFrame[] | undefined {
    const address = this.base + moduleOffset;
    const offset = this.index.find(address);
    if (offset === undefined) return undefined;
    const { lines, scopes } = this.contents.get(offset) ?? this.readUnit(offset);
    const row = lines?.rowAt(address);
    let scope: Scope | null | undefined = this.surviving(() => scopes?.at(address));
    const frames = [
      lines && row !== undefined
        ? frameOf(scope, lines, lines.fileOf(row), lines.lineOf(row))
        : frameOf(scope, undefined, 0, 0),
    ];
    for (; scope?.caller; scope = scope.caller) {
      frames.push(frameOf(scope.caller, lines, scope.callFile, scope.callLine));
    }
    return frames;
  }

  close(): void {
    this.others.close();
  }
}

/** Line 0, which compilers give to code from no one line, is null. */
function frameOf(
  scope: Scope | null | undefined,
  lines: LineTable | undefined,
  file: number,
  line: number,
): SourceFrame {
  return {
    function: scope?.name ?? null,
    file: lines?.files.path(file) ?? null,
    line: lines === undefined || line === 0 ? null : line,
  };
}
