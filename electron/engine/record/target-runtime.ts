/** Which language's runtime a target has, told from its names and files alone. */
import { basename } from 'node:path';
import { ElfFile } from '../elf/elf-file.ts';
import { withoutDeletedMark } from '../linux/mapped-paths.ts';
import { readMappings } from '../linux/proc.ts';
import { otherRuntimeOf } from '../runtimes/other-runtimes.ts';
import { RUNTIMES } from '../runtimes/runtimes.ts';
import { userEnvironment } from '../support/environment.ts';
import { attempt } from '../support/errors.ts';
import type { Language } from '../unwind/language.ts';
import { openProgram } from './ebpf/launched-files.ts';
import type { RecordSettings } from './sampling/settings.ts';

type TargetRuntime = Pick<Language, 'title' | 'needsInstant'>;

export const GO: TargetRuntime = { title: 'Go' };

const SHELL = /^(ba|da|z)?sh$/;
/** Programs that only start another, and the assignments, options and numbers that they take. */
const LEADS_UP = /^((env|exec|nice|nohup|time|timeout|taskset|stdbuf|uv|poetry|run)$|\w+=|-|\d)/;

/** A wrong guess only chooses another sampler, so a shell's line is split with no regard for quotes. */
function programsIn(words: string[]): string[] {
  const at = words.findIndex((word) => !LEADS_UP.test(word) && !LEADS_UP.test(basename(word)));
  if (at < 0) return [];
  if (!SHELL.test(basename(words[at])) || words[at + 1] !== '-c') return [words[at]];
  const line = words.slice(at + 2).find((word) => word !== '--') ?? '';
  return line.split(/[;&|()]+/).flatMap((command) => programsIn(command.match(/[^\s'"]+/g) ?? []));
}

function runtimeAmong(elf: ElfFile | undefined, paths: string[]): TargetRuntime | undefined {
  const isGo = attempt(() => elf?.section('.go.buildinfo')) !== undefined;
  elf?.close();
  if (isGo) return GO;
  for (const path of [...paths, elf?.name ?? '']) {
    const language = RUNTIMES.find((each) => each.language && each.isBinary?.(path))?.language;
    const found = language ?? otherRuntimeOf(path);
    if (found) return found;
  }
  return undefined;
}

export function runtimeOfTarget(target: RecordSettings['target']): TargetRuntime | undefined {
  if ('pid' in target) {
    const mapped = readMappings(target.pid).filter(({ isExecutable }) => isExecutable);
    const elf = attempt(() => ElfFile.open(`/proc/${target.pid}/exe`));
    return runtimeAmong(
      elf,
      mapped.map(({ path }) => withoutDeletedMark(path)),
    );
  }
  const surroundings = { cwd: target.cwd ?? process.cwd(), env: userEnvironment() };
  for (const program of programsIn(target.command)) {
    // A version manager's `python3` is a shell script, so the names on the way count too.
    const names: string[] = [];
    const elf = attempt(() => openProgram(program, surroundings, (name) => names.push(`/${name}`)));
    const found = runtimeAmong(elf, names);
    if (found) return found;
  }
  return undefined;
}
