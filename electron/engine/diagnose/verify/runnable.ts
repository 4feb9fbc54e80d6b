/** The C library hands a file that the kernel will not run to the shell, which would be stepped instead. */
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ElfFile } from '../../elf/elf-file.ts';
import { hostArchitecture } from '../../record/perf/access.ts';
import { userEnvironment } from '../../support/environment.ts';
import { attempt, UserError } from '../../support/errors.ts';

function locate(program: string): string | undefined {
  if (program.includes('/')) return program;
  const isExecutable = (path: string): boolean =>
    attempt(() => (accessSync(path, constants.X_OK), true)) ?? false;
  const folders = userEnvironment().PATH?.split(delimiter) ?? [];
  return folders.map((folder) => join(folder, program)).find(isExecutable);
}

function refusal(program: string, { header, isDebugOnly }: ElfFile): UserError | undefined {
  const host = hostArchitecture().name;
  if (header.machine !== host) {
    return new UserError(
      `${program} is built for ${header.machine}, and this machine is ${host}.`,
      `Verify it on an ${header.machine} machine.`,
    );
  }
  if (isDebugOnly)
    return new UserError(`${program} is a debug file.`, 'Verify the program that it belongs to.');
  if (header.entry !== 0n) return undefined;
  return new UserError(
    `${program} is not a program: it has no entry point.`,
    "To verify a library, run a program that uses it, and name one of the library's functions.",
  );
}

/** Anything that is not an ELF file is left for the kernel to judge. */
export function requireRunnable(program: string): void {
  const path = locate(program);
  const elf = path === undefined ? undefined : attempt(() => ElfFile.open(path));
  if (elf === undefined) return;
  const error = refusal(program, elf);
  elf.close();
  if (error) throw error;
}
