/** Paths as users give them. */
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { ELF_MAGIC, hasMagic } from '../engine/bytes/file-kind.ts';
import { canBeUnwound } from '../engine/formats/open-capture.ts';
import { InputFile } from '../library/opening/input-file.ts';
import { isUrl } from '../library/remote/endpoint.ts';

export function resolvePath(path: string): string {
  if (isUrl(path)) return path;
  return resolve(path.startsWith('~/') ? join(homedir(), path.slice(2)) : path);
}

/** A core is ELF too, but opens as a capture. */
export function isBinary(path: string, name = path): boolean {
  if (isUrl(path)) return false;
  return new InputFile(path, name).reading(
    (file) => hasMagic(file, ELF_MAGIC) && !canBeUnwound(file),
  );
}
