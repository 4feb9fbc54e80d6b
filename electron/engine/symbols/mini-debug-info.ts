/**
 * `.gnu_debugdata`: an xz-compressed ELF file with the symbols that `.dynsym` lacks.
 *
 * Follows the GDB manual:
 * https://sourceware.org/gdb/current/onlinedocs/gdb.html/MiniDebugInfo.html
 */
import { createRequire } from 'node:module';
import type * as Threads from 'node:worker_threads';
import { MemorySource } from '../bytes/byte-source.ts';
import { ElfFile } from '../elf/elf-file.ts';
import { FormatError } from '../support/errors.ts';
import { limitFor, LIMITS, RATIOS, type Limit } from '../support/limits.ts';
import { builtFile } from '../support/paths.ts';
import type { XzJob } from '../support/xz-thread.ts';

const PATIENCE_MS = 30_000;

/** The decoder only streams, and a name is wanted at once, so we wait for it on another thread. */
function inflateXz(bytes: Uint8Array, limit: Limit): Uint8Array | string {
  // Few binaries have the section, and loading this module would slow every command's start.
  const threads = createRequire(import.meta.url)('node:worker_threads') as typeof Threads;
  const { port1, port2: port } = new threads.MessageChannel();
  const done = new Int32Array(new SharedArrayBuffer(4));
  const workerData: XzJob = { bytes: bytes.slice(), limit, port, done };
  const worker = new threads.Worker(builtFile('node', 'xz-thread.cjs'), {
    workerData,
    transferList: [port],
    // A script's own options for Node, such as --input-type, may not suit this file.
    execArgv: [],
    // Node would set 512 MiB aside, and abort where `ulimit` does not allow that.
    resourceLimits: { codeRangeSizeMb: 16 },
  });
  Atomics.wait(done, 0, 0, PATIENCE_MS);
  const answer = threads.receiveMessageOnPort(port1)?.message as Uint8Array | string | undefined;
  void worker.on('error', () => undefined).terminate();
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
