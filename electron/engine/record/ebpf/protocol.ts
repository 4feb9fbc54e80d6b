/** The bytes that pass between us and the loader. native/bpf/pipe.h and shared.h have the layouts. */
import type { LabelPlan, TlsOffset } from '../../runtimes/labels/plan.ts';

export const Request = {
  start: 1,
  attach: 2,
  putTable: 3,
  refuseTable: 4,
  putProcess: 5,
  dropProcess: 6,
  stop: 7,
  putReadProgram: 8,
} as const;
export const Answer = {
  reply: 1,
  perfRecords: 2,
  sample: 3,
  caughtUp: 4,
  failure: 5,
  stackPage: 6,
} as const;

export const Copying = { always: 1, whole: 2 } as const;

export const PART_BYTES = 1 << 20;
export const INFERRED_PART_BYTES = 1 << 16;
export const FIRST_INFERRED_PART = 2 ** 31;
export const STACK_PAGE_HEADER_BYTES = 24;
export const SAMPLE_HEADER_BYTES = 328;

const CHUNK_STRIDE = 3960;
const CHUNK_COST = 4096;
const Where = { nowhere: 0, atTlsOffset: 1, atTlsOffsetInSlot: 2, inRegister: 3 } as const;

export interface KernelMapping {
  start: number;
  end: number;
  bias: bigint;
  origin: bigint;
  /** 0 for code that has none. */
  binary: number;
}

/** A binary's label plan, and where in the process that binary's module offsets count from. */
export interface PlacedPlan {
  plan: LabelPlan;
  origin: bigint;
}

export function kernelBytesFor(table: Uint8Array): number {
  return Math.ceil(table.length / CHUNK_STRIDE) * CHUNK_COST;
}

export function u64s(...values: (bigint | number)[]): Buffer {
  return Buffer.from(BigUint64Array.from(values, BigInt).buffer);
}

export function u32s(...values: number[]): Buffer {
  return Buffer.from(Uint32Array.from(values).buffer);
}

export function tableId(binary: number, part: number): Buffer {
  return u32s(part, binary);
}

function variable(place: TlsOffset | 'register' | undefined, origin = 0n): Buffer {
  if (place === undefined) return u64s(Where.nowhere, 0);
  if (place === 'register') return u64s(Where.inRegister, 0);
  if ('value' in place) return u64s(Where.atTlsOffset, place.value);
  return u64s(Where.atTlsOffsetInSlot, origin + BigInt(place.slot));
}

function encodeMappings(mappings: KernelMapping[]): Buffer {
  const words = new BigUint64Array(5 * mappings.length);
  let at = 0;
  for (const { start, end, bias, origin, binary } of mappings) {
    words[at++] = BigInt(start);
    words[at++] = BigInt(end);
    words[at++] = bias;
    words[at++] = origin;
    words[at++] = BigInt(binary);
  }
  return Buffer.from(words.buffer);
}

/** A process has one Go runtime and one set of native labels; the first of each counts. */
export function encodeProcess(
  pid: number,
  plans: PlacedPlan[],
  mappings: KernelMapping[],
): Buffer[] {
  const [runtime, library] = [
    plans.find(({ plan }) => plan.go),
    plans.find(({ plan }) => plan.native),
  ];
  const { g, gM = 0, mCurg = 0, gLabels = 0, layout, elementBytes = 0 } = runtime?.plan.go ?? {};
  return [
    u64s(pid),
    variable(g, runtime?.origin),
    variable(library?.plan.native, library?.origin),
    u32s(gM, mCurg, gLabels, layout === 'slice' ? elementBytes : 0),
    encodeMappings(mappings),
  ];
}
