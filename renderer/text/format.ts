import type { Hex } from '../../electron/contract/contract.ts';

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

const SCALES = new Map<string, Record<string, number>>([
  ['bytes', { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10, B: 1 }],
  ['nanoseconds', { s: 1e9, ms: 1e6, µs: 1e3, ns: 1 }],
  ['microseconds', { s: 1e6, ms: 1e3, µs: 1 }],
]);

/** A value of a sample type, in the unit that suits its size. */
export function amount(value: number, unit = 'count'): string {
  const [symbol, factor] =
    Object.entries(SCALES.get(unit) ?? {}).find(([, least]) => Math.abs(value) >= least) ?? [];
  if (factor === undefined)
    return grouped(value) + (unit === 'count' || value === 0 ? '' : ` ${unit}`);
  const scaled = value / factor;
  return `${scaled.toFixed(factor === 1 || Math.abs(scaled) >= 100 ? 0 : 2)} ${symbol}`;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1) || path;
}

/** `spell` is given the size of the change. */
export function signed(change: number, spell: (size: number) => string): string {
  return (change < 0 ? '−' : '+') + spell(Math.abs(change));
}
