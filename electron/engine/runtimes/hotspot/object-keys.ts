/** The keys under which the recorder keeps the JVM's structures. Captures hold them, so they stay as they are. */
import type { Blob } from './code-blob.ts';

export const Key = {
  /** Each version is one look at some address of the code cache. */
  code: 'code',
  interpreter: 'interpreter',
  unloaded: 'unloaded',
  method: (address: number): string => `method ${address.toString(16)}`,
  place: ({ id, start }: Blob, address: number, isReturn: boolean): string =>
    `${isReturn ? 'return' : 'at'} ${id} ${address - start}`,
};
