/**
 * `.gnu_debugdata`: an xz-compressed ELF file with the symbols that `.dynsym` lacks.
 *
 * Follows the GDB manual:
 * https://sourceware.org/gdb/current/onlinedocs/gdb.html/MiniDebugInfo.html
 */
import { MemorySource } from '../bytes/byte-source.ts';
import { ElfFile } from '../elf/elf-file.ts';
import { FormatError } from '../support/errors.ts';
import { limitFor, LIMITS, RATIOS, type Limit } from '../support/limits.ts';
import { SideThread } from '../support/threads.ts';
import type { XzJob } from '../support/xz-thread.ts';

const PATIENCE_MS = 30_000;

/** The decoder only streams, and a name is wanted at once, so we wait for it on another thread. */
function inflateXz(bytes: Uint8Array, limit: Limit): Uint8Array | string {
  const done = new Int32Array(new SharedArrayBuffer(4));
  const job: Omit<XzJob, 'port'> = { bytes: bytes.slice(), limit, done };
  const thread = new SideThread<Uint8Array | string>('xz-thread.cjs', job);
  Atomics.wait(done, 0, 0, PATIENCE_MS);
  const answer = thread.receive();
  thread.close();
  return answer ?? 'the decoder did not finish';
}

/** What the file that it holds is called. */
export function miniDebugInfoName(elf: ElfFile): string | undefined {
  const section = elf.section('.gnu_debugdata');
  return section && elf.sectionSource(section).name;
}

export function openMiniDebugInfo(elf: ElfFile): ElfFile | undefined {
  const section = elf.section('.gnu_debugdata');
  if (section === undefined) return undefined;
  const stored = elf.sectionSource(section);
  const inProportion = limitFor(RATIOS.miniDebugInfo, stored.size);
  const limit = inProportion.most < LIMITS.miniDebugInfo.most ? inProportion : LIMITS.miniDebugInfo;
  const inflated = inflateXz(stored.read(0, stored.size), limit);
  if (typeof inflated !== 'string') return new ElfFile(new MemorySource(stored.name, inflated));
  throw new FormatError(stored.name, 0, `it does not decompress (${inflated})`);
}
