/**
 * A recording that is a folder. `data` has the header, and with --threads, `data.0` and so on each
 * have the bare records of one CPU.
 *
 * Follows perf's description of the folder:
 * https://github.com/torvalds/linux/blob/master/tools/perf/Documentation/perf.data-directory-format.txt
 */
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { FileSource } from '../../bytes/byte-source.ts';
import { isPerfData } from '../../bytes/file-kind.ts';
import { attempt, UserError } from '../../support/errors.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';

const HEAD = 'data';
const PART = /^data\.(0|[1-9]\d*)$/;

function holdsPerfData(path: string): boolean {
  const file = attempt(() => new FileSource(path));
  try {
    return file !== undefined && isPerfData(file);
  } finally {
    file?.close();
  }
}

/** The file by which a recording's folder is read. */
export function headOfFolder(path: string): string | undefined {
  return holdsPerfData(join(path, HEAD)) ? join(path, HEAD) : undefined;
}

/** For one CPU's file, which cannot be read alone. */
export function folderOfPart(path: string): string | undefined {
  if (!PART.test(basename(path)) || headOfFolder(path) || holdsPerfData(path)) return undefined;
  const folder = dirname(resolve(path));
  return existsSync(path) && headOfFolder(folder) ? folder : undefined;
}

export interface Part {
  number: number;
  path: string;
  size: number;
}

/** The files beside a header that says it has some. */
export function partsBeside(path: string, name: string): Part[] {
  const head = attempt(() => realpathSync(path)) ?? '';
  const folder = dirname(head);
  const files = basename(head) === HEAD ? (attempt(() => readdirSync(folder)) ?? []) : [];
  const parts = files.flatMap((file) => {
    const match = PART.exec(file);
    const place = join(folder, file);
    const size = match && attempt(() => statSync(place).size);
    return match && typeof size === 'number' ? { number: Number(match[1]), path: place, size } : [];
  });
  if (parts.length === 0) {
    throw new UserError(
      `${name} is only the header of a recording by \`perf record --threads\`, whose samples are in the files data.0 and so on.`,
      'Keep the whole folder together, and open it by its path.',
    );
  }
  requireWithin(LIMITS.perfParts, parts.length, name);
  return parts.sort((a, b) => a.number - b.number);
}

/** perf writes one file for each of its buffers, numbered from 0, even if that stays empty. */
export function missingParts(parts: Part[], buffers: number, name: string): string[] {
  const expected = Math.max(buffers, (parts.at(-1)?.number ?? 0) + 1);
  if (parts.length === expected) return [];
  const gap = parts.findIndex(({ number }, at) => number !== at);
  return [
    `${name} lacks ${expected - parts.length} of its ${expected} files of samples, such as data.${gap < 0 ? parts.length : gap}. What it holds is shown; for the rest, copy the whole folder again.`,
  ];
}
