import { signedAddress } from '../../bytes/addresses.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { Column } from '../../support/columns.ts';
import { UserError } from '../../support/errors.ts';
import type { SourceFrame } from '../names/source-frame.ts';
import { Attribute } from './abbreviations.ts';
import { LineTable } from './line-table.ts';
import type { OtherFiles } from './other-files.ts';
import { Scopes, type Scope, type SymbolNamer } from './scopes.ts';
import { sectionsOf } from './sections.ts';
import { UnitIndex } from './unit-index.ts';
import { UnitList } from './unit-list.ts';

/** Files, lines and inlined frames from DWARF. A unit is read when an address first falls in it. */
export class DwarfSymbols {
  private readonly base: number;
  private readonly list: UnitList;
  private readonly index: UnitIndex;
  private readonly others: OtherFiles;
  private readonly warn: (message: string) => void;
  private readonly symbolAt: SymbolNamer;
  private readonly lineRows = new Column(Uint32Array);
  /** By the unit's offset; null where it has none, or they are damaged. */
  private readonly lines = new Map<number, LineTable | null>();
  private readonly scopes = new Map<number, Scopes | null>();

  /** `elf` holds the DWARF. `symbolAt` takes module offsets. */
  constructor(elf: ElfFile, others: OtherFiles, warn: DwarfSymbols['warn'], symbolAt: SymbolNamer) {
    this.base = signedAddress(elf.base);
    this.warn = warn;
    this.symbolAt = (address) => symbolAt(address - this.base);
    this.others = others;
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

  private linesOf(offset: number): LineTable | null {
    let lines = this.lines.get(offset);
    if (lines === undefined) {
      lines = this.surviving(() => {
        const unit = this.list.startingAt(offset);
        const start = unit.root.value(Attribute.lineTable);
        return start === undefined ? null : new LineTable(unit, start, this.lineRows);
      });
      this.lines.set(offset, (lines ??= null));
    }
    return lines;
  }

  /** The innermost. */
  private scopeAt(offset: number, address: number): Scope | null {
    let scopes = this.scopes.get(offset);
    if (scopes === undefined) {
      scopes = this.surviving(() => {
        const unit = this.others.fullUnit(this.list.startingAt(offset));
        return unit && new Scopes(unit, this.symbolAt);
      });
      this.scopes.set(offset, (scopes ??= null));
    }
    return this.surviving(() => scopes?.at(address)) ?? null;
  }

  private nameOf(offset: number, scope: Scope | null): string | null {
    if (scope === null) return null;
    return scope.name ?? this.surviving(() => this.scopes.get(offset)?.nameOf(scope)) ?? null;
  }

  /** Innermost first; undefined where no unit covers the address. `symbol` names the outermost. */
  framesAt(moduleOffset: number, symbol?: string): SourceFrame[] | undefined {
    const address = this.base + moduleOffset;
    const offset = this.index.find(address);
    if (offset === undefined) return undefined;
    const lines = this.linesOf(offset);
    const row = lines?.rowAt(address);
    const nameOf = (scope: Scope | null): string | null =>
      (scope?.caller ? undefined : symbol) ?? this.nameOf(offset, scope);
    let scope = this.scopeAt(offset, address);
    const frames = [
      lines && row !== undefined
        ? frameOf(nameOf(scope), lines, lines.fileOf(row), lines.lineOf(row))
        : frameOf(nameOf(scope), null, 0, 0),
    ];
    for (; scope?.caller; scope = scope.caller) {
      frames.push(frameOf(nameOf(scope.caller), lines, scope.callFile, scope.callLine));
    }
    return frames;
  }

  /** The names of all those frames but the last. No line table is read for them. */
  inlinedAt(moduleOffset: number): (string | null)[] {
    const address = this.base + moduleOffset;
    const offset = this.index.find(address);
    const names: (string | null)[] = [];
    if (offset === undefined) return names;
    let scope = this.scopeAt(offset, address);
    for (; scope?.caller; scope = scope.caller) names.push(this.nameOf(offset, scope));
    return names;
  }

  /** For each frame, the line at which its function starts, or 0. */
  startLinesAt(moduleOffset: number): number[] {
    const address = this.base + moduleOffset;
    const offset = this.index.find(address);
    const lines: number[] = [];
    if (offset === undefined) return lines;
    for (let scope = this.scopeAt(offset, address); scope; scope = scope.caller) {
      const own = scope;
      lines.push(this.surviving(() => this.scopes.get(offset)?.startLineOf(own)) ?? 0);
    }
    return lines;
  }
}

/** Line 0, which compilers give to code from no one line, is null. */
function frameOf(
  name: string | null,
  lines: LineTable | null,
  file: number,
  line: number,
): SourceFrame {
  return {
    function: name,
    file: lines?.files.path(file) ?? null,
    line: lines === null || line === 0 ? null : line,
  };
}
