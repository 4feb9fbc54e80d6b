/** Which language's runtime a target has, told from its files alone. */
import { ElfFile } from '../elf/elf-file.ts';
import { withoutDeletedMark } from '../linux/mapped-paths.ts';
import { readMappings } from '../linux/proc.ts';
import { otherRuntimeOf } from '../runtimes/other-runtimes.ts';
import { RUNTIMES } from '../runtimes/runtimes.ts';
import { attempt } from '../support/errors.ts';
import type { Language } from '../unwind/language.ts';
import { openProgram } from './ebpf/launched-files.ts';
import type { RecordSettings } from './sampling/settings.ts';

export const GO = { title: 'Go' };

export function runtimeOfTarget(
  target: RecordSettings['target'],
): Pick<Language, 'title' | 'needsInstant'> | undefined {
  const elf = attempt(() =>
    'pid' in target
      ? ElfFile.open(`/proc/${target.pid}/exe`)
      : openProgram(target.command[0], { cwd: target.cwd ?? process.cwd(), env: process.env }),
  );
  const isGo = attempt(() => elf?.section('.go.buildinfo')) !== undefined;
  elf?.close();
  if (isGo) return GO;
  const mapped =
    'pid' in target ? readMappings(target.pid).filter((each) => each.isExecutable) : [];
  for (const path of [elf?.name ?? '', ...mapped.map((each) => withoutDeletedMark(each.path))]) {
    const language = RUNTIMES.find((each) => each.language && each.isBinary?.(path))?.language;
    const found = language ?? otherRuntimeOf(path);
    if (found) return found;
  }
  return undefined;
}
