import { hex, type ElfAddress } from '../../engine/binary/addresses.ts';
import type { Binary } from '../../engine/binary/binary.ts';
import { UserError } from '../../engine/support/errors.ts';
import { printable } from '../../engine/support/text.ts';
import { finish } from '../../engine/support/work.ts';
import { deltaAt, DeltaList, type DeltaOptions } from '../../engine/tables/deltas.ts';
import type { JsonFlag, LookupFlags } from '../arguments.ts';
import { DeltaPrinter } from '../delta-printer.ts';
import { openBinary } from '../inputs.ts';
import { warn, withOutput, type Output } from '../output.ts';

interface Flags extends LookupFlags, JsonFlag, Partial<DeltaOptions> {
  at?: ElfAddress;
  function?: string;
}

function printAt(output: Output, binary: Binary, at: ElfAddress, flags: Flags): void {
  const address = binary.elf.relative(at);
  const row = deltaAt(binary, address, { raw: false, ...flags });
  if (row === undefined) {
    throw new UserError(
      `No rule covers ${hex(at)} in ${binary.elf.name}.`,
      binary.elf.loadAt(address)
        ? 'If that is code, add .cfi directives or compile with -fasynchronous-unwind-tables.'
        : 'It lies outside the file: give an ELF address, as objdump prints, and not a runtime one.',
    );
  }
  const printer = new DeltaPrinter(output, binary, flags.json ?? false);
  printer.heading();
  printer.row(row.start, row.end, row.rule, row.source);
  if (flags.json) return;
  for (const { title, lines } of row.origin?.table.describe(row.origin.entry) ?? []) {
    output.line(`\n${printable(title)}`);
    output.table(
      'rll',
      lines.map(({ offset, text, bytes }) => [offset, text, bytes]),
      '  ',
    );
  }
}

function printList(output: Output, binary: Binary, flags: Flags): void {
  const list = finish(DeltaList.open(binary, { raw: false, ...flags }));
  const printer = new DeltaPrinter(output, binary, flags.json ?? false);
  const { name } = binary.elf;
  if (flags.function === undefined) {
    printer.heading();
    finish(list.visit(printer.row));
    if (printer.count === 0)
      warn([`${name} has no unwind rules. Compile with -fasynchronous-unwind-tables.`]);
  } else {
    const functions = finish(binary.symbols.search(flags.function));
    if (functions.length === 0) {
      throw new UserError(
        `No function of ${name} has "${flags.function}" in its name.`,
        'If the file is stripped, use --at ADDRESS.',
      );
    }
    printer.heading();
    for (const symbol of functions) {
      if (!flags.json) output.line(`${printable(symbol.name)}:`);
      const before = printer.count;
      finish(list.visitRange(symbol.start, symbol.end, printer.row));
      if (printer.count === before) warn([`No rule covers ${symbol.name}.`]);
    }
  }
  warn(
    list.damage.map(
      ({ source, offset, problem }) =>
        `The record at offset ${hex(offset)} of ${source} is damaged, and its rows are left out from there on: ${problem}.`,
    ),
  );
}

export async function run(path: string, flags: Flags): Promise<void> {
  const binary = openBinary(path);
  try {
    await withOutput(undefined, (output) => {
      if (flags.at === undefined) printList(output, binary, flags);
      else printAt(output, binary, flags.at, flags);
    });
  } finally {
    warn(binary.warnings);
  }
}
