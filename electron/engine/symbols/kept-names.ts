import { Column, unboxed } from '../support/columns.ts';
import type { Range } from '../support/range-map.ts';
import { NOT_KEPT, type KeptRecords } from '../support/kept-records.ts';
import type { FunctionSymbol, NameSource } from './function-symbol.ts';

export interface NameFinder {
  find(address: number): FunctionSymbol | undefined;
  /** Narrows a stretch to the addresses that are sure to have the same answer as this one. */
  narrow(stretch: Range, address: number): void;
  fileOf(source: NameSource): string | undefined;
}

const SOURCES: NameSource[] = ['symtab', 'dynsym', 'minidebuginfo', 'plt'];
const LONGEST_STRETCH = 2 ** 30;
const MOST_NOTED = 1 << 20;
/** The words of a record. One for a stretch that has no name ends after the first. */
const Word = { length: 0, name: 1, start: 2, end: 3, source: 4 } as const;

/**
 * Names from earlier runs, for which no symbol table need be read. They are kept by the stretch and
 * not by the address, so they serve another recording of the same program too.
 */
export class KeptNames {
  private readonly records: KeptRecords;
  private readonly finder: NameFinder;
  /** By the record's position. */
  private readonly symbols: (FunctionSymbol | null | undefined)[];
  private readonly noted = new Column(Float64Array);

  constructor(records: KeptRecords, finder: NameFinder) {
    this.records = records;
    this.finder = finder;
    this.symbols = new Array<undefined>(records.keys.length).fill(undefined);
  }

  /** Null if the address is known to have no name. */
  find(address: number): FunctionSymbol | null | undefined {
    const { records } = this;
    const position = records.lastUpTo(address);
    if (position === NOT_KEPT) return undefined;
    const from = records.keys[position];
    const place = records.places[position];
    if (address - from >= records.words[place + Word.length]) return undefined;
    return (this.symbols[position] ??= this.read(unboxed(from), place));
  }

  private read(from: number, place: number): FunctionSymbol | null {
    const { records } = this;
    const { words } = records;
    if (records.endOf(place) === place + Word.name) return null;
    const source = SOURCES[words[place + Word.source]];
    const name = records.textAt(place + Word.name) ?? '';
    const start = from + words[place + Word.start];
    const end = from + words[place + Word.end];
    const file = this.finder.fileOf(source);
    if (source === 'plt') return { name, start, end, source, file };
    return { name, start, end, sizeless: false, source, file };
  }

  /** Its stretch is worked out only when the entry is saved, and once for all addresses in it. */
  keep(address: number): void {
    if (this.noted.length === MOST_NOTED) return;
    if (this.noted.push(address) === 0) this.records.addLater(() => this.addNoted());
  }

  private addNoted(): void {
    const addresses = this.noted.view().sort();
    for (let index = 0, end = -Infinity; index < addresses.length; index++) {
      if (addresses[index] >= end) end = this.add(unboxed(addresses[index]));
    }
  }

  /** Returns where the stretch ends. */
  private add(address: number): number {
    const { records, finder } = this;
    const block = Math.floor(address / LONGEST_STRETCH) * LONGEST_STRETCH;
    const stretch = { start: block, end: block + LONGEST_STRETCH };
    finder.narrow(stretch, address);
    const { start, end } = stretch;
    const symbol = finder.find(address);
    const record = [end - start];
    if (symbol) {
      record.push(records.wordFor(symbol.name), symbol.start - start, symbol.end - start);
      record.push(SOURCES.indexOf(symbol.source));
    }
    records.add(start, record);
    return end;
  }
}
