/** The JVM counts the classes that it has unloaded, among the counters that jstat reads. */
import type { Structures } from '../../process/runtime/structures.ts';
import { readCString } from './c-string.ts';

export const UNLOADED = 'java.cls.unloadedClasses';
const MOST_COUNTERS = 4096;

/** Undefined with -XX:-UsePerfData. */
export function findUnloadCounter(
  memory: Structures,
  placeOf: (field: string) => number,
): number | undefined {
  const int = (base: number, field: string): number => memory.at(base + placeOf(field), field, 4);
  const first = memory.at(placeOf('PerfMemory._prologue'), 'The counters');
  if (first === 0) return undefined;
  const count = Math.min(int(first, 'PerfDataPrologue.num_entries'), MOST_COUNTERS);
  let entry = first + int(first, 'PerfDataPrologue.entry_offset');
  for (let index = 0; index < count; index++) {
    const name = entry + int(entry, 'PerfDataEntry.name_offset');
    if (readCString(memory, name, "A counter's name") === UNLOADED)
      return entry + int(entry, 'PerfDataEntry.data_offset');
    entry += int(entry, 'PerfDataEntry.entry_length');
  }
  return undefined;
}

export function readUnloaded(structures: Structures): number {
  return structures.at(structures.layout.get(UNLOADED), UNLOADED);
}
