import type { Architecture } from '../../arch/rules/architecture.ts';
import { lastAtOrBefore } from '../../support/columns.ts';
import { FormatError } from '../../support/errors.ts';
import { freeNow, type Handle } from '../../support/native.ts';
import type { EventOf } from '../samples/events.ts';
import type { Sample, SampleStream } from '../samples/sample.ts';
import { dictionaryFrom, hasOwnMemory } from './chunks.ts';
import type { ReadAhead } from './read-ahead.ts';
import type { CaptureReader } from './reader.ts';
import { SampleDecoder } from './sample-decoder.ts';

const NO_CHUNK = -1;

/** Quick in rising order; otherwise it starts again from the last key chunk. */
export class ChunkStream implements SampleStream {
  private readonly reader: CaptureReader;
  private readonly decoder: SampleDecoder;
  /** Only a stream that is lent is read to its end. */
  private ahead: ReadAhead | undefined;
  private content: Uint8Array = new Uint8Array(0);
  private chunkIndex = NO_CHUNK;
  private chunkEnd = 0;
  /** The lowest sample that can be had without starting again. */
  private lowest = 0;

  constructor(reader: CaptureReader, arch: Architecture, start: EventOf<'start'>) {
    this.reader = reader;
    this.decoder = new SampleDecoder(arch, start);
  }

  at(index: number): Sample {
    try {
      this.seek(index);
      return this.decoder.read((this.lowest = index), this.content);
    } catch (error) {
      throw this.explained(error);
    }
  }

  lend<T>(first: number, action: (source: Handle, content: Uint8Array, end: number) => T): T {
    try {
      this.ahead ??= this.reader.readAhead();
      this.seek(first);
      const result = action(this.decoder.handle, this.content, this.chunkEnd);
      this.lowest = Math.max(this.lowest, this.decoder.next - 1);
      return result;
    } catch (error) {
      throw this.explained(error);
    }
  }

  private explained(error: unknown): unknown {
    const chunk =
      this.chunkIndex === NO_CHUNK ? undefined : this.reader.sampleChunks.at(this.chunkIndex);
    // The decoder is now in the middle of a sample.
    [this.chunkIndex, this.chunkEnd] = [NO_CHUNK, 0];
    if (!(error instanceof Error && 'offset' in error) || !chunk) return error;
    const region = `The chunk at byte ${chunk.offset} of ${this.reader.path}`;
    return new FormatError(region, Number(error.offset), error.message);
  }

  /** Enters the chunk that holds a sample. */
  private seek(index: number): void {
    if (index >= this.lowest && index < this.chunkEnd) return;
    const chunks = this.reader.sampleChunks;
    let key = lastAtOrBefore(chunks.length, (position) => chunks[position].firstSample, index);
    while (!chunks[key].isKey && key > 0) key--;
    if (index < this.lowest || key > this.chunkIndex) this.enterChunk(key);
    while (index >= this.chunkEnd) {
      if (this.lowest < this.chunkEnd) this.decoder.skipTo(this.chunkEnd - 1, this.content);
      this.enterChunk(this.chunkIndex + 1);
    }
  }

  private enterChunk(chunkIndex: number): void {
    // From here on, an error is this chunk's.
    this.chunkIndex = chunkIndex;
    const chunk = this.reader.sampleChunks[chunkIndex];
    const last = this.content;
    if (chunk.isKey) this.ahead?.follow(chunkIndex);
    this.content =
      this.ahead?.take(chunkIndex) ??
      this.reader.content(chunk, chunk.isKey ? undefined : dictionaryFrom(last));
    if (hasOwnMemory(last)) freeNow(last);
    this.decoder.enterChunk(chunk.firstSample, chunk.isKey);
    this.lowest = chunk.firstSample;
    this.chunkEnd = chunk.firstSample + chunk.subject;
  }
}
