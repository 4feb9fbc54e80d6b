/** Runs a read program on a core, as native/read_program.h does on a thread. */
import { Readings } from '../samples/readings.ts';
import { DIGEST, MOST_STEPS, REGISTER_COUNT, type ReadProgram } from './read-program.ts';
import type { TargetMemory } from './target-memory.ts';

const MIXER = 0x9e3779b97f4a7c15n;

function mixed(first: bigint, second: bigint): bigint {
  const product = BigInt.asUintN(64, (first ^ second) * MIXER);
  return product ^ (product >> 32n);
}

function fetch(memory: TargetMemory, address: bigint, size: number): bigint | undefined {
  const view = address < Number.MAX_SAFE_INTEGER ? memory.read(Number(address), size) : undefined;
  if (view === undefined) return undefined;
  let value = 0n;
  for (let at = size - 1; at >= 0; at--) value = (value << 8n) | BigInt(view.getUint8(at));
  return value;
}

/** Returns its notes. Whatever it would load or send is in the core already. */
export function runProgram(
  program: ReadProgram,
  memory: TargetMemory,
  input: (which: number) => bigint,
): Readings {
  const [registers, notes] = [new BigUint64Array(REGISTER_COUNT), new Readings()];
  let onFault = program.length;
  for (let at = 0, steps = 0; at < program.length && steps < MOST_STEPS; steps++) {
    const { operation, a, b, size, operand } = program[at++];
    const [first, second, constant] = [registers[a], registers[b], BigInt(operand | 0)];
    const sum = BigInt.asUintN(64, second + constant);
    switch (operation) {
      case 'end':
        return notes;
      case 'set':
        registers[a] = BigInt(operand >>> 0);
        break;
      case 'setHigh':
        registers[a] = first | (constant << 32n);
        break;
      case 'input':
        registers[a] = input(operand);
        break;
      case 'add':
        registers[a] = sum;
        break;
      case 'addRegister':
        registers[a] = first + second;
        break;
      case 'subtract':
        registers[a] = first - second;
        break;
      case 'and':
        registers[a] = second & constant;
        break;
      case 'shiftLeft':
        registers[a] = second << (constant & 63n);
        break;
      case 'shiftRight':
        registers[a] = second >> (constant & 63n);
        break;
      case 'mix':
        registers[a] = mixed(first, second);
        break;
      case 'jump':
      case 'openObject':
        at = operand;
        break;
      case 'ifEqual':
        if (first === second) at = operand;
        break;
      case 'ifUnequal':
        if (first !== second) at = operand;
        break;
      case 'ifBelow':
        if (first < second) at = operand;
        break;
      case 'onFault':
        onFault = operand;
        break;
      case 'peek':
      case 'keep':
      case 'digest': {
        const value = fetch(memory, sum, size);
        if (value === undefined) {
          at = onFault;
          break;
        }
        registers[a] = value;
        if (operation === 'digest') registers[DIGEST] = mixed(registers[DIGEST], value);
        break;
      }
      case 'note':
        notes.add(Number(sum), Number(first & 0xffffffffn), Number(first >> 32n));
        break;
    }
  }
  return notes;
}
