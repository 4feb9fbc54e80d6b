import { dynamicSymbols, sectionSymbols } from '../../elf/dynamic.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { SHT } from '../../elf/elf-headers.ts';
import { definedSymbols } from '../../elf/symbol-scan.ts';
import { attempt } from '../../support/errors.ts';

const STT_GNU_IFUNC = 10;

const resolversOf = new WeakMap<ElfFile, Set<number>>();

function findResolvers(elf: ElfFile): Set<number> {
  const source = sectionSymbols(elf, SHT.SYMTAB) ?? dynamicSymbols(elf);
  const found = source ? definedSymbols(source, (_, type) => type === STT_GNU_IFUNC) : [];
  return new Set(Array.from(found, ({ value }) => elf.relative(value)));
}

/** An ifunc's resolver bears the name of the function that it chooses, but is not that function. */
export function isResolver(elf: ElfFile, moduleOffset: number): boolean {
  const resolvers = resolversOf.get(elf) ?? attempt(() => findResolvers(elf)) ?? new Set();
  resolversOf.set(elf, resolvers);
  return resolvers.has(moduleOffset);
}
