/** What the watcher found in one look at a thread, as native/watcher/observer.cc writes it. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { fields, type PerfRecord } from '../../formats/perf-events/records.ts';
import { ARGUMENT_REGISTERS } from '../../linux/system-calls.ts';
import type { SampledEvent } from '../../process/samples/events.ts';
import { RegisterAbi, type Sample } from '../../process/samples/sample.ts';
import { readRuntimeWords, type ProgramOutput } from '../sampling/program-output.ts';

const KINDS = ['still', 'blocked', 'runnable', 'paused', 'paused-on-waking'] as const;
const [HAS_TIME, TIME_AT] = [1 << 16, 48];
const ARGUMENTS_AT = 72;
const STACK_AT = ARGUMENTS_AT + 6 * 8;

export interface Look {
  /** `still` is blocked where it was. `paused-on-waking` was queueing for a CPU to return from a call. */
  kind: (typeof KINDS)[number];
  /** The time since its last report. */
  since: number;
  until: number;
  /** Nanoseconds on a CPU, and queueing for one, since it was first watched. */
  run: number;
  wait: number;
  /** How often it has been given a CPU. */
  turns: number;
  /** Its letter in ps, in a snapshot. */
  state: string;
  /** The errno with which its stack was refused, or 0. */
  error: number;
  /** The number of its system call, or -1. */
  call: number;
  hasStack: boolean;
}

export function readLook({ batch, start, end }: PerfRecord, epoch: bigint): Look {
  const word = (index: number): bigint => batch.getBigInt64(start + 8 * index, true);
  const [run, wait, turns, state, error, call] = [3, 4, 5, 6, 7, 8].map((at) => Number(word(at)));
  const [since, until] = [1, 2].map((at) => Math.max(0, Number(word(at) - epoch)));
  const [kind, hasStack] = [KINDS[Number(word(0))], end > start + STACK_AT];
  return {
    kind,
    since,
    until,
    run,
    wait,
    turns,
    state: String.fromCharCode(state),
    error,
    call,
    hasStack,
  };
}

export function readArguments({ batch, start }: PerfRecord): bigint[] {
  return [...new BigUint64Array(batch.buffer, start + ARGUMENTS_AT, 6)];
}

/** It follows the stack, if the look has one. */
export function programOutputOf(
  { batch, start, end }: PerfRecord,
  arch: Architecture,
): ProgramOutput {
  const at = start + STACK_AT;
  if (at >= end) return { batch, start: end, end };
  const [depth, stackBytes] = [batch.getUint32(at + 8, true), batch.getUint32(at + 16, true)];
  return { batch, start: at + 8 * (3 + depth + arch.registerCount) + stackBytes, end };
}

export function readLookStack(record: PerfRecord, arch: Architecture, sample: Sample): void {
  const cursor = fields(record).skip(STACK_AT);
  const { time, pid, tid } = record;
  Object.assign(sample, { time, pid, tid, cpu: 0, inKernel: false, kernelDepth: 0 });
  sample.abi = cursor.size64() ? RegisterAbi.bits32 : RegisterAbi.bits64;
  [sample.userDepth, sample.stackLength] = [cursor.size64(), cursor.size64()];
  for (let half = 0; half < 2 * sample.userDepth; half++) sample.chain[half] = cursor.u32();
  for (let half = 0; half < 2 * arch.registerCount; half++) sample.registers[half] = cursor.u32();
  [sample.stack, sample.stackOffset] = [record.batch, cursor.offset];
  readRuntimeWords(programOutputOf(record, arch), sample.runtimeWords);
}

/** In a mapping's record, when a file that is given by its inode was written. See native/watcher/known_code.cc. */
export function modifiedNsOf(record: PerfRecord): bigint | undefined {
  return record.misc & HAS_TIME
    ? record.batch.getBigInt64(record.start + TIME_AT, true)
    : undefined;
}

export type StackForm = Omit<SampledEvent, 'name' | 'unit'>;

/** /proc shows few registers of a thread that is left asleep. */
export function sleepingForm({ name, sp, pc }: Architecture, stackBytes: number): StackForm {
  const registers = [...ARGUMENT_REGISTERS[name], sp, pc];
  return { stack: 'copy', stackBytes, hasChain: false, registers };
}

export const NO_STACK_FORM: StackForm = { stack: 'none', stackBytes: 0, hasChain: false };
