/** Opens any file that holds registers and stacks, which our unwinders can be replayed on. */
import { fstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { FileSource, type ByteSource } from '../bytes/byte-source.ts';
import { CAPTURE_MAGIC, hasMagic, isCore, isPerfData } from '../bytes/file-kind.ts';
import { Capture } from '../process/capture.ts';
import { CaptureReader } from '../process/file/reader.ts';
import type { Work } from '../support/work.ts';
import type { FileSearch } from '../symbols/search/file-search.ts';
import { CoreReader } from './core/reader.ts';
import { findLateMaps } from './imported/late-maps.ts';
import { PerfDataReader } from './perf-data/reader.ts';

export function canBeUnwound(source: ByteSource): boolean {
  return hasMagic(source, CAPTURE_MAGIC) || isPerfData(source) || isCore(source);
}

/** Messages call the file `name`, as `path` may be a temporary copy. */
export function* openCapture(path: string, search: FileSearch, name = path): Work<Capture> {
  const file = new FileSource(path, name);
  let unclaimed: { close(): void } | undefined = file;
  try {
    const places = { search, folder: dirname(name), writtenAt: fstatSync(file.fd).mtimeMs };
    const reader = isPerfData(file)
      ? new PerfDataReader(file, path)
      : isCore(file)
        ? new CoreReader(file)
        : new CaptureReader(path, name);
    const isOwn = reader instanceof CaptureReader;
    unclaimed = reader;
    if (isOwn) file.close();
    else yield* reader.index(places);
    const capture = (unclaimed = new Capture(reader, search));
    yield* capture.catchUp();
    if (isOwn) for (const event of yield* findLateMaps(capture, places)) capture.apply(event);
    unclaimed = undefined;
    return capture;
  } finally {
    unclaimed?.close();
  }
}
