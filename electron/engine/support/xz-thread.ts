import { workerData, type MessagePort } from 'node:worker_threads';
import xz from 'xz-decompress';
import { errorText } from './errors.ts';
import { overLimit, type Limit } from './limits.ts';

export interface XzJob {
  bytes: Uint8Array<ArrayBuffer>;
  limit: Limit;
  port: MessagePort;
  /** Set to 1 once the port has the answer: the bytes, or why there are none. */
  done: Int32Array;
}

async function inflate({ bytes, limit }: XzJob): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of new xz.XzReadableStream(new Blob([bytes]).stream())) {
    if ((size += piece.length) > limit.most) throw new Error(`it is ${overLimit(limit)}`);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

const job = workerData as XzJob;
void inflate(job)
  .catch(errorText)
  .then((answer) => {
    job.port.postMessage(answer);
    Atomics.store(job.done, 0, 1);
    Atomics.notify(job.done, 0);
  });
