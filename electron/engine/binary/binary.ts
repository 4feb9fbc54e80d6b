import { ModuleSymbols } from '../symbols/module-symbols.ts';
import { ModuleTables } from '../tables/module-tables.ts';
import { elfAddressPrinter, type Hex } from './addresses.ts';
import type { ElfFile } from './elf-file.ts';

/** An ELF file with all that is derived from it, each part made when it is first needed. */
export class Binary {
  readonly elf: ElfFile;
  readonly tables: ModuleTables;
  /** A module offset as the ELF address that users see. */
  readonly hex: (moduleOffset: number) => Hex;
  private loadedSymbols: ModuleSymbols | undefined;

  constructor(elf: ElfFile) {
    this.elf = elf;
    this.hex = elfAddressPrinter(elf.base);
    this.tables = new ModuleTables(elf);
  }

  get symbols(): ModuleSymbols {
    return (this.loadedSymbols ??= new ModuleSymbols(this.elf, this.tables));
  }

  /** What could not be read, among the parts used so far. */
  get warnings(): string[] {
    return [...this.elf.warnings, ...this.tables.problems, ...(this.loadedSymbols?.problems ?? [])];
  }

  close(): void {
    this.elf.close();
  }
}
