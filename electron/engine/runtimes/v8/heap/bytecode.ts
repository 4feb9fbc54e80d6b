/** Bytecode does not point at its function, so a function is proposed and must point at the bytecode. */
import { hex } from '../../../bytes/addresses.ts';
import { identify, type FunctionIdentity } from './functions.ts';
import { BYTE_ARRAYS, torn, type Heap } from './heap.ts';

export interface OwnedBytecode {
  address: number;
  owner: FunctionIdentity;
  /** The address of its table of positions. V8 makes that only once something has asked for a line. */
  positions: number | undefined;
}

/** Looks through what V8 may have put in a bytecode's place. Undefined if there is none. */
export function bytecodeBehind(heap: Heap, data: number | undefined): number | undefined {
  let object = data;
  if (object && heap.is(object, 'Code')) object = heap.maybeObject(object, 'Code.data');
  if (object && heap.is(object, 'InterpreterData'))
    object = heap.maybeObject(object, 'InterpreterData.bytecode');
  return object && heap.is(object, 'BytecodeArray') ? object : undefined;
}

export function bytecodeOf(heap: Heap, shared: number): number | undefined {
  return bytecodeBehind(heap, heap.maybeObject(shared, 'SharedFunctionInfo.data'));
}

export function readOwnedBytecode(heap: Heap, address: number, shared: number): OwnedBytecode {
  const owner = identify(heap, shared);
  if (bytecodeOf(heap, shared) !== address)
    torn(`The bytecode at ${hex(address)} is not that of the function which was read.`);
  const table = heap.maybeObject(address, 'BytecodeArray.positions');
  return { address, owner, positions: table && heap.is(table, ...BYTE_ARRAYS) ? table : undefined };
}
