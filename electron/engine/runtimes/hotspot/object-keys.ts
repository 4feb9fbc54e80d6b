/** The keys under which the recorder keeps the JVM's structures. Captures hold them, so they stay as they are. */
import type { Blob } from './code-blob.ts';

export const Key = {
  interpreter: 'interpreter',
  extent: 'interpreter extent',
  segment: (address: number): string => `segment ${address.toString(16)}`,
  method: (address: number): string => `method ${address.toString(16)}`,
  header: ({ id }: Blob): string => `header ${id}`,
  place: ({ id, start }: Blob, address: number, isReturn: boolean): string =>
    `${isReturn ? 'return' : 'at'} ${id} ${address - start}`,
};
