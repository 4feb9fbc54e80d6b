/**
 * Foresees the binaries that a command will map, from files alone: nothing is run. A wrong guess
 * costs only a table that no sample uses, as the kernel goes by the real mappings.
 *
 * Follows ld.so(8), for the order in which libraries are sought.
 */
import { readFileSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, resolve } from 'node:path';
import { architectureOf } from '../../arch/architectures.ts';
import { FileSource } from '../../bytes/byte-source.ts';
import { Cursor } from '../../bytes/cursor.ts';
import { DT, dynamicStrings } from '../../elf/dynamic.ts';
import { ElfFile } from '../../elf/elf-file.ts';
import { PT } from '../../elf/elf-headers.ts';
import { attempt } from '../../support/errors.ts';
import { hostArchitecture } from '../perf/access.ts';

const MOST_FILES = 256;
/** These two are the kernel's limits. */
const MOST_INTERPRETERS = 5;
const LONGEST_FIRST_LINE = 256;
const LONGEST_PATH = 4096;
const LAST_FOLDERS = ['/lib64', '/usr/lib64', '/lib', '/usr/lib'];

export interface Surroundings {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

const listed = (text: string | undefined): string[] => (text ? text.split(delimiter) : []);

function firstLine(path: string): string | undefined {
  const source = new FileSource(path, path);
  try {
    const bytes = source.read(0, Math.min(source.size, LONGEST_FIRST_LINE));
    return Buffer.from(bytes).toString().split('\n')[0];
  } finally {
    source.close();
  }
}

export function openElf(path: string): ElfFile | undefined {
  const elf = attempt(() => ElfFile.open(realpathSync(path)));
  if (elf && attempt(() => architectureOf(elf.header.machine)) === hostArchitecture()) return elf;
  elf?.close();
  return undefined;
}

/** For a script, it is the interpreter. `env` is passed over, as it is gone in a millisecond. `onName` is told each name on the way. */
export function openProgram(
  name: string,
  { cwd, env }: Surroundings,
  onName?: (name: string) => void,
  depth = 0,
): ElfFile | undefined {
  onName?.(name);
  for (const folder of name.includes('/') ? [''] : listed(env.PATH)) {
    const path = resolve(cwd, folder, name);
    const line = attempt(() => firstLine(path));
    if (line === undefined) continue;
    if (!line.startsWith('#!')) return openElf(path);
    const [interpreter, ...words] = line.slice(2).trim().split(/\s+/);
    const named = basename(interpreter) === 'env' && words.find((word) => !/^-|=/.test(word));
    return depth < MOST_INTERPRETERS
      ? openProgram(named || interpreter, { cwd, env }, onName, depth + 1)
      : undefined;
  }
  return undefined;
}

function loaderOf(elf: ElfFile): string[] {
  const segment = elf.segment(PT.INTERP);
  return segment ? [Cursor.upTo(elf.source, segment.offset, LONGEST_PATH).string()] : [];
}

function foldersIn(elf: ElfFile, tag: number): string[] {
  return (attempt(() => dynamicStrings(elf, tag)) ?? [])
    .flatMap(listed)
    .map((folder) => folder.replace(/\$ORIGIN|\$\{ORIGIN\}/g, () => dirname(elf.name)));
}

/** Every format of ldconfig's cache ends with its paths, as C strings. */
function systemLibraries(): string[] {
  const text = attempt(() => readFileSync('/etc/ld.so.cache', 'utf8')) ?? '';
  return text.split('\0').filter((each) => each.startsWith('/'));
}

/** The program, and then its libraries. The caller closes them. */
export function launchedFiles(command: string, surroundings: Surroundings): ElfFile[] {
  const { cwd, env } = surroundings;
  const program = openProgram(command, surroundings);
  if (program === undefined) return [];
  const system = systemLibraries();
  const files = [program];
  const sought = new Set<string>();

  function pathsFor(name: string, user: ElfFile): string[] {
    if (name.includes('/')) return [resolve(cwd, name)];
    const runPath = foldersIn(user, DT.RUNPATH);
    const rPath =
      runPath.length > 0 ? [] : [user, files[0]].flatMap((each) => foldersIn(each, DT.RPATH));
    const within = (folder: string): string => resolve(cwd, folder, name);
    return [
      ...[...rPath, ...listed(env.LD_LIBRARY_PATH), ...runPath].map(within),
      ...system.filter((path) => path.endsWith(`/${name}`)),
      ...LAST_FOLDERS.map(within),
    ];
  }

  function seek(name: string, user: ElfFile): void {
    if (sought.has(name) || sought.size === MOST_FILES) return;
    sought.add(name);
    for (const path of pathsFor(name, user)) {
      const elf = openElf(path);
      if (elf === undefined) continue;
      if (files.some((each) => each.name === elf.name)) elf.close();
      else files.push(elf);
      return;
    }
  }

  const loader = attempt(() => loaderOf(program)) ?? [];
  const preloaded = loader.length > 0 ? (env.LD_PRELOAD?.match(/[^\s:]+/g) ?? []) : [];
  for (const name of [...loader, ...preloaded]) seek(name, program);
  // The list grows as it is read.
  for (const user of files)
    for (const name of attempt(() => dynamicStrings(user, DT.NEEDED)) ?? []) seek(name, user);
  return files;
}
