import { MemorySource, type ByteSource } from '../../binary/byte-source.ts';
import { readDebugSection } from '../../binary/debug-sections.ts';
import type { ElfFile } from '../../binary/elf-file.ts';

export type SectionName =
  'info' | 'abbrev' | 'line' | 'str' | 'line_str' | 'str_offsets' | 'addr' | 'ranges' | 'rnglists';

/** One that is absent is empty, so that a reference into it is reported as damage. */
export type Sections = (name: SectionName) => ByteSource;

/** Each section is opened, and inflated, when it is first needed. */
export function sectionsOf(elf: ElfFile, suffix: '' | '.dwo' = ''): Sections {
  const opened: Partial<Record<SectionName, ByteSource>> = {};
  return (name) =>
    (opened[name] ??=
      readDebugSection(elf, name + suffix)?.bytes ??
      new MemorySource(`.debug_${name}${suffix} of ${elf.name}`, new Uint8Array(0)));
}
