/** This machine's kernel, which may stand in for a recorded one only if their build ids match. */
import { readFileSync } from 'node:fs';
import { Cursor } from '../binary/cursor.ts';
import type { ElfFile } from '../binary/elf-file.ts';
import { attempt } from '../support/errors.ts';
import { hexBytes } from '../support/text.ts';
import { readNotes } from './core/notes.ts';
import { VDSO } from './mapped-paths.ts';
import { readVdso } from './record/memory-image.ts';
import { readMappings } from './record/proc.ts';

const NT_GNU_BUILD_ID = 3;
const KERNEL_NOTES = '/sys/kernel/notes';

export function runningKernelBuildId(): string | undefined {
  const notes = attempt(() => [...readNotes(new Cursor(readFileSync(KERNEL_NOTES), KERNEL_NOTES))]);
  const note = notes?.find(({ owner, type }) => owner === 'GNU' && type === NT_GNU_BUILD_ID);
  return note && hexBytes(note.content.rest(), '');
}

export function runningVdso(): ElfFile | undefined {
  const own = readMappings(process.pid).find(({ path }) => path === VDSO);
  return own && readVdso(own)?.elf;
}
