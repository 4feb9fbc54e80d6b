/**
 * The custom-labels ABI, version 1: a thread-local pointer to a set, which any language can keep.
 *
 * Follows its specification:
 * https://github.com/polarsignals/custom-labels/blob/master/custom-labels-v1.md
 */
import type { Binary } from '../../binary/binary.ts';
import { Cursor } from '../../bytes/cursor.ts';
import {
  dataRelocations,
  dynamicSymbols,
  isExecutable,
  pltRelocations,
  relocations,
  sectionSymbols,
  type SymbolSource,
} from '../../elf/dynamic.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { SHT, type Segment } from '../../elf/elf-headers.ts';
import { symbolsStartingWith } from '../../elf/symbol-scan.ts';
import { attempt, UserError } from '../../support/errors.ts';
import { signed } from '../../support/text.ts';
import type { LabelPlan, TlsOffset } from './plan.ts';

const PREFIX = 'custom_labels_';
const VERSION = `${PREFIX}abi_version`;
const CURRENT_SET = `${PREFIX}current_set`;
const PT_TLS = 7;
const STT_TLS = 6;
const ARM64_THREAD_BLOCK_BYTES = 16;
/** The ABI asks for dynamic symbols. Others are looked through only where that is quick. */
const MOST_STATIC_NAME_BYTES = 8 << 20;
const TLS_RELOCATIONS = {
  'x86-64': { descriptor: 36, offset: 18, dialect: 'gnu2' },
  arm64: { descriptor: 1031, offset: 1030, dialect: 'desc' },
};

interface Definition {
  /** Among the dynamic symbols; null for any other. */
  index: number | null;
  type: number;
  value: bigint;
}

/** Damaged symbols are no sign that a binary uses the ABI, and are reported where names are read. */
function definitionsOf(elf: ElfFile): Map<string, Definition> {
  const read = (open: () => SymbolSource | undefined, most: number): [string, Definition][] =>
    attempt(() => {
      const table = open();
      return table && table.names.size <= most ? [...symbolsStartingWith(table, [PREFIX])] : [];
    }) ?? [];
  const found = new Map(read(() => dynamicSymbols(elf), Infinity));
  for (const [name, each] of read(() => sectionSymbols(elf, SHT.SYMTAB), MOST_STATIC_NAME_BYTES)) {
    if (!found.has(name)) found.set(name, { ...each, index: null });
  }
  return found;
}

/** x86-64 puts the executable's block just below the thread pointer, and arm64 just above it. */
function offsetInExecutable(elf: ElfFile, tls: Segment, set: Definition): TlsOffset {
  const mask = BigInt(Math.max(1, tls.alignment)) - 1n;
  const [size, skipped] = [BigInt(tls.memorySize), BigInt(ARM64_THREAD_BLOCK_BYTES)];
  const block =
    elf.header.machine === 'arm64'
      ? skipped + ((tls.address - skipped) & mask)
      : -size - (-(tls.address + size) & mask);
  return { value: Number(block + set.value) };
}

function offsetInLibrary(elf: ElfFile, set: Definition): TlsOffset {
  const { descriptor, offset, dialect } = TLS_RELOCATIONS[elf.header.machine];
  for (const table of [pltRelocations(elf), dataRelocations(elf)]) {
    for (const { type, symbol, addend, target } of relocations(elf, table)) {
      if (type !== descriptor && type !== offset) continue;
      // A symbol that binds within its library is given by its place in the block.
      if (elf.absolute(addend) !== (symbol === 0 ? set.value : 0n)) continue;
      if (symbol !== 0 && symbol !== set.index) continue;
      // A descriptor is a function and then its argument, which for static TLS is the offset.
      return { slot: type === descriptor ? target + 8 : target };
    }
  }
  throw new UserError(
    `The library reaches ${CURRENT_SET} by neither a TLS descriptor nor a fixed offset.`,
    `Compile it with -mtls-dialect=${dialect} or -ftls-model=initial-exec.`,
  );
}

function checkVersion(elf: ElfFile, symbol: Definition | undefined): void {
  if (symbol === undefined) {
    const remedy = `Define it as 1, and link with -Wl,--export-dynamic-symbol=${VERSION}.`;
    throw new UserError(`${VERSION} is missing.`, remedy);
  }
  const bytes = elf.bytesAt(elf.relative(symbol.value), 4);
  // A zero may be among the data of which the file holds nothing.
  const version = bytes.length === 0 ? 0 : new Cursor(bytes, `${VERSION} of ${elf.name}`).u32();
  if (version === 1) return;
  throw new UserError(
    `${VERSION} is ${version}, and Unspool reads only version 1.`,
    'Use a release of the labels library that has that version.',
  );
}

export function planCustomLabels({ elf }: Binary): LabelPlan {
  const tls = elf.segments.find(({ type }) => type === PT_TLS);
  if (tls === undefined) return { sources: [] };
  const defined = definitionsOf(elf);
  const [version, set] = [defined.get(VERSION), defined.get(CURRENT_SET)];
  if (set === undefined) {
    // Another version has other symbols. A program may also hold a mere copy of a library's number.
    if (version && elf.loadAt(elf.relative(version.value))) checkVersion(elf, version);
    return { sources: [] };
  }
  checkVersion(elf, version);
  if (set.type !== STT_TLS || set.value + 8n > tls.memorySize) {
    throw new UserError(`${CURRENT_SET} is not a thread-local pointer.`, 'Declare it as one.');
  }
  const native = isExecutable(elf) ? offsetInExecutable(elf, tls, set) : offsetInLibrary(elf, set);
  const place =
    'value' in native
      ? `${signed(native.value)} from the thread pointer`
      : `the offset that the loader writes to 0x${elf.absolute(native.slot).toString(16)}`;
  const text = `Custom labels, ABI version 1, are found by their symbols: the set is at ${place}.`;
  return { native, sources: [{ kind: 'native', used: 'symbols', agree: true, text }] };
}
