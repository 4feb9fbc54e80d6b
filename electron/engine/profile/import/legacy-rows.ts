/** What the text profiles of gperftools, jemalloc and Go have in common. */
import { requireHeap } from '../../support/heap.ts';
import type { Work } from '../../support/work.ts';
import { isMapHeading } from './memory-map.ts';
import type { ParsedProfile } from './parsed-profile.ts';
import type { TextLines } from './text-lines.ts';

const GO_FRAME = /^#\s+(0x[0-9a-f]{1,16})\s+(\S+)\+0x[0-9a-f]+\s+(\S.*):(\d{1,10})$/;

/** Hands over each line after the current one, up to the memory map. Go's comments give names. */
export function* readRows(
  lines: TextLines,
  profile: ParsedProfile,
  read: (line: string) => void,
): Work<void> {
  for (
    let line = lines.advance();
    line !== undefined && !isMapHeading(line);
    line = lines.advance()
  ) {
    const [, address, name, file, number] = GO_FRAME.exec(line) ?? [];
    const location = address ? profile.findLocation(BigInt(address)) : undefined;
    if (location) location.frames = [{ function: name, file, line: Number(number) }];
    if (!line.startsWith('#')) read(line);
    requireHeap(lines.name, line.length >> 2);
    yield lines.progress;
  }
}

/** Every address is a return address, so the call is a byte before it. */
export function callerStack(profile: ParsedProfile, addresses: bigint[]): number[] {
  return addresses.map((address) => profile.locationAt(address - 1n));
}

/** How many allocations one sampled allocation stands for, when a sample is due every `rate` bytes. */
export function heapScale(objects: number, bytes: number, rate: number): number {
  return rate <= 1 || objects === 0 || bytes === 0
    ? 1
    : 1 / (1 - Math.exp(-bytes / objects / rate));
}
