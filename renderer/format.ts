import type { Hex } from '../electron/api/contract.ts';

export function grouped(value: number): string {
  return value.toLocaleString('en-US');
}

/** Never rounds a part up to 100% or down to 0%, which would hide the exceptions. */
export function percent(part: number, whole: number): string {
  const share = whole === 0 ? 0 : (100 * part) / whole;
  return `${(part > 0 && part < whole ? Math.min(99.9, Math.max(0.1, share)) : share).toFixed(1)}%`;
}

export function hex(value: bigint | number): Hex {
  return `0x${value.toString(16)}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
