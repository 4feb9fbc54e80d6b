/** What a read program has written, as `struct Entry` in native/read_program.h lays it out. */
import { hex, WORD_RANGE } from '../../bytes/addresses.ts';
import type { EventOf } from '../../process/samples/events.ts';
import type { Readings } from '../../process/samples/readings.ts';

const Kind = { word: 0, openObject: 1, block: 2, closeObject: 3 } as const;
const HEADER_BYTES = 16;

export interface ProgramOutput {
  batch: DataView;
  start: number;
  end: number;
}

function forEachEntry(
  { batch, start, end }: ProgramOutput,
  visit: (kind: number, address: number, at: number, length: number) => void,
): void {
  for (let at = start; at + HEADER_BYTES <= end;) {
    const [kind, length] = [batch.getUint32(at, true), batch.getUint32(at + 4, true)];
    const address = batch.getUint32(at + 8, true) + batch.getUint32(at + 12, true) * WORD_RANGE;
    if (at + HEADER_BYTES + length > end) return;
    if (address < 2 ** 52) visit(kind, address, at + HEADER_BYTES, length);
    at += HEADER_BYTES + 8 * Math.ceil(length / 8);
  }
}

export function readRuntimeWords(output: ProgramOutput, into: Readings): void {
  const { batch } = output;
  into.clear();
  forEachEntry(output, (kind, address, at, length) => {
    if (kind === Kind.word && length === 8)
      into.add(address, batch.getUint32(at, true), batch.getUint32(at + 4, true));
  });
}

/** One that a fault cut short is left out, and will be sent again. */
export function sentObjects(output: ProgramOutput): EventOf<'runtime-object'>[] {
  const { buffer, byteOffset } = output.batch;
  const objects: EventOf<'runtime-object'>[] = [];
  let pieces: { start: number; end: number; parts: Uint8Array[] }[] = [];
  forEachEntry(output, (kind, address, at, length) => {
    if (kind === Kind.openObject) pieces = [];
    if (kind === Kind.block) {
      if (pieces.at(-1)?.end !== address) pieces.push({ start: address, end: address, parts: [] });
      const piece = pieces[pieces.length - 1];
      piece.parts.push(new Uint8Array(buffer, byteOffset + at, length));
      piece.end += length;
    }
    if (kind !== Kind.closeObject) return;
    objects.push({
      type: 'runtime-object',
      key: address.toString(16),
      reads: pieces.map(({ start, parts }) => [
        hex(start),
        Buffer.concat(parts).toString('base64'),
      ]),
    });
  });
  return objects;
}
