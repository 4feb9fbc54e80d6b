/** Opens any file that holds registers and stacks, which our unwinders can be replayed on. */
import type { ByteSource } from '../binary/byte-source.ts';
import { CAPTURE_MAGIC, hasMagic } from '../binary/file-kind.ts';
import type { Work } from '../support/work.ts';
import type { FileSearch } from '../symbols/file-search.ts';
import { Capture } from './capture.ts';

export function holdsEvidence(source: ByteSource): boolean {
  return hasMagic(source, CAPTURE_MAGIC);
}

/** Messages call the file `name`, as `path` may be a temporary copy. */
export function* openCapture(path: string, search: FileSearch, name = path): Work<Capture> {
  yield 0;
  return new Capture(path, search, name);
}
