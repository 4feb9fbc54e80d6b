/** Finds the binary that a capture recorded, and refuses any other. */
import { existsSync } from 'node:fs';
import type { ByteSource } from '../binary/byte-source.ts';
import { ElfFile } from '../binary/elf-file.ts';
import { contentDigest, stampOf } from '../binary/identity.ts';
import { UserError } from '../support/errors.ts';
import { finish } from '../support/work.ts';
import type { FileSearch } from '../symbols/file-search.ts';
import type { EventOf } from './file/events.ts';

export interface RecordedImage extends EventOf<'image'> {
  sha256?: string;
  /** Set once the recorder has begun to embed it. */
  embeddedSize?: number;
}

export interface Unavailable {
  code: 'binary-missing' | 'binary-changed';
  text: string;
}

export type Located = { elf: ElfFile; caveat?: string } | { elf: null; unavailable: Unavailable };

/** How a file differs from the recorded one; null if it is the same. */
function difference(elf: ElfFile, image: RecordedImage): string | null {
  if (elf.buildId !== image.buildId) {
    return `its build id is ${elf.buildId ?? 'absent'}, and was ${image.buildId ?? 'absent'}`;
  }
  if (image.stamp !== null && stampOf(elf) === image.stamp) return null;
  if (image.sha256 !== undefined) {
    return finish(contentDigest(elf)) === image.sha256 ? null : 'its code or its tables differ';
  }
  return image.buildId === null ? 'it has been touched, and has no build id to check' : null;
}

function* candidates(image: RecordedImage, search: FileSearch): Generator<string> {
  yield* search.atPath(image.path).filter((path) => existsSync(path));
  yield* search.withBuildId(image.buildId);
}

export function locateImage(
  image: RecordedImage,
  embedded: ByteSource | undefined,
  search: FileSearch,
): Located {
  let unavailable: Unavailable | undefined;
  const open = (source: ByteSource | string): ElfFile | undefined => {
    try {
      return typeof source === 'string' ? ElfFile.open(source) : new ElfFile(source);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      unavailable ??= { code: 'binary-missing', text: error.message };
      return undefined;
    }
  };

  const inCapture = embedded && open(embedded);
  if (inCapture) return { elf: inCapture };
  for (const path of candidates(image, search)) {
    const elf = open(path);
    if (elf === undefined) continue;
    const change = difference(elf, image);
    if (change === null) {
      const isProven = image.sha256 !== undefined || stampOf(elf) === image.stamp;
      const caveat = `${path} was matched by its build id alone: the recording ended before its content was hashed.`;
      return isProven ? { elf } : { elf, caveat };
    }
    elf.close();
    const text = `${path} has changed since it was recorded (${change}), so it is not used.`;
    unavailable ??= { code: 'binary-changed', text };
  }
  const buildId = image.buildId === null ? '' : ` (build id ${image.buildId})`;
  unavailable ??= { code: 'binary-missing', text: `${image.path}${buildId} cannot be found.` };
  return { elf: null, unavailable };
}
