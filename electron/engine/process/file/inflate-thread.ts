import { workerData, type MessagePort } from 'node:worker_threads';
import { checksum, dictionaryFrom, inflateChunk, type Chunk } from './chunks.ts';

/** Chunks from a key chunk on, each with its number and its stored bytes. */
export type InflateJob = [index: number, chunk: Chunk, stored: Uint8Array][];
export type Inflated = [index: number, content: Uint8Array];

const { port } = workerData as { port: MessagePort };

port.on('message', (job: InflateJob) => {
  let dictionary: Uint8Array | undefined;
  for (const [index, chunk, stored] of job) {
    const raw = checksum(stored) === chunk.checksum && inflateChunk(chunk, stored, dictionary);
    // The reader will meet the damage itself, and report it.
    if (!raw) return;
    dictionary = dictionaryFrom(raw);
    // A small one lies in a pool, which cannot be given away.
    const content = raw.length < Buffer.poolSize ? raw.slice() : raw;
    port.postMessage([index, content] satisfies Inflated, [content.buffer as ArrayBuffer]);
  }
});
