import { architectureOf } from '../arch/architectures.ts';
import type { Architecture, CodeReader } from '../arch/rules/architecture.ts';
import type { FrameRule } from '../arch/rules/frame-rule.ts';
import type { OpenCache } from '../elf/answer-cache.ts';
import type { ElfFile } from '../elf/elf-file.ts';
import { Plt } from '../elf/plt.ts';
import { lastAtOrBefore } from '../support/columns.ts';
import { UserError } from '../support/errors.ts';
import { memoized, MOST_FUNCTIONS } from '../support/memoized.ts';
import { openDebugFrame, openEhFrame } from './cfi/cfi-table.ts';
import { UnsupportedTable } from './go/header.ts';
import { openPclntab, PclntabTable } from './go/pclntab-table.ts';
import type { Row, RowVisitor, RuleSource, TableEntry, UnwindTable } from './rows/unwind-table.ts';
import { openSframe } from './sframe/sframe-table.ts';

/** For each entry. */
const REMEMBERED_ROWS = 32;

export function rowWithoutTable(
  source: RuleSource,
  start: number,
  end: number,
  rule: FrameRule,
): Row {
  return { start, end, rule, source, origin: null, deepest: 0 };
}

/** All of a binary's unwind tables, and the choice between them. */
export class ModuleTables {
  readonly arch: Architecture;
  readonly plt: Plt;
  readonly code: CodeReader;
  /** Tables that exist but cannot be read. */
  readonly problems: string[] = [];
  /** The one of those that is no damage: a Go table that is too old. */
  unsupported: string | undefined = undefined;
  private readonly openers: (() => UnwindTable | undefined)[];
  private readonly opened = new Map<number, UnwindTable | undefined>();
  /** By the start of their entry. Most of a profile's addresses share a row with another. */
  private readonly rowsFound = memoized((): Row[] => [], MOST_FUNCTIONS);

  constructor(elf: ElfFile, debugFile: () => ElfFile | undefined, cached?: OpenCache) {
    this.arch = architectureOf(elf.header.machine);
    this.plt = new Plt(elf, this.arch);
    this.code = (address, length) => elf.bytesAt(address, length);
    // Go's own table comes first: only it knows which functions start or switch stacks.
    this.openers = [
      () => openPclntab(elf),
      () => openEhFrame(elf, cached),
      () => openDebugFrame(elf) ?? openDebugFrame(debugFile()),
      () => openSframe(elf),
    ];
  }

  private table(rank: number): UnwindTable | undefined {
    if (!this.opened.has(rank)) {
      this.opened.set(rank, undefined);
      try {
        this.opened.set(rank, this.openers[rank]());
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.problems.push(error.message);
        if (error instanceof UnsupportedTable) this.unsupported = error.message;
      }
    }
    return this.opened.get(rank);
  }

  /** In order of preference. Each is opened only when those before it have not answered. */
  *tables(): Generator<UnwindTable> {
    for (const rank of this.openers.keys()) {
      const table = this.table(rank);
      if (table) yield table;
    }
  }

  /** Opens nothing. */
  get warnings(): string[] {
    return [...this.problems, ...[...this.opened.values()].flatMap((table) => table?.caveat ?? [])];
  }

  get go(): PclntabTable | undefined {
    const table = this.table(0);
    return table instanceof PclntabTable ? table : undefined;
  }

  entryAt(address: number): TableEntry | undefined {
    for (const table of this.tables()) {
      const entry = table.find(address);
      if (entry) return entry;
    }
    return undefined;
  }

  /** The row of one table that covers an address. Throws FormatError if its record is damaged. */
  rowIn(table: UnwindTable, address: number): Row | undefined {
    const entry = table.find(address);
    if (entry === undefined) return undefined;
    const known = this.rowsFound(entry.start);
    for (let index = 0; index < known.length; index++) {
      const row = known[index];
      if (address < row.start || address >= row.end) continue;
      if (row.origin?.table === table && row.origin.entry.offset === entry.offset) return row;
    }
    let found: Row | undefined;
    let deepest = 0;
    const visit: RowVisitor = (start, end, rule) => {
      const isStackBased = rule.cfaRegister === this.arch.sp && !rule.cfaExpression;
      deepest = isStackBased ? Math.max(deepest, rule.cfaOffset) : Infinity;
      if (start <= address && address < end) {
        found = { start, end, rule, source: table.source, origin: { table, entry }, deepest };
      }
      return address < end;
    };
    table.rows(entry, visit, true);
    if (found && known.length < REMEMBERED_ROWS) known.push(found);
    return found;
  }

  /** The row that the unwinder uses: from a table, or from a stub whose layout the ABI fixes. */
  rowAt(address: number): Row | undefined {
    for (let rank = 0; rank < this.openers.length; rank++) {
      const table = this.table(rank);
      const row = table && this.rowIn(table, address);
      if (row) return row;
    }
    return this.pltRow(address) ?? this.signalRow(address);
  }

  /** The row for a frame that will resume at `address`. */
  rowForReturnTo(address: number): Row | undefined {
    // A call that never returns may be its function's last instruction, hence the minus one.
    const row = this.rowAt(address - 1);
    if (row && row.end !== address && !row.rule.signalFrame) return row;
    // The kernel makes handlers "return" to the start of a trampoline, which follows no call.
    const trampoline = this.signalRow(address);
    if (trampoline?.start !== address) return row;
    // arm64's vDSO has had an FDE that recovers only x29 and x30, and so loses a frame.
    const isComplete = row?.rule.signalFrame && row.rule.ruleFor(this.arch.pc);
    return isComplete ? row : trampoline;
  }

  private pltRow(address: number): Row | undefined {
    const stub = this.plt.stubAt(address);
    if (stub === undefined) return undefined;
    const { rules } = stub;
    const index = lastAtOrBefore(rules.length, (position) => rules[position].start, address);
    const end = rules.at(index + 1)?.start ?? stub.end;
    return rowWithoutTable('plt', rules[index].start, end, rules[index].rule);
  }

  private signalRow(address: number): Row | undefined {
    const bounds = this.arch.signalTrampoline(this.code, address);
    return bounds && rowWithoutTable('signal', ...bounds, this.arch.signalRule);
  }
}
