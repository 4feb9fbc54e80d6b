/** The memory from which a runtime's structures are read. None of it is to be trusted. */
import type { EventOf } from '../samples/events.ts';
import type { Readings } from '../samples/readings.ts';

/** `instant`: by the sampler, with the thread at its sample. `later`: by the recorder, as the process ran on. */
export type ReadTime = 'instant' | 'later' | 'core';

export interface TargetMemory {
  readonly when: ReadTime;
  /** All of those bytes, or nothing. They are valid until the next call. */
  read(address: number, length: number): DataView | undefined;
}

/** The words that a read program loaded or noted in one sample. */
export class InstantMemory implements TargetMemory {
  readonly when: ReadTime;
  private readonly words: Readings;
  private readonly rest: TargetMemory | undefined;
  private readonly word = new DataView(new ArrayBuffer(8));

  /** A core is all of one instant, and so can be the `rest`. */
  constructor(words: Readings, rest?: TargetMemory) {
    [this.words, this.rest, this.when] = [words, rest, rest?.when ?? 'instant'];
  }

  read(address: number, length: number): DataView | undefined {
    const index = length <= 8 ? this.words.find(address) : -1;
    if (index < 0) return this.rest?.read(address, length);
    this.word.setUint32(0, this.words.values[2 * index], true);
    this.word.setUint32(4, this.words.values[2 * index + 1], true);
    return this.word;
  }
}

/** The pieces of memory that were kept of one object. */
export class KeptObject implements TargetMemory {
  readonly when: ReadTime;
  /** It was read at `time`. The version before it was last found intact at `since`. */
  readonly since: number;
  readonly time: number;
  /** The time of the sample for which it was read. */
  readonly seen: number;
  readonly root: number | undefined;
  private readonly reads: EventOf<'runtime-object'>['reads'];
  private pieces: { start: number; bytes: Buffer }[] | undefined;

  constructor({ later, root, reads }: EventOf<'runtime-object'>) {
    this.root = root === undefined ? root : Number(root);
    [this.when, this.reads] = [later ? 'later' : 'instant', reads];
    [this.since, this.seen, this.time] = [later?.since ?? 0, later?.seen ?? 0, later?.time ?? 0];
  }

  get isEmpty(): boolean {
    return this.reads.length === 0;
  }

  read(address: number, length: number): DataView | undefined {
    this.pieces ??= this.reads.map(([start, text]) => ({
      start: Number(start),
      bytes: Buffer.from(text, 'base64'),
    }));
    const piece = this.pieces.find(
      ({ start, bytes }) => start <= address && address + length <= start + bytes.length,
    );
    if (piece === undefined) return undefined;
    const { buffer, byteOffset } = piece.bytes;
    return new DataView(buffer, byteOffset + address - piece.start, length);
  }
}
