import { hex, type ElfAddress } from '../../engine/binary/addresses.ts';
import type { SourcedDamage } from '../../engine/tables/deltas.ts';
import type { TableSource } from '../../engine/tables/sources.ts';
import type { JsonFlag, LookupFlags } from '../arguments.ts';
import { warn } from '../output.ts';

export interface DeltaFlags extends LookupFlags, JsonFlag {
  raw?: boolean;
  source?: TableSource;
  at?: ElfAddress;
  function?: string;
  stats?: boolean;
  check?: boolean;
  collapsed?: boolean;
  wrong?: boolean;
  compact?: string;
}

export function warnOfDamage(damage: SourcedDamage[]): void {
  warn(
    damage.map(
      ({ source, offset, problem }) =>
        `The record at offset ${hex(offset)} of ${source} is damaged, and its rows are left out from there on: ${problem}.`,
    ),
  );
}
