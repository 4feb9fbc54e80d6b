import type { FieldRead } from '../../process/runtime/structures.ts';

const TIMES = { instant: 'at the sample', later: 'afterwards', core: 'from the core' };

export function readOrigin({ offset, source, when }: FieldRead): string {
  return `read ${TIMES[when]}${offset === null ? '' : `; offset ${offset} from ${source}`}`;
}
