/** Node aborts when its heap is full, so whatever fills it from an input asks here as it goes. */
import { createRequire } from 'node:module';
import type * as V8 from 'node:v8';
import { UserError } from './errors.ts';
import { typedCommand } from './installation.ts';
import { grouped } from './text.ts';

const ITEMS_PER_LOOK = 4096;
/** No heap is near its end in a process this small, which spares most runs loading `node:v8`. */
const SMALL_PROCESS = 128 << 20;
/** Up to this much of the heap's size is kept for young objects. */
const YOUNG_BYTES = 192 << 20;
/** The collector runs before the heap is this full, unless little of it is garbage. */
const FULLEST = 0.9;

let unchecked = 0;
let v8: typeof V8 | undefined;

/** `items` is about how many small objects have been made since the last call. */
export function requireHeap(name: string, items = 1): void {
  if ((unchecked += items) < ITEMS_PER_LOOK) return;
  unchecked = 0;
  if (v8 === undefined && process.memoryUsage.rss() < SMALL_PROCESS) return;
  v8 ??= createRequire(import.meta.url)('node:v8') as typeof V8;
  const { used_heap_size: used, heap_size_limit: size } = v8.getHeapStatistics();
  if (used < FULLEST * Math.max(size / 2, size - YOUNG_BYTES)) return;
  const mebibytes = Math.round(size / 2 ** 20);
  const larger = `NODE_OPTIONS=--max-old-space-size=${2 * mebibytes}`;
  throw new UserError(
    `${name} needs more memory than the ${grouped(mebibytes)} MiB that Node allows.`,
    // Electron's heap has a fixed ceiling, which no option raises.
    process.versions.electron
      ? `If it is sound, open it in a browser: \`${larger} ${typedCommand()} serve FILE\`.`
      : `If it is sound, set ${larger}.`,
  );
}
