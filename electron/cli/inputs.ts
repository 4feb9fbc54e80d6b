import { statSync } from 'node:fs';
import { Binary } from '../engine/binary/binary.ts';
import { ElfFile } from '../engine/binary/elf-file.ts';
import { attempt, UserError } from '../engine/support/errors.ts';
import { FileSearch } from '../engine/symbols/file-search.ts';
import type { LookupFlags } from './arguments.ts';

export function fileSearch({ sysroot, debugDir }: LookupFlags): FileSearch {
  return new FileSearch({ sysroot, debugDirs: debugDir });
}

export function openBinary(path: string, flags: LookupFlags): Binary {
  return new Binary(ElfFile.open(path), fileSearch(flags));
}

export function refuseToOverwrite(input: string, output: string | undefined): void {
  const [from, to] = [input, output].map((path) => path && attempt(() => statSync(path)));
  if (from && to && from.dev === to.dev && from.ino === to.ino) {
    throw new UserError(`${output} is the input itself.`, 'Write to another file.');
  }
}
