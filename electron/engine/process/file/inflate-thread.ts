import { workerData, type MessagePort } from 'node:worker_threads';
import { dictionaryFrom, hasOwnMemory, type Chunk } from './chunks.ts';
import { StoredChunks } from './stored-chunks.ts';

export interface InflateSetup {
  fd: number;
  /** One shared number: the last chunk that the reader had to inflate itself. */
  overtaken: Int32Array;
}

/** The number of a key chunk, and the chunks from that one on. */
export type InflateJob = [key: number, chunks: Chunk[]];
export type Inflated = [index: number, content: Uint8Array];

const { port, fd, overtaken } = workerData as InflateSetup & { port: MessagePort };
const stored = new StoredChunks(fd);

port.on('message', ([key, chunks]: InflateJob) => {
  let dictionary: Uint8Array | undefined;
  for (const [at, chunk] of chunks.entries()) {
    // It is of more use at the next key than behind the reader.
    if (Atomics.load(overtaken, 0) >= key) return;
    const raw = stored.inflate(chunk, dictionary);
    // The reader will meet the damage itself, and report it.
    if (!raw) return;
    dictionary = dictionaryFrom(raw);
    const content = hasOwnMemory(raw) ? raw : raw.slice();
    port.postMessage([key + at, content] satisfies Inflated, [content.buffer as ArrayBuffer]);
  }
});
