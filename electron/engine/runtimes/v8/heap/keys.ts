/**
 * What V8's objects are kept under. The first two are mere addresses, so they are read again after every sample
 * that needs them, and have versions. The others hold enough to tell one object from any that came later.
 */
import type { OwnedBytecode } from './bytecode.ts';
import type { Code } from './code.ts';
import type { FunctionIdentity } from './functions.ts';

/** The headers of compiled code are kept by blocks of this size, which a program counter gives. */
export const BLOCK_BYTES = 1024;

export const blockOf = (address: number): number => address - (address % BLOCK_BYTES);

const joined = (kind: string, ...numbers: number[]): string =>
  `${kind} ${numbers.map((number) => number.toString(16)).join(' ')}`;

export const Key = {
  block: (start: number) => joined('block', start),
  bytecode: (address: number) => joined('bytecode', address),
  code: ({ start, data, table, id }: Code) => joined('code', start, data, table, id),
  positions: ({ owner, positions }: OwnedBytecode) =>
    joined('positions', positions ?? 0, owner.shared, owner.scriptId),
  function: ({ shared, scope, scriptId }: FunctionIdentity) =>
    joined('function', shared, scope, scriptId),
  script: ({ script, scriptId }: FunctionIdentity) => joined('script', script, scriptId),
  text: ({ script, scriptId }: FunctionIdentity, piece: number) =>
    joined('text', script, scriptId, piece),
};

export function parseKey(key: string): { kind: string; address: number } {
  const [kind, digits] = key.split(' ');
  return { kind, address: parseInt(digits, 16) };
}
