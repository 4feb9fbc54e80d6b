import { Binary } from '../engine/binary/binary.ts';
import { ElfFile } from '../engine/binary/elf-file.ts';
import { FileSearch } from '../engine/symbols/file-search.ts';
import type { LookupFlags } from './arguments.ts';

export function fileSearch({ sysroot, debugDir }: LookupFlags): FileSearch {
  return new FileSearch({ sysroot, debugDirs: debugDir });
}

export function openBinary(path: string): Binary {
  return new Binary(ElfFile.open(path));
}
